"""The sheets of an xlsx, read a row at a time, since anydoc needs 2 kB of memory for each cell."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from trawline.page.readers.office.grid import MOST_COLUMNS, Allowance, Row, Sheet, linked
from trawline.page.readers.office.marks import as_shown, cell_html
from trawline.page.readers.office.number_formats import NumberFormats
from trawline.page.readers.office.ooxml import look_of, words_in
from trawline.page.readers.office.package import Package, Relation, attribute, damaged

_WORKBOOK = "xl/workbook.xml"
_TRUE = ("1", "true")
_CELL_NAME = re.compile(r"([A-Z]{1,3})\$?(\d{1,7})")
# How Excel stores a control character.
_ESCAPE = re.compile(r"_x(00[0-9A-F]{2})_")


def sheets(package: Package, allowance: Allowance) -> Iterator[Sheet]:
    relations, workbook = package.relations(_WORKBOOK), package.xml(_WORKBOOK)
    parts = {kind: name for kind, name in relations.values() if name in package}
    strings = list(_shared_strings(package, parts.get("sharedStrings")))
    formats = NumberFormats(package, parts.get("styles"), workbook, allowance)
    for listed in workbook.iterfind("{*}sheets/{*}sheet"):
        relation = relations.get(attribute(listed, "id"))
        if (
            relation
            and relation.kind == "worksheet"
            and listed.get("state", "visible") == "visible"
        ):
            reader = _Reader(Sheet(listed.get("name", "")), strings, formats, allowance)
            try:
                yield reader.read(package, relation.target)
            except (ValueError, IndexError):
                raise damaged("a cell has an invalid place or value") from None


def _shared_strings(package: Package, part: str | None) -> Iterator[str]:
    allowance = Allowance()
    for item in package.stream(part, "si") if part else ():
        yield (html := _string_html(item))
        allowance.spend(1, len(html))


def _string_html(item: Any) -> str:
    """Without its reading aids, which are in `rPh`."""
    parts = []
    for child in item:
        if child.tag.endswith("}t"):
            parts.append(child.text or "")
        elif child.tag.endswith("}r"):
            look = next(map(look_of, child.iterchildren("{*}rPr")), {})
            parts.append(as_shown(child.findtext("{*}t"), look))
    return _text_html("".join(parts))


def _text_html(text: str) -> str:
    return cell_html(_ESCAPE.sub(lambda code: chr(int(code[1], 16)), text))


@lru_cache(maxsize=MOST_COLUMNS)
def _column(letters: str) -> int:
    if len(letters) > 3:
        raise ValueError(letters)
    return 26 * _column(letters[:-1]) + ord(letters[-1].upper()) - 64 if letters else 0


def _corners(area: str) -> list[tuple[int, int]]:
    """The rows and columns in a name such as `A1:C4`."""
    return [(int(row), _column(letters)) for letters, row in _CELL_NAME.findall(area)]


class _Reader:
    def __init__(
        self, sheet: Sheet, strings: list[str], formats: NumberFormats, allowance: Allowance
    ) -> None:
        self._sheet, self._strings = sheet, strings
        self._formats, self._allowance = formats, allowance
        self._number = 0
        # A row or column that a filter or a closed group hides is still read.
        self._hidden_rows: set[int] = set()
        self._hidden_columns: set[int] = set()

    def read(self, package: Package, name: str) -> Sheet:
        relations = package.relations(name)
        tags = "row", "col", "autoFilter", "mergeCell", "hyperlink"
        for element in package.stream(name, *tags):
            if element.tag.endswith("}row"):
                self._add_row(element)
            else:
                self._formats.fill_in()
                self._add_about(element, relations)
        self._formats.fill_in()
        for kind, part in dict.fromkeys(relations.values()):
            if kind in ("table", "drawing") and part in package:
                self._add_part(package.xml(part))
        for number in self._hidden_rows:
            self._sheet.rows.pop(number, None)
        return self._sheet

    def _add_row(self, element: Any) -> None:
        self._number = int(element.get("r") or self._number + 1)
        row: Row = {}
        column = cells = 0
        for cell in element:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if len(cell) and column not in self._hidden_columns:
                cells += 1
                if html := self._html(cell, row, column):
                    row[column] = html
        if cells:
            self._allowance.spend(cells, sum(map(len, row.values())))
            self._sheet.rows[self._number] = row
            if _is_hidden(element):
                self._hidden_rows.add(self._number)

    def _html(self, cell: Any, row: Row, column: int) -> str:
        """Empty for a number that its format will fill in."""
        kind, value = cell.get("t", "n"), cell[-1]
        if kind == "inlineStr":
            return next(map(_string_html, cell.iterchildren("{*}is")), "")
        if not (text := value.text if value.tag.endswith("}v") else cell.findtext("{*}v")):
            return ""
        if kind == "n":
            return self._formats.show(text, cell.get("s"), row, column)
        if kind == "s":
            return self._strings[int(text)]
        if kind == "b":
            return "TRUE" if text in _TRUE else "FALSE"
        return _text_html(text)

    def _add_about(self, element: Any, relations: dict[str, Relation]) -> None:
        tag, corners = element.tag.rpartition("}")[2], _corners(element.get("ref", ""))
        if tag == "col" and _is_hidden(element):
            first, last = int(element.get("min", "")), int(element.get("max", ""))
            self._hidden_columns.update(range(max(first, 0), min(last, MOST_COLUMNS) + 1))
        elif tag == "autoFilter" and corners and len(element):
            top, bottom = corners[0][0], corners[-1][0]
            self._hidden_rows = {n for n in self._hidden_rows if not top <= n <= bottom}
        elif tag == "mergeCell" and corners:
            self._allowance.spend(1)
            self._sheet.merges[corners[0]] = corners[-1][0] + 1, corners[-1][1] + 1
        elif tag == "hyperlink" and corners and (link := relations.get(attribute(element, "id"))):
            number, column = corners[0]
            if column in (row := self._sheet.rows.get(number, {})):
                self._allowance.spend(characters=len(link.target))
                row[column] = linked(row[column], link.target)

    def _add_part(self, root: Any) -> None:
        """A table with a filter of its own, or a drawing with text boxes."""
        for element in root.iter("{*}autoFilter"):
            self._add_about(element, {})
        for box in root.iter("{*}txBody"):
            about = box.getparent().find("*/{*}cNvPr")
            is_shown = about is None or about.get("hidden") not in _TRUE
            if is_shown and next(box.iterancestors("{*}Fallback"), None) is None:
                html = cell_html("\n".join(map(words_in, box.iter("{*}p"))))
                self._allowance.spend(characters=len(html))
                self._sheet.text_boxes.append(html)


def _is_hidden(line: Any) -> bool:
    return line.get("hidden") in _TRUE and line.get("outlineLevel", "0") == "0"
