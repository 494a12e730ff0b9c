"""The embedded search engine: tantivy, holding terms and nothing that SQLite lacks."""

import hashlib
import json
import os
import threading
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import tantivy
from tantivy import FieldType

from trawline.crawl.documents import is_searchable, search_fields
from trawline.errors import Unavailable, one_line
from trawline.search.query import (
    FACETS,
    FIELDS_WITHOUT_POSITIONS,
    MAX_FACET_VALUES,
    TEXT_FIELDS,
    Lookup,
)
from trawline.storage.embedded.tantivy_queries import TantivyQueries
from trawline.v1.pipeline_pb2 import Document

# Each page's score is nudged by a tiny amount of its own, so that few pages tie however many match
# alike. Hits are read past both ends of the page asked for, to put those few in a fixed order.
_NUDGE = 0.002
_TIE_MARGIN = 20
_IDS_PER_SEARCH = 50_000
# tantivy queues 10,000 documents however large they are. A commit waits for the queue.
_MOST_UNCOMMITTED_BYTES = 48_000_000
_HEAP_BYTES = 64_000_000
# One thread keeps up with about eight cores' pages, and each makes segments of its own.
_THREADS = min(1 + (os.cpu_count() or 1) // 8, 3)


def document_id(collection_id: str, url: str) -> int:
    digest = hashlib.blake2b(f"{collection_id} {url}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_float_field("nudge", fast=True)
    for name in TEXT_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace")
    for name in FIELDS_WITHOUT_POSITIONS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in FACETS:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


class TermIndex:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._marker = folder / "last-change"
        self._schema = _schema()
        self._writer: tantivy.IndexWriter | None = None
        self._change: int | None = None
        self.uncommitted_bytes = 0
        self._loading, self._loaded_meta = threading.Lock(), b""

    @cached_property
    def _index(self) -> tantivy.Index:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        index = tantivy.Index(self._schema, str(self._folder))
        index.config_reader("manual")
        return index

    def change(self) -> int:
        """The last change of the documents that is reflected here, committed or not."""
        return self._committed_change() if self._change is None else self._change

    def _committed_change(self) -> int:
        if self._lacks_a_field():  # The documents fill it again, from their first change.
            self._marker.unlink(missing_ok=True)
            for file in sorted(self._folder.iterdir(), key=lambda file: file.name == "meta.json"):
                file.unlink()
        return int(self._marker.read_text() or 0) if self._marker.exists() else 0

    def _lacks_a_field(self) -> bool:
        """As an index of format 1 does. tantivy cannot add one."""
        if "_index" in vars(self) or not (meta := self._folder / "meta.json").exists():
            return False
        names = {field["name"] for field in json.loads(meta.read_text())["schema"]}
        return not names.issuperset(FIELDS_WITHOUT_POSITIONS)

    def update(
        self, documents: Mapping[int, Document], replacing: Container[int], change: int
    ) -> None:
        with self._writing() as writer:
            for id_, document in documents.items():
                if id_ in replacing:
                    writer.delete_documents_by_term("id", id_)
                if is_searchable(document):
                    fields = search_fields(document)
                    writer.add_document(_engine_document(id_, document.url, fields))
                    self.uncommitted_bytes += len(fields["text"])
        self._change = change
        if self.uncommitted_bytes > _MOST_UNCOMMITTED_BYTES:
            self.commit()

    def commit(self) -> None:
        if self._change is None:
            return
        with self._writing() as writer:
            writer.commit()
            self._marker.write_text(str(self._change))  # If this is lost, changes are repeated.
        self._change, self.uncommitted_bytes = None, 0

    def release(self) -> None:
        """Lets another process write. What is not committed is caught up with later."""
        self._writer = self._change = None

    def delete_collection(self, collection_id: str) -> None:
        with self._writing() as writer:
            writer.delete_documents_by_term("collection", collection_id)
        self._commit_now()

    def segments_with_deletions(self) -> list[str]:
        """Smallest first. These still hold the terms of their deleted documents."""
        self._finish_merges()  # One that began before a deletion would copy those terms.
        segments = sorted(self._segments(), key=lambda segment: segment["max_doc"])
        return [segment["segment_id"] for segment in segments if segment["deletes"]]

    def has_traces_of(self, collection_id: str) -> bool:
        """Counts deleted documents too."""
        searcher = self._searcher()
        return bool(searcher and searcher.doc_freq("collection", collection_id))

    def ids_in(self, segment_id: str) -> list[int]:
        """Of the documents that are not deleted. Empty if the segment has been merged away."""
        while True:  # A searcher knows its segments by number only, so it must match the list.
            segments, searcher = self._segments(), self._searcher()
            if segments == self._segments():
                break
        names = [segment["segment_id"] for segment in segments]
        if searcher is None or segment_id not in names:
            return []
        return list(self._ids_by_range(searcher, names.index(segment_id)))

    def _ids_by_range(self, searcher: tantivy.Searcher, segment: int) -> Iterator[int]:
        width = 2**64 // (searcher.num_docs // _IDS_PER_SEARCH + 1) + 1
        for low in range(-(2**63), 2**63, width):
            bounds = (low, min(low + width, 2**63) - 1)
            query = tantivy.Query.range_query(self._schema, "id", FieldType.Integer, *bounds)
            result: Any = searcher.search(query, 2 * _IDS_PER_SEARCH)
            addresses = [address for _, address in result.hits if address.segment_ord == segment]
            yield from cast(list[int], searcher.fast_field_values("id", addresses))

    def remove_unused_files(self) -> None:
        """tantivy removes them after a commit, unless a merge still reads them."""
        self._finish_merges()
        self._commit_now()

    def _finish_merges(self) -> None:
        self._commit_now()
        with self._writing() as writer:
            self._writer = None  # Waiting uses it up.
            writer.wait_merging_threads()

    def _commit_now(self) -> None:
        self._change = self.change()
        self.commit()

    def _segments(self) -> list[dict[str, Any]]:
        return list(json.loads((self._folder / "meta.json").read_text())["segments"])

    def _new_writer(self) -> tantivy.IndexWriter:
        writer = self._index.writer(_HEAP_BYTES, _THREADS)
        # A commit that was cut short leaves files whose names the same commit would need again.
        writer.garbage_collect_files()
        return writer

    @contextmanager
    def _writing(self) -> Iterator[tantivy.IndexWriter]:
        try:
            self._writer = self._writer or self._new_writer()
            yield self._writer
        except (ValueError, OSError) as error:
            # A failed writer has lost what it held, so start again from the last commit.
            self._writer = self._change = None
            raise Unavailable(f"cannot write to {self._folder}: {one_line(error)}") from error

    def _searcher(self) -> tantivy.Searcher | None:
        if not (self._folder / "meta.json").exists() or self._lacks_a_field():
            return None
        try:
            with self._loading:  # Reloading opens every segment again, changed or not.
                if (meta := (self._folder / "meta.json").read_bytes()) != self._loaded_meta:
                    self._index.reload()
                    self._loaded_meta = meta
            return self._index.searcher()
        except (ValueError, OSError) as error:
            raise Unavailable(f"cannot read {self._folder}: {one_line(error)}") from error

    def search(
        self, lookup: Lookup
    ) -> tuple[int, list[tuple[float, int]], dict[str, dict[str, int]]]:
        """The total, the page of scores and ids, and the facets."""
        if (searcher := self._searcher()) is None:
            return 0, [], {}
        query = TantivyQueries(self._schema, searcher).of(lookup)
        margin = _TIE_MARGIN + searcher.num_docs // 2000
        first = min(max(0, lookup.offset - margin), searcher.num_docs)
        wanted = slice(lookup.offset - first, lookup.offset - first + lookup.limit)
        limit = min(wanted.stop, searcher.num_docs) + margin
        result: Any = searcher.search(query, limit, offset=first, weight_by_field="nudge")
        hits = result.hits
        ids: Any = searcher.fast_field_values("id", [address for _, address in hits])
        ranked = sorted(zip([-score for score, _ in hits], ids, strict=True))
        page = [(-score, id_) for score, id_ in ranked[wanted]]
        facets = _counts(searcher, query, FACETS, MAX_FACET_VALUES) if lookup.facets else {}
        return result.count, page, facets

    def sizes(self) -> dict[str, int]:
        if (searcher := self._searcher()) is None:
            return {}
        return _counts(searcher, tantivy.Query.all_query(), ("collection",), 60_000)["collection"]


def _engine_document(id_: int, url: str, fields: Mapping[str, str]) -> tantivy.Document:
    result = tantivy.Document()
    result.add_integer("id", id_)
    result.add_float("nudge", crc32(url.encode()) / 2**32 * _NUDGE)
    for name, value in fields.items():
        result.add_text(name, value)
    return result


def _counts(
    searcher: tantivy.Searcher, query: tantivy.Query, names: tuple[str, ...], size: int
) -> dict[str, dict[str, int]]:
    results = searcher.aggregate(query, {n: {"terms": {"field": n, "size": size}} for n in names})
    return {n: {b["key"]: b["doc_count"] for b in results[n]["buckets"]} for n in names}
