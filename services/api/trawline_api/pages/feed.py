"""Reads a collection's changes, for `ListChanges` and for an export of what changed."""

from collections.abc import Iterable, Iterator

from trawline.crawl.changes import changes_partition
from trawline.errors import InvalidInput
from trawline.runtime.batches import batched
from trawline.runtime.scratch import scratch_database
from trawline.storage.ports.log import Record, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import ChangeRecord, Collection, Document

_BATCH = 200
# Well above what all of a cluster's indexers can have published and not yet committed.
_REPEATABLE_RECORDS = 20_000


def changed_documents(
    stores: Stores, collection_id: str, span: range
) -> Iterator[tuple[int, Document]]:
    """Each page that changed in a span, once and as it is now, with its last change's offset."""
    for batch in batched(last_changes(_records(stores, collection_id, span)), _BATCH):
        found = stores.index.documents.get([(collection_id, url) for _, url in batch])
        yield from ((at, d) for (at, _), d in zip(batch, found, strict=True) if d)


def told_before(stores: Stores, collection_id: str, offset: int) -> set[tuple[str, int]]:
    """The URLs and revisions of the last changes, which a crashed or frozen indexer may repeat."""
    records = _records(stores, collection_id, range(max(0, offset - _REPEATABLE_RECORDS), offset))
    changes = (ChangeRecord.FromString(record.value) for record in records if record.value)
    return {(change.url, change.revision) for change in changes if change.revision}


def _records(stores: Stores, collection_id: str, span: range) -> Iterator[Record]:
    partition = changes_partition(stores.log, collection_id)
    return stores.log.scan(Topic.CHANGES, partition, span, collection_id.encode())


def last_changes(records: Iterable[Record]) -> Iterator[tuple[int, str]]:
    """Each page's last offset and URL, in that order."""
    changes = ((ChangeRecord.FromString(r.value).url, r.offset) for r in records if r.value)
    with scratch_database() as latest:
        latest.execute("CREATE TABLE changes (url TEXT UNIQUE, at INTEGER PRIMARY KEY)")
        latest.executemany("REPLACE INTO changes VALUES (?, ?)", changes)
        yield from latest.execute("SELECT at, url FROM changes ORDER BY at")


def cursor_at(collection: Collection, offset: int) -> str:
    return f"{collection.id}{offset:x}"


def offset_of(collection: Collection, cursor: str, end: int) -> int:
    if not cursor:
        return 0
    digits = cursor.removeprefix(collection.id)
    if digits == cursor or not digits or digits.strip("0123456789abcdef") or int(digits, 16) > end:
        raise InvalidInput(
            f"the cursor is not one that the collection {collection.name} gave for its pages; "
            "if that was deleted or restored since, start again with no cursor"
        )
    return int(digits, 16)
