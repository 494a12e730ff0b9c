"""Rewrites the XML of an odt or odp, so that anydoc reads what the document shows."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from trawline.page.readers.office.grid import MAX_CHARACTERS
from trawline.page.readers.office.marks import Look, Style, as_shown, inherited
from trawline.page.readers.office.package import Package, attribute, beside, over_limit

CONTENT, STYLES = "content.xml", "styles.xml"
OFFICE, STYLE, TABLE, TEXT, DRAWING = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text", "drawing")
)
PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")
COMMENTS = (f"{OFFICE}annotation", "{http://openoffice.org/2009/office}annotation")

_GAPS = {f"{TEXT}s": " ", f"{TEXT}tab": " ", f"{TEXT}line-break": "\n"}
_MARGINS = ("header", "footer", "header-first", "footer-first")
_MAX_CELLS = 600_000


def prepare(package: Package) -> None:
    content = package.xml(CONTENT)
    etree.strip_elements(content, *COMMENTS, with_tail=False)
    for slide in content.iter(f"{DRAWING}page"):  # The field's text is `<number>`.
        etree.strip_elements(slide, f"{TEXT}page-number", with_tail=False)
    _empty_hidden_parts(content)
    _put_data_for_charts(package)
    _check_repeats(content)
    styles = [*named_styles(package), *content.iter(f"{STYLE}style")]
    looks = looks_of(styles)
    for paragraph in content.iter(*PARAGRAPHS):
        mark(paragraph, looks, {})
        if next(paragraph.iterancestors(*PARAGRAPHS), None) is not None:  # It is in a shape.
            paragraph.text, paragraph.tail = f" {paragraph.text or ''}", " "


def margin_lines(package: Package) -> Iterator[str]:
    """The paragraphs of the page headers and footers."""
    tags = [f"{STYLE}{name}" for name in _MARGINS]
    margins = package.xml(STYLES).iter(*tags) if STYLES in package else ()
    shown = (margin for margin in margins if attribute(margin, "display") != "false")
    return iter([words_in(line) for margin in shown for line in margin.iter(*PARAGRAPHS)])


def named_styles(package: Package) -> list[Any]:
    return package.xml(STYLES).findall(f"{OFFICE}styles/{STYLE}style") if STYLES in package else []


def looks_of(styles: Iterable[Any]) -> dict[str, Look]:
    return inherited({attribute(style, "name"): _style(style) for style in styles})


def mark(element: Any, looks: dict[str, Look], around: Look) -> None:
    """The text of a paragraph and its spans, but not of the notes and shapes in it."""
    look = around | looks.get(element.get(f"{TEXT}style-name"), {})
    if look:
        element.text = as_shown(element.text, look)
    for child in element:
        if child.tag in (f"{TEXT}span", f"{TEXT}a"):
            mark(child, looks, look)
        if look:
            child.tail = as_shown(child.tail, look)


def words_in(element: Any) -> str:
    """Without the paragraphs inside it."""
    inner = (
        ("" if child.tag in PARAGRAPHS else _GAPS.get(child.tag) or words_in(child))
        + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(inner)


def count(element: Any, name: str) -> int:
    """A number of repeats or of spanned cells."""
    written = element.get(TABLE + name)
    digits = written.strip().lstrip("+0")[:18] if written else ""
    return max(int(digits), 1) if digits.isdecimal() else 1


def _style(style: Any) -> Style:
    look = {}
    for properties in style.iterchildren(f"{STYLE}text-properties"):
        if position := attribute(properties, "text-position"):
            look["position"] = position
        if display := attribute(properties, "display"):
            look["hidden"] = "yes" if display == "none" else ""
        if font := attribute(properties, "font-name"):
            look["font"] = re.sub(r"\d+$", "", font)  # A second use of Symbol is `Symbol1`.
    return Style(attribute(style, "parent-style-name"), look)


def _empty_hidden_parts(content: Any) -> None:
    for part in list(content.iter(f"{TEXT}section", f"{DRAWING}*")):
        if attribute(part, "display") == "none":
            del part[:]


def _put_data_for_charts(package: Package) -> None:
    """A chart's numbers are a table in a part of its own."""
    for embedded in list(package.xml(CONTENT).iter(f"{DRAWING}object")):
        part = beside(CONTENT, f"{attribute(embedded, 'href')}/{CONTENT}")
        table = package.xml(part).find(".//{*}chart/{*}table") if part in package else None
        if table is not None and embedded.getparent() is not None:
            embedded.getparent()[:] = [table]


def _check_repeats(content: Any) -> None:
    """A small file can repeat a cell until it is a huge one."""
    cells = characters = 0
    for row in content.iter(f"{TABLE}table-row"):
        rows = count(row, "number-rows-repeated")
        for cell in (cell for cell in row if len(cell) or attribute(cell, "value-type")):
            cells += (copies := rows * count(cell, "number-columns-repeated"))
            characters += copies * sum(map(len, cell.itertext())) if copies > 1 else 0
    if cells > _MAX_CELLS or characters > MAX_CHARACTERS:
        raise over_limit(
            f"has tables of over {_MAX_CELLS:,} cells or {MAX_CHARACTERS:,} characters"
        )
