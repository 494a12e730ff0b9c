"""The jobs that have ended, with lists of their ids, so that no reader needs all of them.

A list may name a job that has gone. A job is listed before it leaves the live ones, and each write
here is repeated after a crash, so none is missing from its lists.
"""

from collections.abc import Callable, Iterator, Mapping

from trawline.runtime.batches import batched
from trawline.storage.ports.state import Records
from trawline.storage.table import Table
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord

Jobs = dict[str, JobRecord]

# Stands for a collection's id in `newest`, since link checks have no collection.
CHECKS = "checks"
_NOTABLE = "notable-jobs"
_START_LENGTH = 2


class EndedJobs(Table[JobRecord]):
    def __init__(self, records: Records) -> None:
        super().__init__(records, "ended-jobs", JobRecord)

    def newest(self, collection_id: str = "", limit: int | None = None) -> Jobs:
        """At least `limit` of the newest, if there are so many."""
        times = self._records.scan(_list_of(collection_id))
        found: Jobs = {}
        for ids in batched(sorted(times, key=times.__getitem__, reverse=True), limit or 1000):
            found |= self.get_many(ids)
            if limit and len(found) >= limit:
                break
        return found

    def starting_with(self, start: str) -> Jobs:
        table = _list_starting(start) if len(start) >= _START_LENGTH else _list_of("")
        return self.get_many(id_ for id_ in self._records.scan(table) if id_.startswith(start))

    def notable(self, collection_ids: list[str]) -> dict[str, Jobs]:
        """For each collection, some of its jobs, among which are those that describe it."""
        stored = zip(collection_ids, self._records.get(_NOTABLE, collection_ids), strict=True)
        listed = {id_: (ids or b"").decode().split() for id_, ids in stored}
        found = self.get_many(job_id for ids in listed.values() for job_id in ids)
        return {id_: self._or_all(id_, ids, found) for id_, ids in listed.items()}

    def _or_all(self, collection_id: str, ids: list[str], found: Jobs) -> Jobs:
        """Any other job may take the place of one that has been deleted."""
        own = {id_: found[id_] for id_ in ids if id_ in found}
        return own if len(own) == len(ids) else self.newest(collection_id)

    def put(self, key: str, value: JobRecord) -> None:
        super().put(key, value)
        self.add_to_lists(value)

    def create(self, key: str, value: JobRecord) -> JobRecord:
        self.add_to_lists(stored := super().create(key, value))
        return stored

    def update(self, key: str, change: Callable[[JobRecord], object]) -> JobRecord | None:
        if record := super().update(key, change):
            self._choose_notable(record)
        return record

    def delete(self, *keys: str) -> None:
        for id_, record in self.get_many(keys).items():
            *shared, own = _lists_with(record)
            for table in shared:
                self._records.delete(table, [id_])
            super().delete(id_)
            # Last, because deleting a collection finds its jobs there.
            self._records.delete(own, [id_])

    def drop_lists(self, collection_id: str) -> None:
        """Once the collection's jobs have been deleted."""
        self._records.drop(_list_of(collection_id))
        self._records.delete(_NOTABLE, [collection_id])

    def add_to_lists(self, record: JobRecord) -> None:
        sortable_time = int(record.job.submit_time * 1e6).to_bytes(8)
        for table in _lists_with(record):
            self._records.put(table, {record.job.id: sortable_time})
        self._choose_notable(record)

    def _choose_notable(self, changed: JobRecord) -> None:
        id_, is_stored = changed.collection_id, changed.job.HasField("check")
        while not is_stored:
            [old] = self._records.get(_NOTABLE, [id_])
            jobs = self.notable([id_])[id_] | {changed.job.id: changed}
            new = " ".join(sorted(set(_notable_ids(newest_first(jobs)))))
            is_stored = self._records.swap(_NOTABLE, id_, old, new.encode())


def newest_first(jobs: Mapping[str, JobRecord]) -> list[JobRecord]:
    return sorted(jobs.values(), key=lambda record: record.job.submit_time, reverse=True)


def has_kept_pages(record: JobRecord) -> bool:
    return bool(record.job.counts.indexed or record.job.counts.unchanged)


def is_whole_crawl(record: JobRecord) -> bool:
    return record.job.state == Job.FINISHED and not record.retry_of and has_kept_pages(record)


def chain_id(record: JobRecord) -> str:
    """A job and its retries hold their changes back together."""
    return record.first_job_id or record.job.id


def _notable_ids(jobs: list[JobRecord]) -> Iterator[str]:
    """The newest, the newest with pages, the last whole crawl, and those that hold changes back."""
    by_end = sorted(filter(is_whole_crawl, jobs), key=lambda record: record.job.end_time)
    holding = {chain_id(record) for record in jobs if record.job.changes.held_back}
    for chosen in (jobs[:1], [*filter(has_kept_pages, jobs)][:1], by_end[-1:]):
        yield from (record.job.id for record in chosen)
    yield from (record.job.id for record in jobs if chain_id(record) in holding)


def _lists_with(record: JobRecord) -> list[str]:
    owner = CHECKS if record.job.HasField("check") else record.collection_id
    return [_list_of(""), _list_starting(record.job.id), _list_of(owner)]


def _list_of(collection_id: str) -> str:
    return f"jobs-of:{collection_id}"


def _list_starting(start: str) -> str:
    return f"jobs-starting:{start[:_START_LENGTH]}"
