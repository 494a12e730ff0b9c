"""CSV that a spreadsheet opens as text: no formulas, and no cell too long for it."""

import codecs
import csv
import re
from collections.abc import Iterable

import orjson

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
# Excel holds 32,767 UTF-16 units, and spills the rest into new cells that nothing has guarded.
_CELL_UNITS = 32_000
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff]*[-=+@－＝＋＠]")


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream:
        if to != STANDARD_OUTPUT:
            stream.write(codecs.BOM_UTF8)  # Without it, Excel reads a legacy encoding.
        table = csv.writer(codecs.getwriter("utf-8")(stream), quoting=csv.QUOTE_ALL)
        table.writerow([*_COLUMNS, "truncated"])
        for page in pages:
            table.writerow(_cells(page))
            count += 1
    return count


def _cells(page: Page) -> list[str]:
    row = row_of(page)
    whole = {name: _text(row[name]) for name in _COLUMNS}
    cells = {name: _shortened(text) for name, text in whole.items()}
    return [*cells.values(), " ".join(name for name in cells if cells[name] != whole[name])]


def _text(value: object) -> str:
    if value is None:
        return ""
    text = without_controls(value if isinstance(value, str) else orjson.dumps(value).decode())
    return f"'{text}" if _FORMULA.match(text) else text


def _shortened(text: str) -> str:
    return text[:_CELL_UNITS].encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
