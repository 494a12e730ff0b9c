"""The client's methods that get pages out."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from trawline.export.formats import FORMATS
from trawline.rpc.json_format import from_plain
from trawline.rpc.service import Calls
from trawline.v1 import api_pb2 as api

Parts = api.PageParts | Mapping[str, object] | None


class PageMethods:
    calls: Calls

    def page(self, url: str, collection: str = "", parts: Parts = None) -> api.Page:
        request = api.GetPageRequest(url=url, collection=collection, parts=_parts(parts))
        return self.calls.GetPage(request).page

    def pages(
        self,
        collection: str = "",
        *,
        since: str = "",
        parts: Parts = None,
        duplicates: bool = False,
    ) -> Iterator[api.Page]:
        """A collection's pages, streamed. `since` is a job's id."""
        request = api.ExportRequest(
            collection=collection, since_job_id=since, parts=_parts(parts), duplicates=duplicates
        )
        for response in self.calls.Export(request):
            yield from response.pages

    def table(self, collection: str = "", *, since: str = "", duplicates: bool = False) -> Any:
        """A collection as a `pyarrow.Table`, with the columns of its Parquet export."""
        from trawline.export.parquet import arrow_table  # Slow to import.

        parts = api.PageParts(**dict.fromkeys(FORMATS["parquet"].parts, True))
        return arrow_table(self.pages(collection, since=since, parts=parts, duplicates=duplicates))

    def changes(
        self,
        collection: str = "",
        *,
        after: str = "",
        parts: Parts = None,
        duplicates: bool = False,
        chunks: bool = False,
        chunk_size: int = 0,
    ) -> Iterator[api.Change]:
        """What to put and delete to keep a copy in step. `after` is the last change's cursor.

        Each change has a `page`, or with `chunks` a `chunk`.
        """
        request = api.ListChangesRequest(
            collection=collection,
            after=after,
            parts=_parts(parts),
            duplicates=duplicates,
            chunks=chunks,
        )
        from_plain(request, {"chunk_size": chunk_size})
        for response in self.calls.ListChanges(request):
            yield from response.changes

    def export(
        self,
        collection: str,
        format: str,
        to: str | os.PathLike[str],
        *,
        since: str = "",
        duplicates: bool = False,
        chunk_size: int = 0,
    ) -> int:
        """Write a collection to a path, `-` or an fsspec URL. Returns the number of pages."""
        from trawline.export import export

        def pages(parts: api.PageParts) -> Iterator[api.Page]:
            return self.pages(collection, since=since, parts=parts, duplicates=duplicates)

        return export(pages, format, os.fspath(to), chunk_size)


def _parts(parts: Parts) -> api.PageParts | None:
    return from_plain(api.PageParts(), dict(parts)) if isinstance(parts, Mapping) else parts
