"""Reshapes definition lists, task lists and lists that only lay a page out."""

from collections.abc import Sequence
from itertools import count
from string import ascii_lowercase, ascii_uppercase

from turbohtml import Element, Text

from trawline.page.characters import clean
from trawline.page.markdown.inline import as_signature, children_of, embolden, free_from_marks
from trawline.page.tags import HEADINGS

_SIGNATURE = ".descname, .sig-name"
_TERM_PARTS = f"{_SIGNATURE}, .classifier, .viewcode-link"
_SPHINX_KINDS = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = ["x" * (number // 10) + _UNITS[number % 10] for number in range(1, 40)]
_LABELS: dict[str | None, Sequence[str]] = {
    "a": ascii_lowercase,
    "A": ascii_uppercase,
    "i": _ROMAN,
    "I": [numeral.upper() for numeral in _ROMAN],
}


def shape_definitions(definitions: Element) -> None:
    """Each term becomes a list item, with its definition indented below it."""
    if definitions.tag != "dl":
        return
    for group in definitions.select(":scope > div:has(> dt)"):
        group.unwrap()
    parts = children_of(definitions)
    # A table of contents in DocBook is terms alone, and needs no emphasis.
    is_defined = any(part.tag == "dd" and not part.select_one(":scope > dl") for part in parts)
    item = None
    for part in parts:
        if part.tag == "dt" and part.text.strip():
            item = _as_item(part, is_defined)
        else:
            part.tag = "div" if part.tag in ("dd", "dt") else part.tag
            if item is not None and not _follows_loose_text(part):
                item.append(part)
    definitions.tag = "ul" if item else "div"


def _follows_loose_text(part: Element) -> bool:
    return isinstance(before := part.previous_sibling, Text) and bool(before.data.strip())


def _as_item(term: Element, is_defined: bool) -> Element:
    parts = term.select(_TERM_PARTS)
    if term.has_class("sig") or any(part.matches(_SIGNATURE) for part in parts):
        as_signature(term)
    elif is_defined and not term.select_one("code, h1, h2, h3, h4, h5, h6"):
        embolden(term)
    for part in parts:
        if part.has_class("classifier") and part.parent:  # Sphinx's style sheet adds the colon.
            part.insert_before(Text(" : "))
    term.tag = "li"
    return term


def place_checkbox(box: Element) -> None:
    """The writer knows a task by a checkbox that is the item's first child."""
    item = box.closest("li") if box.attr("type") == "checkbox" else None
    label = box.closest("label")
    if item and label and box.parent != item and not label.text.strip():
        label.replace_with(box)


def keep_labels(items: Element) -> None:
    """Text refers to items by their letters or numerals, and Markdown only counts upwards."""
    kind = items.attr("type") or _SPHINX_KINDS.get((items.attr("class") or "").partition(" ")[0])
    is_reversed = items.attr("reversed") is not None
    if kind not in _LABELS and not is_reversed:
        return
    entries, start = items.select(":scope > li"), (items.attr("start") or "")[:6]
    first = int(start) if start.isdecimal() else len(entries) if is_reversed else 1
    labels = _LABELS.get(kind, ())
    items.tag = "ul"
    for entry, number in zip(entries, count(first, -1 if is_reversed else 1), strict=False):
        label = labels[number - 1] if 0 < number <= len(labels) else number
        opening = entry.select_one(":scope > p:first-child") if _opens_bare(entry) else None
        (opening or entry).insert(0, Text(f"({label}) "))


def _opens_bare(entry: Element) -> bool:
    first = next(iter(entry), None)
    return not (isinstance(first, Text) and first.data.strip())


def free_heading(heading: Element) -> None:
    """Bullets and links around a heading are layout, and would keep it from starting a section."""
    if heading.tag not in HEADINGS:
        return
    if not clean(heading.text).strip():
        heading.tag = "div"
        return
    while items := heading.closest("ul"):
        flatten(items)
    link = heading.closest("a[href]")
    free_from_marks(heading)
    if link and not heading.select_one("a"):
        heading.wrap_children(Element("a", {"href": link.attr("href")}))


def drop_empty_items(area: Element) -> None:
    """Such as a row of icons. A numbered item stays, so that the others keep their numbers."""
    for item in list(area.iter_elements(("li", "blockquote"))):
        if not item.text.strip() and not item.matches("ol > li"):
            item.tag, item.text = "div", ""


def flatten(container: Element) -> None:
    container.tag = "div"
    for item in children_of(container):
        if item.tag == "li":
            item.tag = "div"
