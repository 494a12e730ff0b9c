"""How the parser and the sweeper get a document written. Only the indexer writes one."""

import time
from collections.abc import Mapping, Sequence

from trawline.crawl.documents import page_key
from trawline.storage.ports.log import Log, Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, Link

# By partition, the offset that the indexer has passed. Kafka reports a commit half a second late.
INDEXED_OFFSETS = "indexed-offsets"
# Above the versions of format 1, which were offsets in the pages topic.
_FIRST_REVISION = 1 << 40


def revision_at(offset: int) -> int:
    """A message's offset names the revision that it makes, so repeating it changes nothing."""
    return _FIRST_REVISION + offset


def index_message(collection_id: str, url: str, entry: Entry) -> Message:
    """A page's messages share a key, so one indexer applies them, in order."""
    return Message(Topic.INDEX, page_key(collection_id, url), entry.SerializeToString())


def gone_record(collection_id: str, url: str, job_id: str, run: int) -> Fetched:
    """Takes a removed page's place in the pages topic, so that no replay brings it back."""
    gone = Fetched(job_id=job_id, collection_id=collection_id, link=Link(url=url), run=run)
    gone.gone, gone.fetch_time = True, time.time()
    return gone


def absent_document(fetched: Fetched, was_present: bool) -> Document:
    """Keeps the position of a stored record that gives no page."""
    document = Document(collection_id=fetched.collection_id, url=fetched.link.url, absent=True)
    document.fetch_time, document.run = fetched.fetch_time, fetched.run
    if was_present:
        document.change_time, document.changed_by_job = fetched.fetch_time, fetched.job_id
    return document


def store_pages(log: Log, pages: Sequence[tuple[Fetched, Document]]) -> None:
    """Make each record its page's stored one, and point its document at it."""
    messages = []
    for fetched, document in pages:
        fetched.accepted, fetched.edition = True, document.edition
        key = page_key(fetched.collection_id, fetched.link.url)
        messages.append(Message(Topic.PAGES, key, fetched.SerializeToString()))
    for (_, document), position in zip(pages, log.publish(messages) if pages else (), strict=True):
        document.position.partition, document.position.offset = position


def send_and_wait(stores: Stores, messages: Sequence[Message]) -> None:
    """Returns once the indexer has applied these messages and published their changes."""
    if messages:
        positions = sorted(stores.log.publish(messages))
        wait_for_indexer(stores, {partition: offset + 1 for partition, offset in positions})


def wait_for_indexer(stores: Stores, ends: Mapping[int, int]) -> None:
    pause = 0.002
    while not _has_passed(stores, ends):
        time.sleep(pause)
        pause = min(pause * 1.3, 0.2)


def _has_passed(stores: Stores, ends: Mapping[int, int]) -> bool:
    noted, committed = stores.state.scan(INDEXED_OFFSETS), stores.log.consumed(Topic.INDEX)
    return all(max(int(noted.get(str(p), 0)), committed[p]) >= end for p, end in ends.items())
