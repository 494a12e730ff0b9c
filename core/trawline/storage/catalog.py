"""The records in State, as typed tables."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from google.protobuf.message import Message

from trawline.errors import NotFound, quoted
from trawline.storage.ports.state import Records
from trawline.v1.api_pb2 import Worker
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import (
    Collection,
    JobRecord,
    LinkCounts,
    PrunedJobs,
    RefusedLogin,
    ReplayProgress,
    SavedCrawl,
    Secrets,
    Seeds,
    SinkProgress,
    StatisticsVersion,
    StoredKey,
    StoredSchedule,
    Task,
)
from trawline.v1.vectors_pb2 import VectorSet

M = TypeVar("M", bound=Message)

# The table of the job that last answered each request, by the request's hash.
REQUESTS = "requests"


class Table(Generic[M]):
    def __init__(self, records: Records, name: str, kind: type[M]) -> None:
        self._records = records
        self._name = name
        self._kind = kind

    def get(self, key: str) -> M | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[str]) -> dict[str, M]:
        wanted = list(keys)
        found = zip(wanted, self._records.get(self._name, wanted), strict=True)
        return {key: self._kind.FromString(value) for key, value in found if value is not None}

    def missing(self, keys: Iterable[str]) -> list[str]:
        wanted = list(keys)
        found = zip(wanted, self._records.get(self._name, wanted), strict=True)
        return [key for key, value in found if value is None]

    def all(self) -> dict[str, M]:
        return {k: self._kind.FromString(v) for k, v in self._records.scan(self._name).items()}

    def put(self, key: str, value: M) -> None:
        self._records.put(self._name, {key: value.SerializeToString()})

    def create(self, key: str, value: M) -> M:
        """Store the value unless the key has one. Returns the one that it has now."""
        self._records.swap(self._name, key, None, value.SerializeToString())
        return self.get(key) or value

    def update(self, key: str, change: Callable[[M], object]) -> M | None:
        """Apply `change` atomically; it may run more than once. None if there is no such key."""
        while (old := self._records.get(self._name, [key])[0]) is not None:
            value = self._kind.FromString(old)
            change(value)
            new = value.SerializeToString()
            if new == old or self._records.swap(self._name, key, old, new):
                return value
        return None

    def delete(self, *keys: str) -> None:
        self._records.delete(self._name, keys)


class Catalog:
    def __init__(self, records: Records) -> None:
        # Workers poll the live jobs, so ended ones are kept out of their way.
        self.live_jobs = Table(records, "live-jobs", JobRecord)
        self.ended_jobs = Table(records, "ended-jobs", JobRecord)
        self.deleted_jobs = Table(records, "deleted-jobs", Job)
        self.seeds = Table(records, "seeds", Seeds)
        self.secrets = Table(records, "secrets", Secrets)
        # Names point at ids. A deleted collection's id is retired for a while, so late results go.
        self.collection_names = Table(records, "collection-names", Collection)
        self.collections = Table(records, "collections", Collection)
        self.retired_collections = Table(records, "retired-collections", Collection)
        self.saved_crawls = Table(records, "saved-crawls", SavedCrawl)
        self.schedules = Table(records, "schedules", StoredSchedule)
        self.pruned_jobs = Table(records, "pruned-jobs", PrunedJobs)
        self.refused_logins = Table(records, "refused-logins", RefusedLogin)
        self.search_keys = Table(records, "search-keys", StoredKey)
        # Counts are up to date while the two versions are equal. The indexer deletes the first.
        self.statistics_begun = Table(records, "statistics-begun", StatisticsVersion)
        self.statistics_stored = Table(records, "statistics-stored", StatisticsVersion)
        self.link_counts = Table(records, "link-counts", LinkCounts)
        self.tasks = Table(records, "tasks", Task)
        self.replay_progress = Table(records, "replay-progress", ReplayProgress)
        self.sink_progress = Table(records, "sink-progress", SinkProgress)
        self.vector_sets = Table(records, "vector-sets", VectorSet)
        self.workers = Table(records, "workers", Worker)

    def find_job(self, job_id: str) -> JobRecord | None:
        return self.live_jobs.get(job_id) or self.ended_jobs.get(job_id)

    def job(self, job_id: str) -> JobRecord:
        if record := self.find_job(job_id):
            return record
        raise NotFound(f"there is no job {quoted(job_id)}; `trawline jobs` lists them")

    def jobs(self) -> list[JobRecord]:
        """Newest first."""
        live = self.live_jobs.all()
        records = (self.ended_jobs.all() | live).values()
        return sorted(records, key=lambda record: record.job.submit_time, reverse=True)

    def collection(self, name: str) -> Collection:
        named = self.collection_names.get(name)
        if collection := named and self.collections.get(named.id):
            return collection
        raise NotFound(f"there is no collection {quoted(name)}; `trawline collections` lists them")


def chunks_table(collection_id: str) -> str:
    """The collection's feeds of chunks, and what each has given out."""
    return f"chunks:{collection_id}"


def scratch_table(job_id: str) -> str:
    """Fetchers' notes on a job (cookies, pages per host), dropped when it ends."""
    return f"scratch:{job_id}"
