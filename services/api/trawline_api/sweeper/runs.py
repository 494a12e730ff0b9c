"""Starts and resumes jobs. Each time is a run, whose number orders the collection's results."""

import time

from trawline.storage.catalog import Catalog
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection, JobRecord


def next_run(last: int, now: float) -> int:
    """Never behind the clock, as State may go back to a snapshot while the index does not."""
    return max(last + 1, int(now * 1000))


def start_run(catalog: Catalog, record: JobRecord) -> None:
    """Does nothing to a job whose state has changed since `record` was read."""
    if record.job.HasField("check"):  # It has no collection, and so is never a refresh.
        collection: Collection | None = Collection(runs=next_run(record.run, time.time()))
    else:
        collection = _join_collection(catalog, record)

    def run(current: JobRecord) -> None:
        job = current.job
        if job.state != record.job.state:
            return
        job.state = Job.RUNNING if collection else Job.CANCELLED
        if collection:
            current.run = collection.runs
        if collection and collection.id:
            current.refresh = bool(job.start_time) or collection.first_job_id != job.id
        job.start_time = job.start_time or time.time()

    catalog.live_jobs.update(record.job.id, run)


def _join_collection(catalog: Catalog, record: JobRecord) -> Collection | None:
    def join(collection: Collection) -> None:
        collection.first_job_id = collection.first_job_id or record.job.id
        collection.latest_job_id = record.job.id
        collection.runs = next_run(collection.runs, time.time())
        if record.rules and not record.job.start_time:
            del collection.rules[:]
            collection.rules.extend(record.rules)

    return catalog.collections.update(record.collection_id, join)
