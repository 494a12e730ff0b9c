"""Finds the changes that each collection has not embedded, with few reads of the log.

Many collections share a partition, and each must move past the changes of all the others.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from trawline.crawl.changes import changes_partition
from trawline.storage.ports.log import Log, Record, Topic
from trawline.v1.vectors_pb2 import VectorSet

_CHANGES_READ = 2000


class Backlog(NamedTuple):
    collection_id: str
    # The collection's next changes, and the offset that they were read up to.
    records: Sequence[Record]
    end: int


def backlogs(log: Log, sets: Mapping[str, VectorSet], ends: Sequence[int]) -> Iterator[Backlog]:
    """For each set that is behind the end of its partition."""
    near_end: dict[int, dict[str, int]] = defaultdict(dict)
    for collection_id, vector_set in sets.items():
        partition = changes_partition(log, collection_id)
        span = range(min(vector_set.offsets), ends[partition])
        if len(span) > _CHANGES_READ:
            yield _read_alone(log, partition, collection_id, span)
        elif span:
            near_end[partition][collection_id] = span.start
    for partition, starts in near_end.items():
        yield from _read_together(log, partition, starts, ends[partition])


def _read_alone(log: Log, partition: int, collection_id: str, span: range) -> Backlog:
    scan = (r for r in log.scan(Topic.CHANGES, partition, span, collection_id.encode()))
    with closing(scan):
        records = list(islice(scan, _CHANGES_READ))
    end = records[-1].offset + 1 if len(records) == _CHANGES_READ else span.stop
    return Backlog(collection_id, records, end)


def _read_together(log: Log, partition: int, starts: dict[str, int], end: int) -> list[Backlog]:
    """Those with changes of their own come first, since a job may be waiting for them."""
    owned = defaultdict(list)
    for record in log.scan(Topic.CHANGES, partition, range(min(starts.values()), end), b""):
        owned[record.key.partition(b"/")[0]].append(record)
    found = (Backlog(id_, owned[id_.encode()], end) for id_ in starts)
    return sorted(found, key=lambda backlog: not backlog.records)
