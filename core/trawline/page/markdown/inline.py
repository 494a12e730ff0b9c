"""Reshapes images, line breaks and marked words for the writer."""

from turbohtml import Element, Node, Text

from trawline.page.tags import BLOCKS


def show_alt_text(image: Element) -> None:
    alt = image.attr("alt")
    image.tag, image.text = "span", f" {alt} " if alt else ""


def end_paragraph_at_gap(line_break: Element) -> None:
    """Markdown has no empty line within a paragraph."""
    before = _skip_space(line_break.previous_sibling)
    is_gap = isinstance(before, Element) and (before.tag == "br" or before.tag in BLOCKS)
    if is_gap or (before is None and not _is_within_a_line(line_break)):
        line_break.tag = "p"


def _skip_space(node: Node | None) -> Node | None:
    return node.previous_sibling if isinstance(node, Text) and not node.data.strip() else node


def _is_within_a_line(line_break: Element) -> bool:
    parent = line_break.parent
    return isinstance(parent, Element) and parent.tag not in BLOCKS


def as_code(element: Element) -> None:
    element.tag = "code"


def move_links_outside(code: Element) -> None:
    """A code span cannot hold a link, but a link can hold a code span."""
    links = code.select("a[href]")
    if not links or code.closest("a"):
        return
    # In `push(E item)`, the name's link stands for the whole.
    name = links[0].text
    if len(links) == 1 or code.text.startswith((f"{name}(", f"{name}<", f"{name}\u200b")):
        code.wrap(Element("a", {"href": links[0].attr("href")}))
        for link in links:
            link.tag = "span"  # Its target need not be resolved.
        return
    code.tag = "span"
    for words in [node for node in code.descendants if isinstance(node, Text)]:
        if words.data.strip(", \n"):
            words.wrap(Element("code"))


def free_from_marks(block: Element) -> None:
    """The writer would put their signs inside the block's own."""
    while wrapper := block.closest("a, b, strong, i, em, code, kbd, del, s, strike, q"):
        wrapper.tag = "span"


def embolden(element: Element) -> None:
    if not element.select_one("b, strong"):
        element.wrap_children(Element("strong"))


def as_title(element: Element) -> None:
    """A bold line of its own."""
    element.tag = "div"
    embolden(element)


def as_signature(element: Element) -> None:
    """One code span, in place of the emphasis and links that colour a declaration."""
    if element.select_one("pre"):
        return
    element.remove("a:has(.viewcode-link)")
    for line_start in list(element.iter_elements(("br", "div", "dd", "td"))):
        line_start.insert_before(Text(" "))
    element.text = " ".join(element.text.split())
    element.wrap_children(Element("code"))


def children_of(element: Element) -> list[Element]:
    return [child for child in element if type(child) is Element]
