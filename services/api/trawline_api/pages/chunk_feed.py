"""The changes of a collection's chunks, for `ListChanges`.

Old bodies are not kept, and a crawl makes no Markdown. So readers keep the record: each notes in
State the chunks that it finds, with the version of the page at which each last changed. The feed
is those entries in order of version, and a cursor is a place among them.
"""

import secrets
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from trawline.crawl.changes import changes_end, changes_partition
from trawline.crawl.urls import fingerprint
from trawline.errors import InvalidInput
from trawline.page.chunks.page_chunks import checked_size, chunk_id, key_of
from trawline.runtime.batches import batched
from trawline.runtime.scratch import scratch_database
from trawline.storage.catalog import chunks_table
from trawline.storage.ports.log import Record, Topic
from trawline.storage.stores import Stores
from trawline.storage.table import Table
from trawline.v1 import api_pb2 as api
from trawline.v1.pipeline_pb2 import ChunkFeed, ChunkHistory, Collection, Document
from trawline_api.pages.chunk_cursor import ChunkCursor
from trawline_api.pages.chunk_history import KEPT_DELETIONS, plan_for, record
from trawline_api.pages.feed import last_changes
from trawline_api.pages.lookup import chosen_collection
from trawline_api.pages.streaming import just_deleted, pages_of, within_size

_BATCH = 200


class _Visit(NamedTuple):
    """Gives out a page's entries of one version."""

    version: int
    url: str
    last_version: int


def list_chunk_changes(
    stores: Stores, request: api.ListChangesRequest
) -> Iterator[api.ListChangesResponse]:
    collection = chosen_collection(stores, request.collection)
    try:
        for changes in _Reader(stores, collection, request).changes():
            yield from (api.ListChangesResponse(changes=part) for part in within_size(changes))
    finally:
        if stores.catalog.collections.missing([collection.id]):
            stores.state.drop(chunks_table(collection.id))


class _Reader:
    def __init__(
        self, stores: Stores, collection: Collection, request: api.ListChangesRequest
    ) -> None:
        self._stores = stores
        self._collection = collection
        self._duplicates = request.duplicates
        self._feeds = Table(stores.state, chunks_table(collection.id), ChunkFeed)
        self._histories = Table(stores.state, chunks_table(collection.id), ChunkHistory)
        self._end = changes_end(stores.log, collection.id)
        self._cursor = self._resumed(request) if request.after else self._start(request.chunk_size)

    def _feed_key(self, size: int) -> str:
        return f"size {size}" + " with duplicates" * self._duplicates

    def _history_key(self, url: str) -> str:
        return f"{self._cursor.feed_id:x}/{fingerprint(url)}"

    def _start(self, size: int) -> ChunkCursor:
        size = checked_size(size)
        feed = self._feeds.create(self._feed_key(size), ChunkFeed(id=secrets.randbits(32)))
        return ChunkCursor(feed.id, size)

    def _resumed(self, request: api.ListChangesRequest) -> ChunkCursor:
        cursor = ChunkCursor.parse(request.after)
        if cursor and request.chunk_size not in (0, cursor.size):
            raise InvalidInput(
                f"the cursor is for chunks of {cursor.size:,} characters; "
                "for another size, empty your store and start again with no cursor"
            )
        feed = cursor and self._feeds.get(self._feed_key(cursor.size))
        # Past these ends, a store has been restored from a backup that is older than the cursor.
        end = min(feed.end, self._end) if feed else 0
        if cursor and feed and feed.id == cursor.feed_id and cursor.skipped_to <= end:
            return cursor
        raise InvalidInput(
            f"the cursor is not one that the collection {self._collection.name} gave for its "
            f"chunks {'with' if self._duplicates else 'without'} duplicates; if that was deleted "
            "or restored since, empty your store and start again with no cursor"
        )

    def changes(self) -> Iterator[list[api.Change]]:
        visits = deque[_Visit]()

        def documents() -> Iterator[Document]:
            for batch in batched(self._visits(), _BATCH):
                visits.extend(batch)
                yield from self._documents(batch)

        parts = api.PageParts(chunks=True, chunk_size=self._cursor.size)
        for pages in pages_of(self._stores, self._collection, documents(), parts):
            yield list(self._visit([(visits.popleft(), page) for page in pages]))

    def _visits(self) -> Iterator[_Visit]:
        """In order of version. Every page is planned for before the first is visited."""
        with scratch_database() as plan:
            plan.execute("CREATE TABLE visits (version INTEGER PRIMARY KEY, url TEXT, last INT)")
            for batch in batched(last_changes(self._records()), _BATCH):
                plan.executemany("INSERT INTO visits VALUES (?, ?, ?)", self._planned(batch))
            self._feeds.update(self._feed_key(self._cursor.size), self._note_end)
            yield from map(_Visit._make, plan.execute("SELECT * FROM visits ORDER BY version"))

    def _note_end(self, feed: ChunkFeed) -> None:
        feed.end = max(feed.end, self._end)

    def _records(self) -> Iterator[Record]:
        """Compaction may drop a page's record for one past the end, so the end moves on until a
        stretch has lost none."""
        log, id_ = self._stores.log, self._collection.id
        partition, prefix = changes_partition(log, id_), id_.encode()
        span = range(max(0, self._cursor.version - 1), self._end)
        yield from log.scan(Topic.CHANGES, partition, span, prefix)
        lost = True
        while lost and (span := range(self._end, changes_end(log, id_))):
            self._end = span.stop
            records = list(log.scan(Topic.CHANGES, partition, span, b""))
            lost = len(records) < len(span)
            yield from (record for record in records if record.key.startswith(prefix))

    def _planned(self, changes: list[tuple[int, str]]) -> Iterator[_Visit]:
        plans = [(self._history_key(url), partial(plan_for, offset + 1)) for offset, url in changes]
        histories = self._histories.update_many(plans, creates=True)
        for (offset, url), found in zip(changes, histories, strict=True):
            history, last = found or ChunkHistory(), offset + 1
            versions = {e.version for e in self._needed(history, url) if e.version <= last}
            # A reader that was behind may have noted as deleted a chunk that is there.
            in_doubt = any(e.disputed and self._cursor.is_before(e) for e in history.entries)
            if versions or in_doubt or history.recorded < last:
                yield from (_Visit(version, url, last) for version in versions | {last})

    def _needed(self, history: ChunkHistory, url: str) -> Iterable[ChunkHistory.Entry]:
        if self._cursor.version and self._cursor.needs(history.forgotten):
            raise InvalidInput(
                f"{url} has lost over {KEPT_DELETIONS:,} chunks since that cursor; "
                "empty your store and start again with no cursor"
            )
        return filter(self._cursor.needs, history.entries)

    def _documents(self, visits: list[_Visit]) -> Iterator[Document]:
        keys = [(self._collection.id, visit.url) for visit in visits]
        for visit, found in zip(visits, self._stores.index.documents.get(keys), strict=True):
            document = found or Document(url=visit.url, absent=True)
            document.absent |= bool(document.duplicate_of) and not self._duplicates
            yield document

    def _visit(self, visits: list[tuple[_Visit, api.Page]]) -> Iterator[api.Change]:
        found = [{key_of(chunk): chunk for chunk in page.chunks} for _, page in visits]
        histories = self._histories.update_many(
            [
                (self._history_key(visit.url), partial(record, chunks, visit.last_version))
                for (visit, _), chunks in zip(visits, found, strict=True)
            ]
        )
        for (visit, _), chunks, history in zip(visits, found, histories, strict=True):
            if history is None:
                raise just_deleted(self._collection)
            yield from self._given_out(visit, chunks, history)

    def _given_out(
        self, visit: _Visit, chunks: dict[int, api.Chunk], history: ChunkHistory
    ) -> Iterator[api.Change]:
        url = visit.url
        for entry in self._needed(history, url):
            if entry.version == visit.version:
                op = api.Change.PUT if entry.hash else api.Change.DELETE
                chunk = chunks.get(entry.key) or api.Chunk(
                    id=chunk_id(url, entry.key), page_url=url
                )
                cursor = str(self._cursor.at(entry, self._end))
                yield api.Change(op=op, id=chunk.id, cursor=cursor, chunk=chunk)
