"""Parquet, one row group at a time, and the same rows as an Arrow table."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import orjson
import pyarrow as pa  # type: ignore[import-untyped]
from pyarrow.parquet import ParquetWriter  # type: ignore[import-untyped]

from trawline.export.columns import Column, Table, tabulated
from trawline.export.files import output_file
from trawline.export.rows import row_of
from trawline.export.shapes import Shape
from trawline.v1.api_pb2 import Page
from trawline.v1.page_pb2 import FieldError

_TIMES = ("fetch_time", "change_time")
_ERROR = pa.struct([(name, pa.string()) for name in FieldError.DESCRIPTOR.fields_by_name])
_TYPES = {
    "removed": pa.bool_(),
    "aliases": pa.list_(pa.string()),
    "headings": pa.list_(pa.string()),
    "field_errors": pa.list_(_ERROR),
    **dict.fromkeys(_TIMES, pa.timestamp("ms", "UTC")),
}
_FIELD_TYPES = {
    "boolean": pa.bool_(),
    "integer": pa.int64(),
    "long": pa.int64(),
    "number": pa.float64(),
    "date": pa.date32(),
}


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream, tabulated(pages) as table:
        schema = _schema(table.columns)
        # Statistics stay in memory until the footer is written, and those of texts are large.
        with ParquetWriter(stream, schema, compression="zstd", write_statistics=_TIMES) as writer:
            for batch in _record_batches(table, schema):
                writer.write_batch(batch)
                count += len(batch)
    return count


def arrow_table(pages: Iterable[Page]) -> pa.Table:
    with tabulated(pages) as table:
        schema = _schema(table.columns)
        return pa.Table.from_batches(_record_batches(table, schema), schema)


def _schema(columns: list[Column]) -> pa.Schema:
    built_in = [(name, _TYPES.get(name, pa.string())) for name in row_of(Page())]
    return pa.schema(built_in + [(column.name, _arrow_type(column.shape)) for column in columns])


def _arrow_type(shape: Shape) -> pa.DataType:
    if isinstance(shape, list):
        return pa.list_(_arrow_type(shape[0]))
    if isinstance(shape, dict):
        return pa.struct([(name, _arrow_type(inner)) for name, inner in shape.items()])
    return _FIELD_TYPES.get(shape or "", pa.string())


def _record_batches(table: Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for pages in table.batches:
        yield pa.RecordBatch.from_pylist([_row(page, table.columns) for page in pages], schema)


def _row(page: Page, columns: list[Column]) -> dict[str, Any]:
    row = row_of(page)
    row |= {name: _as(shape, row["fields"].get(field)) for name, field, shape in columns}
    row |= {name: int(getattr(page, name) * 1000) or None for name in _TIMES}
    row["fields"] = page.fields_json or "{}"
    row["structured_data"] = page.structured_data_json or None
    return row


def _as(shape: Shape, value: Any) -> object:
    if value is None:
        return None
    if isinstance(shape, list):
        return [_as(shape[0], item) for item in value]
    if isinstance(shape, dict):
        return {name: _as(inner, value.get(name)) for name, inner in shape.items()}
    if shape == "json" and not isinstance(value, str):
        return orjson.dumps(value).decode()
    if shape == "number":
        return float(value)
    return date.fromisoformat(value) if shape == "date" else value
