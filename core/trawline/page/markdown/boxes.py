"""Reshapes what a style sheet alone sets apart: admonitions, footnotes, signatures and grids."""

import re
from collections.abc import Callable
from functools import lru_cache

from turbohtml import Element, Text

from trawline.page.markdown.inline import as_signature, as_title, children_of
from trawline.page.tags import HEADINGS

_ADMONITION = re.compile(
    r"""(?<!\S)(([a-z]+-)?(admonition|callout|alert)|admonitionblock|custom-block|starlight-aside
    |notecard|note|tip|hint|important|warning|caution|danger|info|example|question)(?!\S)""",
    re.VERBOSE,
)
_TITLE = "[class*=title i], [class*=heading i], [class*=header i], h3, h4, h5, h6"
_LONGEST_TITLE = 200
_LONGEST_CLASSES = 300
# Javadoc's, Doxygen's and rustdoc's.
_SIGNATURES = {"member-signature", "type-signature", "memname", "code-header"}
_COLUMNS = {"two-column-summary": 2, "three-column-summary": 3, "four-column-summary": 4}


def shape(box: Element) -> None:
    if (classes := box.attr("class")) and (step := step_for(classes)):
        step(box)


def is_signature(element: Element) -> bool:
    return step_for(element.attr("class") or "") is as_signature


def shape_details(details: Element) -> None:
    if summary := details.select_one(":scope > summary"):
        as_title(summary)
    shape(details)


@lru_cache(maxsize=4096)
def step_for(classes: str) -> Callable[[Element], None] | None:
    classes = classes[:_LONGEST_CLASSES]
    names = classes.split()
    if "footnote" in names or "citation" in names:
        return _join_label
    if not _SIGNATURES.isdisjoint(names):
        return as_signature
    if not _COLUMNS.keys().isdisjoint(names):
        return _as_table
    return as_quote if _ADMONITION.search(classes) else None


def as_quote(box: Element) -> None:
    if box.select_one("h1, h2") or not box.text.strip():
        return
    if box.has_class("admonitionblock") and (icon := box.select_one("td.icon > i[title]")):
        icon.tag, icon.text = "strong", icon.attr("title") or ""  # Asciidoctor draws the kind.
    title = box.select_one(_TITLE)
    words = title.text.strip() if title else ""
    is_title = 0 < len(words) < _LONGEST_TITLE and box.text.lstrip().startswith(words)
    if title and is_title and title.tag not in ("span", "a", "code", "em", "strong", "td"):
        for heading in list(title.iter_elements(HEADINGS)):
            heading.tag = "div"
        as_title(title)
    elif box.has_class("example") or box.has_class("info") or box.has_class("question"):
        return  # With no title, these common words mark no admonition.
    box.tag = "blockquote"


def _join_label(note: Element) -> None:
    """Sphinx sets a footnote's number before its first paragraph."""
    label, text = note.select_one(":scope > .label"), note.select_one(":scope > p")
    if label and text:
        note.remove(".backrefs")
        label.text = label.text
        text.insert(0, Text(" "))
        text.insert(0, label)


def _as_table(grid: Element) -> None:
    """Javadoc lays its summaries out as a grid of `div` elements."""
    width = next(number for name, number in _COLUMNS.items() if grid.has_class(name))
    cells = children_of(grid)
    if len(cells) % width or grid.select_one("table, pre, ul, ol, dl, h1, h2, h3, h4, h5, h6"):
        return
    grid.tag = "table"
    for number, cell in enumerate(cells):
        cell.tag = "td"
        if number % width == width - 1:
            cells[number - width + 1].wrap_siblings(Element("tr"), until=cell)
