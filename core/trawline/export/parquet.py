"""Parquet, one row group at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
from pyarrow.parquet import ParquetWriter  # type: ignore[import-untyped]

from trawline.export.files import output_file
from trawline.export.rows import row_of
from trawline.v1.api_pb2 import Page

_GROUP_BYTES = 4 << 20
_GROUP_ROWS = 5_000
_TIMES = ("fetch_time", "change_time")
_TYPES = {
    "removed": pa.bool_(),
    "aliases": pa.list_(pa.string()),
    "headings": pa.list_(pa.string()),
    **dict.fromkeys(_TIMES, pa.timestamp("ms", "UTC")),
}
_SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in row_of(Page())])


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with (
        output_file(to) as stream,
        # Statistics stay in memory until the footer is written, and those of texts are large.
        ParquetWriter(stream, _SCHEMA, compression="zstd", write_statistics=_TIMES) as writer,
    ):
        for rows in _groups(pages):
            writer.write_batch(pa.RecordBatch.from_pylist(rows, _SCHEMA))
            count += len(rows)
    return count


def _groups(pages: Iterable[Page]) -> Iterator[list[dict[str, Any]]]:
    rows, size = [], 0
    for page in pages:
        times = {name: int(getattr(page, name) * 1000) or None for name in _TIMES}
        rows.append(row_of(page) | times | {"fields": page.fields_json or "{}"})
        size += page.ByteSize()
        if size >= _GROUP_BYTES or len(rows) >= _GROUP_ROWS:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows
