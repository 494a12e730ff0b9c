"""Feeds the operator's sinks from the changes topic, each at its own place."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from itertools import islice

import orjson

from trawline import hooks
from trawline.crawl.changes import sink_key
from trawline.crawl.documents import content_of
from trawline.errors import Unavailable, one_line
from trawline.runtime.worker import Stopping, Worker
from trawline.storage.ports.log import Topic
from trawline.v1.pipeline_pb2 import ChangeRecord, Document, SinkProgress

_BATCH = 200
_LOOK_SECONDS = 0.1
_RETRY_SECONDS = 1

log = logging.getLogger("trawline")


def sink_tasks(worker: Worker) -> list[Callable[[], object]]:
    sinks = hooks.load_hooks(worker.settings.sinks, "TRAWLINE_SINKS")
    with suppress(Stopping):
        worker.patiently(partial(_register, worker, sinks))
    feeders = [_Feeder(worker, name, sink) for name, sink in sinks.items()]
    return [task for feeder in feeders for task in (feeder.keep_lease, feeder.feed)]


def _register(worker: Worker, sinks: Mapping[str, object]) -> None:
    """A sink that is no longer set keeps its place, but nothing waits for it."""
    table = worker.stores.catalog.sink_progress
    for name in sinks:
        for partition in range(worker.stores.log.partition_count(Topic.CHANGES)):
            table.create(sink_key(name, partition), SinkProgress())

    def reset(is_configured: bool, progress: SinkProgress) -> None:
        progress.is_configured, progress.error = is_configured, ""

    for key in table.all():
        table.update(key, partial(reset, key.rpartition("/")[0] in sinks))


class _Feeder:
    """One indexer at a time feeds a sink, so that it gets each page's changes in order."""

    def __init__(self, worker: Worker, name: str, sink: hooks.Sink) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._name = name
        self._sink = sink
        self._leased_until = 0.0

    def keep_lease(self) -> None:
        """On a thread of its own, since a sink may take longer than a lease lasts."""
        seconds = self._worker.settings.lease_seconds
        lease = partial(self._stores.state.lease, [f"sink:{self._name}"], self._stores.owner)

        def renew() -> None:
            now = time.monotonic()
            self._leased_until = now + seconds * 0.8 if lease(seconds)[0] else 0

        self._worker.repeat(renew, min(1, seconds / 5))
        with suppress(Unavailable):
            lease(0)

    def feed(self) -> None:
        self._worker.repeat(self._catch_up, _LOOK_SECONDS)

    def _may_feed(self) -> bool:
        return time.monotonic() < self._leased_until and not self._worker.stop.is_set()

    def _catch_up(self) -> None:
        """Partitions take turns, a batch each."""
        while self._may_feed():
            spans = enumerate(self._stores.log.bounds(Topic.CHANGES))
            if not sum(self._feed_batch(partition, span) for partition, span in spans if span):
                return

    def _feed_batch(self, partition: int, span: range) -> bool:
        table, key = self._stores.catalog.sink_progress, sink_key(self._name, partition)
        progress = table.get(key) or SinkProgress()
        if progress.offset >= span.stop or not self._may_feed():
            return False
        pages, end = self._next_pages(partition, range(progress.offset, span.stop))
        error = self._offer(pages)
        table.put(
            key,
            SinkProgress(offset=progress.offset if error else end, error=error, is_configured=True),
        )
        if error and error != progress.error:
            log.warning("the sink %s failed: %s; offering the batch again", self._name, error)
        if error:
            self._worker.stop.wait(_RETRY_SECONDS)
        return not error

    def _next_pages(self, partition: int, span: range) -> tuple[list[hooks.Document], int]:
        """The pages as they are now, and the offset that follows their changes."""
        scan = (record for record in self._stores.log.scan(Topic.CHANGES, partition, span, b""))
        with closing(scan):
            records = list(islice(scan, _BATCH))
        changes = (ChangeRecord.FromString(record.value) for record in records if record.value)
        keys = list(dict.fromkeys((change.collection_id, change.url) for change in changes))
        collections = self._stores.catalog.collections.get_many({id_ for id_, _ in keys})
        found = self._stores.index.documents.get([key for key in keys if key[0] in collections])
        pages = [_for_sinks(d, collections[d.collection_id].name) for d in found if d]
        return pages, records[-1].offset + 1 if len(records) == _BATCH else span.stop

    def _offer(self, pages: list[hooks.Document]) -> str:
        try:
            if pages:
                self._sink(pages)
        except (Exception, SystemExit) as error:
            return one_line(error)
        return ""


def _for_sinks(document: Document, collection: str) -> hooks.Document:
    content = content_of(document)
    return hooks.Document(
        *(document.url, collection, document.media_type, content.title, content.description),
        *(document.language, list(content.headings), content.text),
        fields=orjson.loads(content.fields_json or "{}"),
        removed=document.absent,
    )
