"""The sheets of an ods, read a row at a time. Its cells hold their text as it is shown."""

from collections.abc import Iterator
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from trawline.page.readers.office import odf
from trawline.page.readers.office.grid import MOST_COLUMNS, Allowance, Row, Sheet, linked
from trawline.page.readers.office.marks import Look, cell_html
from trawline.page.readers.office.odf import OFFICE, TABLE, TEXT, count
from trawline.page.readers.office.package import Package, attribute

_VALUES = [f"{OFFICE}{kind}value" for kind in ("", "date-", "time-", "boolean-", "string-")]
_PARAGRAPH, _CELL, _TABLE = f"{TEXT}p", f"{TABLE}table-cell", f"{TABLE}table"
_REPEATED, _SPANNED = f"{TABLE}number-columns-repeated", f"{TABLE}number-columns-spanned"
_SPANNED_DOWN = f"{TABLE}number-rows-spanned"


def sheets(package: Package, allowance: Allowance) -> Iterator[Sheet]:
    looks: dict[str, Look] = {}
    hidden: set[str] = set()
    table = reader = None
    for part in package.stream(
        odf.CONTENT, "automatic-styles", "shapes", "table-column", "table-row"
    ):
        if part.tag.endswith("automatic-styles"):
            looks, hidden = odf.looks_of([*odf.named_styles(package), *part]), _hidden_styles(part)
            continue
        if (own := [None, *part.iterancestors(_TABLE)][-1]) is not table:
            if reader:
                yield reader.sheet
            table = own
            is_shown = own is not None and attribute(own, "style-name") not in hidden
            reader = _Reader(attribute(own, "name"), looks, allowance) if is_shown else None
        if reader and len(list(part.iterancestors(_TABLE))) == 1:
            reader.add(part)
    if reader:
        yield reader.sheet


def _hidden_styles(styles: Any) -> set[str]:
    return {
        attribute(properties.getparent(), "name")
        for properties in styles.iter("{*}table-properties")
        if attribute(properties, "display") == "false"
    }


def _is_hidden(line: Any) -> bool:
    """A row or column that a filter or a closed group hides is still read."""
    is_collapsed = line.get(f"{TABLE}visibility") == "collapse"
    return bool(is_collapsed and not line.getparent().tag.endswith("-group"))


class _Reader:
    def __init__(self, name: str, looks: dict[str, Look], allowance: Allowance) -> None:
        self.sheet = Sheet(name)
        self._looks, self._allowance = looks, allowance
        self._next_row = self._next_column = 0
        self._hidden_columns: set[int] = set()

    def add(self, part: Any) -> None:
        if part.tag.endswith("table-row"):
            self._add_rows(part)
        elif part.tag.endswith("table-column"):
            first = self._next_column
            self._next_column += count(part, "number-columns-repeated")
            if _is_hidden(part):
                self._hidden_columns.update(range(first, min(self._next_column, MOST_COLUMNS)))
        elif html := self._html(part):
            self._allowance.spend(characters=len(html))
            self.sheet.text_boxes.append(html)

    def _add_rows(self, element: Any) -> None:
        first, copies = self._next_row, count(element, "number-rows-repeated")
        self._next_row += copies
        if not _is_hidden(element) and (row := self._row(element, first)):
            self._allowance.spend(copies * len(row), copies * sum(map(len, row.values())))
            self.sheet.rows.update(dict.fromkeys(range(first, self._next_row), row))

    def _row(self, element: Any, number: int) -> Row:
        row, column = {}, 0
        for cell in element:
            names = cell.keys()
            copies = count(cell, "number-columns-repeated") if _REPEATED in names else 1
            if cell.tag == _CELL and (html := self._html(cell)):
                for each in range(column, min(column + copies, MOST_COLUMNS)):
                    if each not in self._hidden_columns:
                        row[each] = html
                if _SPANNED in names or _SPANNED_DOWN in names:
                    down, across = (count(cell, f"number-{x}-spanned") for x in ("rows", "columns"))
                    self.sheet.merges[number, column] = number + down, column + across
            column += copies
        return row

    def _html(self, cell: Any) -> str:
        if len(cell) == 1 and (only := cell[0]).tag == _PARAGRAPH and not len(only):
            return cell_html(only.text or "")
        etree.strip_elements(cell, *odf.COMMENTS, with_tail=False)
        if not (paragraphs := list(cell.iter(*odf.PARAGRAPHS))):
            return cell_html(next(filter(None, map(cell.get, _VALUES)), ""))
        for paragraph in paragraphs:
            odf.mark(paragraph, self._looks, {})
        html = cell_html("\n".join(map(odf.words_in, paragraphs)))
        return linked(html, next((attribute(a, "href") for a in cell.iter(f"{TEXT}a")), ""))
