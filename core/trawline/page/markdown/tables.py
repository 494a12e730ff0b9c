"""Tell data tables from layout, and write them as pipe tables."""

from collections.abc import Callable

from trawline.page.main_content.tree import Box
from trawline.page.tags import HEADINGS

_NEEDS_LINES = HEADINGS | {"table", "pre"}
_LONGEST_PLAIN_CELL = 1000
# Spans reach no further, so that a tiny page cannot ask for a huge grid.
_SPANNED_COLUMNS = 32


def data_rows(table: Box) -> list[list[Box]]:
    """The cells of each row, or nothing if a pipe table cannot hold this one."""
    rows: list[list[Box]] = []
    for box in table.walk():
        if box.tag in _NEEDS_LINES and box is not table:
            return []
        if box.tag == "tr" and box.size:
            rows.append(box.boxes())
    cells = [cell for row in rows for cell in row]
    has_header = any(cell.tag == "th" for cell in cells)
    is_layout = table.attr("role") == "presentation" or (
        not has_header and (len(rows) < 2 or any(cell.size > _LONGEST_PLAIN_CELL for cell in cells))
    )
    return [] if is_layout or len(cells) <= len(rows) else rows


def table_lines(rows: list[list[Box]], cell_text: Callable[[Box], str]) -> list[str]:
    header, *body = _grid(rows, cell_text)
    width = max(map(len, [header, *body]))
    header += [""] * (width - len(header))
    return [f"| {' | '.join(row)} |" for row in [header, ["---"] * width, *body]]


def _grid(rows: list[list[Box]], cell_text: Callable[[Box], str]) -> list[list[str]]:
    """Leave a blank wherever a cell spans, so that the others stay under their headers."""
    grid: list[list[str]] = []
    taken_until: dict[int, int] = {}
    for number, cells in enumerate(rows):
        line: list[str] = []
        for cell in cells:
            while taken_until.get(len(line), 0) > number:
                line.append("")
            end = min(len(line) + _span(cell, "colspan"), _SPANNED_COLUMNS)
            for column in range(len(line), end):
                taken_until[column] = number + _span(cell, "rowspan")
            line.append(cell_text(cell))
            line += [""] * (end - len(line))
        grid.append(line)
    return grid


def _span(cell: Box, name: str) -> int:
    value = cell.attr(name).strip()[:5]
    return int(value) if value.isdecimal() else 1
