"""The `changes` topic: one record each time that a page is added, changed or removed.

A collection's records share a partition, so an offset there is a place in its history.
"""

import time
from collections.abc import Mapping
from zlib import crc32

from trawline.crawl.documents import page_key
from trawline.storage.ports.log import Log, Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import ChangeRecord, Document, SinkProgress

# A sink that neither moves nor fails for this long is left to catch up later.
_STALLED_SECONDS = 120


def changes_partition(log: Log, collection_id: str) -> int:
    return crc32(collection_id.encode()) % log.partition_count(Topic.CHANGES)


def change_message(log: Log, document: Document) -> Message:
    collection_id, url = document.collection_id, document.url
    change = ChangeRecord(collection_id=collection_id, url=url, revision=document.change_revision)
    value = change.SerializeToString()
    partition = changes_partition(log, collection_id)
    return Message(Topic.CHANGES, page_key(collection_id, url), value, partition)


def changes_end(log: Log, collection_id: str) -> int:
    """The offset that the collection's next change will have, at the least."""
    return log.bounds(Topic.CHANGES)[changes_partition(log, collection_id)].stop


def sink_key(sink: str, partition: int) -> str:
    return f"{sink}/{partition}"


def sinks_behind(stores: Stores, ends: Mapping[int, int]) -> dict[str, SinkProgress]:
    """By `sink_key`, the sinks that have not reached these offsets of these partitions."""
    return {
        key: progress
        for key, progress in stores.catalog.sink_progress.all().items()
        if progress.is_configured and progress.offset < ends.get(int(key.rpartition("/")[2]), 0)
    }


def sink_problems(stores: Stores) -> list[str]:
    """Wait while the sinks catch up. Returns a line for each that fails or stalls instead."""
    if not stores.settings.sinks:
        return []
    spans = enumerate(stores.log.bounds(Topic.CHANGES))
    ends = {partition: span.stop for partition, span in spans if span}
    behind, moved = sinks_behind(stores, ends), time.monotonic()
    while not all(p.error for p in behind.values()) and time.monotonic() < moved + _STALLED_SECONDS:
        time.sleep(0.02)
        if (now := sinks_behind(stores, ends)) != behind:
            behind, moved = now, time.monotonic()
    causes = {key.rpartition("/")[0]: p.error or "it has stalled" for key, p in behind.items()}
    return [
        f"the sink {sink} is behind ({cause}); it gets the rest when the pipeline next runs"
        for sink, cause in causes.items()
    ]
