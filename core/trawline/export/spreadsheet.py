"""CSV that a spreadsheet opens as text: no formulas, and no cell too long for it."""

import codecs
import csv
import re
from collections.abc import Iterable
from itertools import chain

import orjson

from trawline.export.columns import Column, tabulated
from trawline.export.files import output_file
from trawline.export.places import STANDARD_OUTPUT
from trawline.export.rows import row_of, without_controls
from trawline.v1.api_pb2 import Page

_COLUMNS = (
    "url",
    "collection",
    "removed",
    "title",
    "description",
    "language",
    "media_type",
    "fetch_time",
    "change_time",
    "fields",
    "text",
)
_LATER_COLUMNS = ("field_errors", "structured_data")
# Excel holds 32,767 UTF-16 units, and spills the rest into new cells that nothing has guarded.
_CELL_UNITS = 32_000
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff]*[-=+@－＝＋＠]")


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream, tabulated(pages) as (columns, batches):
        if to != STANDARD_OUTPUT:
            stream.write(codecs.BOM_UTF8)  # Without it, Excel reads a legacy encoding.
        table = csv.writer(codecs.getwriter("utf-8")(stream), quoting=csv.QUOTE_ALL)
        names = [cell(column.name) for column in columns]
        table.writerow([*_COLUMNS, "truncated", *_LATER_COLUMNS, *names])
        for page in chain.from_iterable(batches):
            table.writerow(_cells(page, columns))
            count += 1
    return count


def _cells(page: Page, columns: list[Column]) -> list[str]:
    row = row_of(page)
    row["field_errors"] = row["field_errors"] or None
    whole = {name: _text(row[name]) for name in (*_COLUMNS, *_LATER_COLUMNS)}
    whole |= {name: _text(row["fields"].get(field)) for name, field, _ in columns}
    cells = [_shortened(text) for text in whole.values()]
    cut = (name for name, cell in zip(whole, cells, strict=True) if cell != whole[name])
    cells.insert(len(_COLUMNS), _text(" ".join(cut)))
    return cells


def cell(value: object) -> str:
    return _shortened(_text(value))


def _text(value: object) -> str:
    if value is None:
        return ""
    if type(value) in (int, float):  # A negative number is no formula.
        return str(value)
    text = without_controls(value if isinstance(value, str) else orjson.dumps(value).decode())
    return f"'{text}" if _FORMULA.match(text) else text


def _shortened(text: str) -> str:
    return text[:_CELL_UNITS].encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
