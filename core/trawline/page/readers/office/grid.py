"""A workbook's sheets as grids of cells, within limits, and a grid as HTML."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import product, takewhile

from trawline.page.readers.office.package import over_limit

MAX_CELLS = 4_000_000
MAX_CHARACTERS = 50_000_000
# Rows times columns, of those that hold something.
MAX_POSITIONS = 20_000_000
# Each cell is an element, and a tree has room for only so many.
MAX_TABLE_CELLS = 100_000
MOST_COLUMNS = 16_384

# The HTML of each cell that shows something, by column.
Row = dict[int, str]


@dataclass(slots=True)
class Sheet:
    name: str
    rows: dict[int, Row] = field(default_factory=dict)
    # For the row and column of a merged cell, those just past its end.
    merges: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    text_boxes: list[str] = field(default_factory=list)


def linked(html: str, address: str) -> str:
    """An address with no scheme names a file on the author's disk, and is left out."""
    return f'<a href="{escape(address)}">{html}</a>' if html and ":" in address else html


class Allowance:
    """What a workbook may hold. A small file can repeat a cell or a text until it is huge."""

    def __init__(self) -> None:
        self._cells = self._characters = self._positions = 0

    def spend(self, cells: int = 0, characters: int = 0, positions: int = 0) -> None:
        self._cells += cells
        self._characters += characters
        self._positions += positions
        if self._cells > MAX_CELLS:
            raise over_limit(f"has more than {MAX_CELLS:,} cells")
        if self._characters > MAX_CHARACTERS:
            raise over_limit(f"has more than {MAX_CHARACTERS:,} characters in cells")
        if self._positions > MAX_POSITIONS:
            raise over_limit(f"has sheets that span more than {MAX_POSITIONS:,} positions")


class GridWriter:
    """Rows and columns that hold nothing are left out."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._room_for_cells = MAX_TABLE_CELLS

    def html(self, sheet: Sheet) -> str:
        numbers = sorted(number for number, row in sheet.rows.items() if row)
        titles = _titles([sheet.rows[number] for number in numbers])
        grid = self._grid(sheet, numbers[len(titles) :]) if numbers else ""
        return _paragraphs(titles) + grid + _paragraphs(sheet.text_boxes)

    def _grid(self, sheet: Sheet, numbers: list[int]) -> str:
        columns = sorted({column for number in numbers for column in sheet.rows[number]})
        self._allowance.spend(positions=(size := len(numbers) * len(columns)))
        if size > self._room_for_cells:
            rows = map(sheet.rows.pop, numbers)
            lines = "\n".join(" | ".join([row.get(c, "") for c in columns]) for row in rows)
            return f"<pre>{lines.replace('<br>', ' ')}</pre>"
        self._room_for_cells -= size
        return f"<table>{''.join(_table_parts(sheet, numbers, columns))}</table>"


def _titles(rows: list[Row]) -> list[str]:
    """Lone cells above a table, which would otherwise be taken for the names of its columns."""
    count = next((index for index, row in enumerate(rows) if len(row) > 1), 0)
    # One further to the right may name a column.
    leftmost = takewhile(lambda row: min(row) <= min(rows[count]), rows[:count])
    return [html for row in leftmost for html in row.values()]


def _paragraphs(texts: list[str]) -> str:
    return "".join(f"<p>{html}</p>" for html in texts)


def _table_parts(sheet: Sheet, numbers: list[int], columns: list[int]) -> Iterator[str]:
    covered: set[tuple[int, int]] = set()
    for y, number in enumerate(numbers):
        row, tag = sheet.rows[number], "td" if y else "th"
        yield "<tr>"
        for x, column in enumerate(columns):
            if (y, x) in covered:
                continue
            spans = ""
            if end := sheet.merges.get((number, column)):
                down, across = bisect_left(numbers, end[0]), bisect_left(columns, end[1])
                covered.update(product(range(y, down), range(x, across)))
                spans = f' rowspan="{max(down - y, 1)}" colspan="{max(across - x, 1)}"'
            yield f"<{tag}{spans}>{row.get(column, '')}</{tag}>"
