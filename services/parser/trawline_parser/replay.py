"""The parsers' share of a replay: read stored pages again, with no links and no ledger rows."""

from functools import partial

from trawline.crawl.reasons import Reason
from trawline.crawl.writes import absent_document
from trawline.runtime.dead_letters import decode
from trawline.runtime.refusals import publish_or_replace
from trawline.runtime.worker import Worker
from trawline.storage.ports.log import Message, Topic
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, ReplayProgress, ReplayTask
from trawline_parser.batch_reader import BatchReader, Page
from trawline_parser.pool import Result

_CHUNK = 500


class Replayer:
    """Partitions are leased one at a time, so parsers share a replay and resume one another's."""

    def __init__(self, worker: Worker, reader: BatchReader) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._reader = reader

    def run(self) -> None:
        self._worker.repeat(self._work, 0.2)

    def _work(self) -> None:
        for task_id, task in self._stores.catalog.tasks.all().items():
            if task.HasField("replay") and not task.replay.index_ends:
                for partition in range(len(task.replay.ends)):
                    self._partition(f"{task_id}/{partition}", task.replay, partition)

    def _partition(self, name: str, task: ReplayTask, partition: int) -> None:
        progresses = self._stores.catalog.replay_progress
        lease = partial(self._stores.state.lease, [f"replay:{name}"], self._stores.owner)
        start, end = task.starts[partition], task.ends[partition]
        while not self._worker.stop.is_set():
            progress = progresses.get(name)
            if progress is None or progress.scanned >= end - start:
                return
            if not lease(self._worker.settings.lease_seconds)[0]:
                return
            # Newest first, so that even a lost index never shows a superseded or removed page.
            stop = end - progress.scanned
            done = self._chunk(task, partition, range(max(start, stop - _CHUNK), stop))
            progresses.update(name, partial(_advance, progress.scanned, done))
        lease(0)

    def _chunk(self, task: ReplayTask, partition: int, offsets: range) -> ReplayProgress:
        read = self._reader.read(self._stored_pages(task, partition, offsets))
        keys = [(page.fetched.collection_id, page.fetched.link.url) for page, _ in read]
        done, messages = ReplayProgress(scanned=len(offsets)), []
        for (page, result), stored in zip(
            read, self._stores.index.documents.get(keys), strict=True
        ):
            entry = Entry.FromString(result.entry) if isinstance(result, Result) else None
            if entry is None or entry.row.record.outcome == FAILED:
                done.failed += 1
                document = None if stored else _placeholder(page)
            else:
                done.pages += not page.fetched.gone
                done.pages_with_field_errors += entry.row.record.reason == Reason.FIELD_TYPE
                document = entry.document
            if document and document.url and _is_news(document, stored):
                value = Entry(document=document).SerializeToString()
                messages.append(Message(Topic.INDEX, page.record.key, value))
        publish_or_replace(self._stores.log, messages)
        return done

    def _stored_pages(self, task: ReplayTask, partition: int, offsets: range) -> list[Page]:
        records = self._stores.log.scan(
            Topic.PAGES, partition, offsets, task.collection_id.encode()
        )
        newest = {record.key: record for record in records}
        pages = []
        for record, fetched in decode(list(newest.values()), Fetched)[0]:
            fetched.accepted = True
            if fetched.fetch_time >= task.since_time:
                pages.append(Page(record, fetched, partition, record.offset))
        return pages


def _placeholder(page: Page) -> Document:
    """Keeps an unreadable page's position in a lost index, so that no older version takes it."""
    document = absent_document(page.fetched, was_present=False)
    document.position.CopyFrom(page.position)
    return document


def _is_news(document: Document, stored: Document | None) -> bool:
    if stored is None or stored.position.offset < document.position.offset:
        return True
    is_same = (stored.absent, stored.page_hash) == (document.absent, document.page_hash)
    return stored.position.offset == document.position.offset and not is_same


def _advance(scanned: int, done: ReplayProgress, progress: ReplayProgress) -> None:
    if progress.scanned == scanned:  # Otherwise another parser has already counted this chunk.
        progress.scanned += done.scanned
        progress.pages += done.pages
        progress.failed += done.failed
        progress.pages_with_field_errors += done.pages_with_field_errors
