"""The parsers' share of a replay: read stored pages again, with no links and no ledger rows."""

import time
from functools import partial

from trawline.runtime.dead_letters import decode
from trawline.runtime.worker import Worker
from trawline.storage.ports.log import Message, Topic
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, ReplayProgress, ReplayTask
from trawline_parser.pool import Result
from trawline_parser.stage import Page, Parse

_CHUNK = 500


class Replayer:
    """Partitions are leased one at a time, so parsers share a replay and resume one another's."""

    def __init__(self, worker: Worker, parse: Parse) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._parse = parse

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
        prefix = task.collection_id.encode()
        records = self._stores.log.read(Topic.PAGES, partition, offsets)
        newest = {record.key: record for record in records if record.key.startswith(prefix)}
        pages = [
            Page(record, fetched, partition, record.offset)
            for record, fetched in decode(list(newest.values()), Fetched)[0]
            if fetched.fetch_time >= task.since_time
        ]
        keys = [(page.fetched.collection_id, page.fetched.link.url) for page in pages]
        current = dict(zip(keys, self._stores.index.documents.get(keys), strict=True))
        done, messages = ReplayProgress(scanned=len(offsets)), []
        for page, result in self._parse.read(pages):
            stored = current[page.fetched.collection_id, page.fetched.link.url]
            entry = Entry.FromString(result.entry) if isinstance(result, Result) else None
            if entry is None or entry.row.record.outcome == FAILED:
                done.failed += 1
                if stored:
                    continue  # The document stays as it is.
                document = _marker(page)
            else:
                done.pages += not page.fetched.gone
                document = entry.document
            if document.url and _is_news(document, stored):
                value = Entry(document=document).SerializeToString()
                messages.append(Message(Topic.INDEX, page.record.key, value))
        self._stores.log.publish(messages)
        return done


def _marker(page: Page) -> Document:
    """Keeps an unreadable page's place in a lost index, so that no older version takes it."""
    marker = Document(collection_id=page.fetched.collection_id, url=page.fetched.link.url)
    marker.position.CopyFrom(page.position)
    marker.absent = True
    return marker


def _is_news(document: Document, current: Document | None) -> bool:
    """Also carries over what the stored page does not hold: marks, and when it last changed."""
    if current is None:
        return True
    if current.position.offset > document.position.offset:
        return False
    if current.position.offset == document.position.offset:
        if (current.absent, current.page_hash) == (document.absent, document.page_hash):
            return False
        document.change_time, document.changed_by_job = time.time(), ""
    document.duplicate_of = "" if document.absent else current.duplicate_of
    return True


def _advance(scanned: int, done: ReplayProgress, progress: ReplayProgress) -> None:
    if progress.scanned == scanned:  # Otherwise another parser has already counted this chunk.
        progress.scanned += done.scanned
        progress.pages += done.pages
        progress.failed += done.failed
