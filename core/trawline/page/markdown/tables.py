"""Reshapes each table as a full grid, as a list of records, or as the plain blocks of a layout."""

import re

from turbohtml import Element, Text

from trawline.page.markdown.boxes import is_signature
from trawline.page.markdown.cells import join_short_cells, name_icons, shorten_lists
from trawline.page.markdown.inline import as_signature, children_of

_GROUPS = ("thead", "tbody", "tfoot", "tr")
_CELLS = ("td", "th")
_LONGEST_PLAIN_CELL = 1000
_LONGEST_REPEATED_HEADER = 100
# Spans reach no further, so that a tiny page cannot ask for a huge grid.
_SPANNED_COLUMNS = 32
_MOST_BLANKS_FOR_A_CELL = 8
# A list's item, and directly below it a table's first two lines.
_TABLE_AFTER_TEXT = re.compile(
    r"^[ >]*+(?!\|)(?![-*+.)\d ]*$).+\n(?=([ >]+)\| .*\n\1\| :?---)", re.MULTILINE
)

# None stands where a cell spans.
_Grid = list[list[Element | None]]
_Rows = dict[Element, list[Element]]


def shape(table: Element) -> None:
    if is_signature(table):
        table.tag = "div"
        as_signature(table)
        return
    parts = parts_of(table)
    rows = {row: _cells_of(row) for row in parts if row.tag == "tr"}
    if not table.select_one("[rowspan]"):  # A span counts blank rows too.
        for blank in [row for row in rows if not row.text.strip()]:
            del rows[blank.extract()]
    rows = {row: cells for row, cells in rows.items() if cells}
    grid = [] if _is_layout(table, list(rows.values())) else _grid(list(rows.values()))
    if grid and not _needs_lines(table):
        _fill(dict(zip(rows, grid, strict=True)))
        shorten_lists(table)
        name_icons(table)
        _keep_first_row_as_data(table, rows)
    else:
        _as_blocks(table, parts, rows, grid)


def _as_blocks(table: Element, parts: list[Element], rows: _Rows, grid: _Grid) -> None:
    has_header = len(grid) > 1 and all(cell is None or cell.tag == "th" for cell in grid[0])
    tags = [cell.tag for cells in rows.values() for cell in cells]
    is_one_column = len(tags) == len(rows) > 2 and tags[:2] == ["th", "td"]
    for part in (table, *parts):
        part.tag = "div"
    if has_header:
        _as_records(table, list(rows), grid)
    elif is_one_column:
        _as_list(table, list(rows)[1:])
    elif not grid:
        for row, cells in rows.items():
            join_short_cells(row, cells)


def set_tables_apart(markdown: str) -> str:
    """The writer leaves no blank line between a sublist and a table, which then reads as text."""
    if "  | ---" not in markdown and "> | ---" not in markdown:
        return markdown
    return _TABLE_AFTER_TEXT.sub(lambda match: f"{match[0]}{match[1].rstrip()}\n", markdown)


def parts_of(table: Element) -> list[Element]:
    """Its caption, rows and cells in order, without those of the tables inside it."""
    parts: list[Element] = []
    for child in children_of(table):
        if child.tag in _GROUPS:
            parts += (child, *parts_of(child))
        elif child.tag in _CELLS or child.tag == "caption":
            parts.append(child)
    return parts


def _cells_of(row: Element) -> list[Element]:
    return [cell for cell in children_of(row) if cell.tag in _CELLS]


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    if table.attr("role") == "presentation" or all(len(cells) < 2 for cells in rows):
        return True
    if table.select_one("h1, h2"):
        return True
    if any(cell.tag == "th" for cells in rows for cell in cells):
        return False
    is_long = any(len(cell.text) > _LONGEST_PLAIN_CELL for cells in rows for cell in cells)
    return len(rows) < 2 or is_long or bool(table.select_one("h3, h4, h5, h6"))


def _needs_lines(table: Element) -> bool:
    inner = table.iter_elements(("table", "pre"))
    return any(e.tag == "table" or "\n" in e.text.strip() for e in inner)


def _grid(rows: list[list[Element]]) -> _Grid:
    """Empty if it would be nearly all blanks."""
    grid: _Grid = []
    taken_until: dict[int, int] = {}
    for number, cells in enumerate(rows):
        line: list[Element | None] = []
        for cell in cells:
            while taken_until.get(len(line), 0) > number:
                line.append(None)
            start = len(line)
            line.append(cell)
            if cell.attr("colspan") or cell.attr("rowspan"):
                end = min(start + _take_span(cell, "colspan"), _SPANNED_COLUMNS)
                last = number + _take_span(cell, "rowspan")
                taken_until.update(dict.fromkeys(range(start, end), last))
                line += [None] * (end - len(line))
        grid.append(line)
    is_sparse = max(map(len, grid)) * len(grid) > _MOST_BLANKS_FOR_A_CELL * sum(map(len, rows))
    return [] if is_sparse else grid


def _take_span(cell: Element, name: str) -> int:
    value = str(cell.attrs.pop(name, "")).strip()[:5]
    return int(value) if value.isdecimal() else 1


def _fill(lines: dict[Element, list[Element | None]]) -> None:
    """Leave a blank wherever a cell spans, so that the others stay under their headers."""
    width = max(map(len, lines.values()))
    for row, line in lines.items():
        if len(line) < width or None in line:
            for cell in line + [None] * (width - len(line)):
                row.append(cell or Element("td"))


def _keep_first_row_as_data(table: Element, rows: _Rows) -> None:
    """Where each row starts with its own name, the first is no header. Markdown needs one."""
    if all(cells[0].tag == "th" and cells[-1].tag == "td" for cells in rows.values()):
        first = next(iter(rows))
        if not table.select_one("thead"):
            first.insert_before(Element("tr", children=[Element("th") for _ in children_of(first)]))


def _as_records(table: Element, rows: list[Element], grid: _Grid) -> None:
    """A list item for each row, in which each cell follows the name of its column."""
    names = [" ".join(cell.text.split()) if cell else "" for cell in grid[0]]
    if max(map(len, names)) > _LONGEST_REPEATED_HEADER:
        return
    for line in grid[1:]:
        for name, cell in zip(names, line, strict=False):
            if name and cell:
                cell.insert(0, Element("strong", children=[Text(f"{name.removesuffix(':')}:")]))
                cell.insert(1, Text(" "))
    _as_list(table, rows[1:])
    used = {column for line in grid[1:] for column, cell in enumerate(line) if cell}
    if used.issuperset(range(len(names))):
        rows[0].extract()


def _as_list(table: Element, rows: list[Element]) -> None:
    table.append(items := Element("ul"))
    for row in rows:
        row.tag = "li"
        items.append(row)
