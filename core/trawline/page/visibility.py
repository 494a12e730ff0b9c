"""Decides what a visitor can see. Text, Markdown and the saved copy are made from what is left.

Content that one click or a script reveals counts as visible: tabs, accordions, streamed parts and
`noscript`. Style sheets are not read.
"""

import re
from collections import defaultdict
from functools import cached_property
from itertools import takewhile

from turbohtml import Comment, Document, Element, Node
from turbohtml.query import Matcher

from trawline.page.code_lines import find_code, keep_code_alone
from trawline.page.formulas import DRAWN_FORMULA, find_formulas, write_as_tex
from trawline.page.notation import NOTATION, spell_out, tag_styled_scripts
from trawline.page.tags import BLOCKS, HEADINGS, vocabulary

_NEVER_SHOWN = vocabulary(
    """annotation annotation-xml audio canvas datalist desc iframe noembed noframes rp script style
    template title video"""
)
_MAY_BE_HIDDEN = "[hidden], [style]:is([style*=none i], [style*=hidden i])"
_HIDING_STYLE = re.compile(r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_MAY_BE_PERMALINK = ('a[href^="#"]:not(li > *)', ":is(h1, h2, h3, h4, h5, h6, dt) > a")
# With the arrows that lead back from a footnote.
_PERMALINK_SIGNS = vocabulary("¶ # § ◆ 🔗 ⚓ ⚓\ufe0e ∞ \u200b ↩ ↩\ufe0e ↩\ufe0f")
# These fonts draw a word such as `expand_more` as a picture.
_LIGATURE_ICON = "[class*=material-]:is([class*=material-icons], [class*=material-symbols])"
_PANEL_CLASS = re.compile(r"\btab-?(pane|content)|accordion|collaps|spoiler|answer", re.IGNORECASE)
_OPENING = ("aria-controls", "data-target", "data-bs-target", "onclick")
_OPENERS = ", ".join(f"[{name}]" for name in _OPENING)
_WRAPPED_BLOCKS = HEADINGS | vocabulary(
    """address article aside blockquote center details div dl figure footer header ol p pre section
    table ul"""
)
_VISITED = _NEVER_SHOWN | NOTATION | _WRAPPED_BLOCKS | {DRAWN_FORMULA}
# Passes over most blocks, since they lie in other blocks. The commonest tags come first.
_NEEDS_A_LOOK = Matcher(
    """:not(:is(div, section, li, dd, td, article, main, body, header, nav, blockquote, figure)
    > :is(div, p, ul, section, dl, h3, h2, pre, table, h4, h1, article, ol))"""
)
_CORE = "main, [role=main], h1"


def keep_visible(document: Document) -> None:
    """Leave in the body only what is visible, each part where and as a browser would show it."""
    # A selector with one tag uses an index of the tree, so these come before any change to it.
    signs = _permalink_signs(document)
    unshown = document.select(f"i{_LIGATURE_ICON}") + document.select(f"span{_LIGATURE_ICON}")
    templates, body = document.select("template"), document.select_one("body") or document
    formulas, code = find_formulas(document), find_code(document)
    tag_styled_scripts(document)
    notation: list[Element] = []
    wrapped: list[Element] = []
    for element in _NEEDS_A_LOOK.filter(body.iter_elements(_VISITED)):
        if (tag := element.tag) in _WRAPPED_BLOCKS:
            wrapped.append(element)
        elif tag in _NEVER_SHOWN:
            unshown.append(element)
        else:
            (notation if tag in NOTATION else formulas).append(element)
    hidden = list(filter(_is_hidden, body.select(_MAY_BE_HIDDEN)))
    for template in reversed(templates):
        if template.attr("shadowrootmode") or template.attr("shadowroot"):
            _attach_shadow_root(template)
    if hidden:
        unshown += _reveal(hidden, templates, document)
    for formula in formulas:
        write_as_tex(formula)
    for link in signs:
        link.clear()  # The link stays, since it may carry the section's anchor.
    for element in unshown:
        element.extract()
    for pre in code:
        keep_code_alone(pre)
    for element in reversed(notation):  # Inner ones first, so that the outer get brackets.
        spell_out(element)
    for block in wrapped:
        _end_block(block)


def _permalink_signs(document: Document) -> list[Element]:
    return [
        link
        for selector in _MAY_BE_PERMALINK
        for link in document.select(selector)
        if link.text.strip() in _PERMALINK_SIGNS and "#" in (link.attr("href") or "")
    ]


def _end_block(block: Element) -> None:
    """Within a link or a `span`, turbohtml's text runs a block into the words that follow it."""
    parent = block.parent
    if not isinstance(parent, Element) or parent.tag in BLOCKS or block.tag not in BLOCKS:
        return
    if not (isinstance(after := block.next_sibling, Element) and after.tag in BLOCKS):
        block.insert_after(Element("br"))


def _reveal(hidden: list[Element], templates: list[Element], document: Document) -> list[Element]:
    """Returns those that stay hidden."""
    page = _Page(document)
    placeholders = {template.attr("id"): template for template in templates}
    unshown = []
    for element in hidden:
        if part := _streamed_part(element):
            _move_into_place(part, placeholders, document)
        elif not page.can_reveal(element):
            unshown.append(element)
    return unshown


def _is_hidden(element: Element) -> bool:
    is_marked = element.attr("hidden") not in (None, "until-found")
    return is_marked or bool(_HIDING_STYLE.search(element.attr("style") or ""))


class _Page:
    def __init__(self, document: Document) -> None:
        self._document = document

    def can_reveal(self, hidden: Element) -> bool:
        return (
            hidden.attr("role") in ("tabpanel", "region")
            or bool(_PANEL_CLASS.search(hidden.attr("class") or ""))
            or bool((name := hidden.attr("id")) and name in self._opened_ids)
            or self._wraps_the_page(hidden)
        )

    def _wraps_the_page(self, hidden: Element) -> bool:
        """Some sites hide everything until their scripts have loaded."""
        held = len(hidden.select(_CORE)) + (hidden.tag == "main")
        return held > 0 and held == self._core_count

    @cached_property
    def _core_count(self) -> int:
        return len(self._document.select(_CORE))

    @cached_property
    def _opened_ids(self) -> set[str]:
        openers, links = self._document.select(_OPENERS), self._document.select('a[href^="#"]')
        values = [opener.attr(name) or "" for opener in openers for name in _OPENING]
        values += [link.attr("href") or "" for link in links]
        return set(re.findall(r"[\w:-]+", " ".join(values)))


def _attach_shadow_root(template: Element) -> None:
    """The template's content takes its place, with the host's children in their slots."""
    slotted: dict[str, list[Node]] = defaultdict(list)
    for node in template.parent or ():
        if node != template:
            slotted[(isinstance(node, Element) and node.attr("slot")) or ""].append(node)
    for slot in template.select("slot"):
        nodes = slotted.pop(slot.attr("name") or "", [])
        if any(isinstance(node, Element) or node.text.strip() for node in nodes):
            slot.clear()
            slot.extend(nodes)
        slot.tag = "span"
    template.insert_before(Element("div", children=[n for content in template for n in content]))


def _streamed_part(hidden: Element) -> Element | None:
    """React sends late content as `<div hidden id="S:1">`, and rows inside a hidden table."""
    if (hidden.attr("id") or "").startswith("S:"):
        return hidden
    return hidden.select_one("[id^='S:']") if hidden.tag == "table" else None


def _move_into_place(
    part: Element, placeholders: dict[str | None, Element], document: Document
) -> None:
    number = (part.attr("id") or "").removeprefix("S:")
    if boundary := placeholders.pop(f"B:{number}", None):
        _remove_fallback(boundary)
    place = boundary or placeholders.pop(f"P:{number}", None)
    if place and place.parent and part not in place.ancestors:
        place.insert_before(*part)
    elif (main := document.select_one("main")) and part not in (main, *main.ancestors):
        main.append(part)


def _remove_fallback(boundary: Element) -> None:
    """What stands in until the part arrives runs up to the comment `/$`."""
    siblings = list(boundary.next_siblings)
    fallback = list(takewhile(lambda n: not (isinstance(n, Comment) and n.data == "/$"), siblings))
    if len(fallback) < len(siblings):
        for node in fallback:
            node.extract()
