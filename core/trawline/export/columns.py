"""A column for each extracted field. Processors may add any, so every page is seen first."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

import orjson

from trawline.export.rows import row_of
from trawline.export.shapes import Shape, merged, settled, shape_of
from trawline.storage.compression import compress, decompress
from trawline.v1.api_pb2 import ExportResponse, Page
from trawline.wording import plural

log = logging.getLogger(__name__)

MAX_COLUMNS = 1_000
_BUILT_IN = (*row_of(Page()), "truncated")
_PREFIX = "field_"
_BATCH_BYTES = 4 << 20
_BATCH_PAGES = 5_000


class Column(NamedTuple):
    name: str
    field: str
    shape: Shape


class Table(NamedTuple):
    columns: list[Column]
    batches: Iterator[list[Page]]


@contextmanager
def tabulated(pages: Iterable[Page]) -> Iterator[Table]:
    """The pages wait in a temporary file, so memory stays flat."""
    survey = _Survey()
    with tempfile.TemporaryFile() as file:
        for batch in _batches(pages):
            survey.add(batch)
            packed = compress(ExportResponse(pages=batch).SerializeToString())
            file.writelines((len(packed).to_bytes(8), packed))
        survey.warn()
        yield Table(survey.columns(), _read_back(file))


def _batches(pages: Iterable[Page]) -> Iterator[list[Page]]:
    batch, size = [], 0
    for page in pages:
        batch.append(page)
        size += page.ByteSize()
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_PAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_back(file: IO[bytes]) -> Iterator[list[Page]]:
    file.seek(0)
    while length := int.from_bytes(file.read(8)):
        yield list(ExportResponse.FromString(decompress(file.read(length))).pages)


class _Survey:
    def __init__(self) -> None:
        self._seen: dict[str, Shape] = {}
        self._declared: dict[str, Shape] = {}
        self._has_more = False
        self._pages_with_errors = self._pages_without_data = 0

    def add(self, pages: list[Page]) -> None:
        for page in pages:
            self._pages_with_errors += bool(page.field_errors)
            self._pages_without_data += bool(
                page.fetch_time and not (page.removed or page.structured_data_json)
            )
            types = orjson.loads(page.field_types_json or "{}")
            for name, value in orjson.loads(page.fields_json or "{}").items():
                self._add_value(name, value, types.get(name))

    def _add_value(self, name: str, value: object, declared: Shape) -> None:
        if name not in self._seen and len(self._seen) == MAX_COLUMNS:
            self._has_more = True
            return
        self._seen[name] = merged(self._seen.get(name), shape_of(value, declared))
        self._declared[name] = merged(self._declared.get(name), declared)

    def warn(self) -> None:
        if self._pages_with_errors:
            pages = plural(self._pages_with_errors, "page")
            log.warning("Values on %s do not fit their types; see the column field_errors", pages)
        if self._pages_without_data:
            pages = plural(self._pages_without_data, "page")
            log.warning(
                "structured_data is empty for %s, read with processors or by an older version",
                pages,
            )
        if self._has_more:
            log.warning("Fields after the first %d are only in the column fields", MAX_COLUMNS)

    def columns(self) -> list[Column]:
        names = _column_names(list(self._seen))
        return [
            Column(names[field], field, settled(seen, self._declared[field]))
            for field, seen in self._seen.items()
        ]


def _column_names(fields: list[str]) -> dict[str, str]:
    """Databases ignore case. A field keeps its name if it can, whatever the order of the pages."""
    taken, names = {"", *_BUILT_IN}, {}
    for field in sorted(fields, key=lambda field: (field.lower() in taken, field.swapcase())):
        name = field
        while name.lower() in taken:
            name = _PREFIX + name
        taken.add(name.lower())
        names[field] = name
    return names
