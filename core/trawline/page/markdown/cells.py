"""Reshapes a table's cells, so that each says on one line what it shows."""

from turbohtml import Element, Text

from trawline.page.markdown.inline import children_of
from trawline.page.markdown.lists import flatten
from trawline.page.tags import BLOCKS

_LONGEST_LINE = 500
_TAG_OF_ROLE = {
    "row": "tr",
    "columnheader": "th",
    "rowheader": "th",
    "cell": "td",
    "gridcell": "td",
}
_ICON = "input[type=checkbox], [aria-label], [title]"


def table_from_roles(box: Element) -> None:
    """Makes a table of elements that only have the roles of one, if all its text is in cells."""
    rows = {row: children_of(row) for row in box.select("[role=row]")}
    cells = [cell for own in rows.values() for cell in own]
    in_cells = "".join(cell.text for cell in cells if cell.attr("role") in _TAG_OF_ROLE)
    if box.tag == "table" or "".join(in_cells.split()) != "".join(box.text.split()):
        return
    box.tag = "table"
    box.clear()
    box.extend(rows)
    for part in [*rows, *cells]:
        part.tag = _TAG_OF_ROLE.get(part.attr("role") or "", "td")


def name_icons(table: Element) -> None:
    """A tick and a cross would both leave their cells blank."""
    for icon, name in icons_in(table):
        if (cell := icon.closest("td, th")) and not cell.text.strip():
            cell.text = name


def icons_in(table: Element) -> list[tuple[Element, str]]:
    return [(icon, _name_of(icon)) for icon in table.select(_ICON) if not icon.text.strip()]


def _name_of(icon: Element) -> str:
    if icon.attr("type") == "checkbox":
        return "☐" if icon.attr("checked") is None else "☑"
    return icon.attr("aria-label") or icon.attr("title") or ""


def shorten_lists(table: Element) -> None:
    """On one line, the writer's `*` or `1.` before an item could be taken for arithmetic."""
    for items in list(table.iter_elements(("ul", "ol"))):
        for item in items.select(":scope > li"):
            item.insert(0, Text("• "))
        flatten(items)


def join_short_cells(row: Element, cells: list[Element]) -> None:
    """They stand on one line, as a name and its value do."""
    if len(row.text) < _LONGEST_LINE and not any(_has_lines(cell) for cell in cells):
        for cell in cells:
            cell.tag = "span"
            cell.append(Text(" "))


def _has_lines(cell: Element) -> bool:
    return next(cell.iter_elements(BLOCKS | {"br"}), None) is not None
