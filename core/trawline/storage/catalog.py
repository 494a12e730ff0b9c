"""The records in State, as typed tables."""

from trawline.errors import NotFound, quoted
from trawline.storage.ended_jobs import EndedJobs, newest_first
from trawline.storage.ports.state import Records
from trawline.storage.table import StampedTable, Table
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

# The table of the job that last answered each request, by the request's hash.
REQUESTS = "requests"


class Catalog:
    def __init__(self, records: Records) -> None:
        self.records = records
        # Workers poll the live jobs, so ended ones are kept out of their way.
        self.live_jobs = Table(records, "live-jobs", JobRecord)
        self.ended_jobs = EndedJobs(records)
        self.deleted_jobs = Table(records, "deleted-jobs", Job)
        self.seeds = Table(records, "seeds", Seeds)
        self.secrets = Table(records, "secrets", Secrets)
        # Names point at ids. A deleted collection's id is retired for a while, so late results go.
        self.collection_names = Table(records, "collection-names", Collection)
        self.collections = StampedTable(records, "collections", Collection)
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

    def jobs(self, collection_id: str = "", limit: int | None = None) -> list[JobRecord]:
        """Newest first. The live ones are read first, so none that ends meanwhile is missed."""
        live = self.live_jobs.all()
        own = {id_: r for id_, r in live.items() if collection_id in ("", r.collection_id)}
        return newest_first(self.ended_jobs.newest(collection_id, limit) | own)[:limit]

    def notable_jobs(self, collection_ids: list[str]) -> dict[str, list[JobRecord]]:
        """Newest first: each collection's live jobs, and the ended ones that describe it."""
        live = self.live_jobs.all()
        jobs = self.ended_jobs.notable(collection_ids)
        for id_, record in live.items():
            jobs.get(record.collection_id, {})[id_] = record
        return {id_: newest_first(own) for id_, own in jobs.items()}

    def collection(self, name: str) -> Collection:
        named = self.collection_names.get(name)
        if collection := named and self.collections.get(named.id):
            return collection
        raise NotFound(f"there is no collection {quoted(name)}; `trawline collections` lists them")


def chunks_table(collection_id: str) -> str:
    """The collection's feeds of chunks, and what each has given out."""
    return f"chunks:{collection_id}"


def scratch_table(job_id: str) -> str:
    """Notes on a job (cookies, pages per host, judgements), dropped at its end and deletion."""
    return f"scratch:{job_id}"
