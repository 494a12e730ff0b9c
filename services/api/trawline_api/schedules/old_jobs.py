"""Prunes the jobs that a schedule has started, and keeps what `--since` needs of them."""

from trawline.storage.catalog import Catalog
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord, PrunedJobs
from trawline_api.sweeper.deletion import delete_job

MAX_REMEMBERED = 10_000


def prune_old_jobs(stores: Stores, collection_id: str, keep: int) -> None:
    """Jobs that a user started stay, and so does any that still holds a change back."""
    catalog = stores.catalog
    own = [record for record in catalog.jobs() if record.collection_id == collection_id]
    # A retry reads the ledgers of the jobs before it.
    retried = {record.first_job_id for record in own if not record.job.end_time}
    scheduled = [record for record in own if record.due_time and record.job.end_time]
    for record in sorted(scheduled, key=lambda each: each.due_time)[:-keep]:
        if record.job.id not in retried and not _holds_changes(stores, record):
            _remember(catalog, record)
            delete_job(stores, record.job.id)


def job_for_since(catalog: Catalog, job_id: str) -> JobRecord:
    """A job, or as much of a pruned one as tells what has changed since."""
    if not catalog.find_job(job_id):
        for collection_id, pruned in catalog.pruned_jobs.all().items():
            record = next((each for each in pruned.jobs if each.job.id == job_id), None)
            if record and (collection := catalog.collections.get(collection_id)):
                record.collection_id, record.job.collection = collection_id, collection.name
                return record
    return catalog.job(job_id)


def _holds_changes(stores: Stores, record: JobRecord) -> bool:
    table = stores.index.last_seen
    table.refresh()
    return bool(table.proposals(record.collection_id, record.job.id, "", 1)[0])


def _remember(catalog: Catalog, record: JobRecord) -> None:
    job = Job(id=record.job.id, end_time=record.job.end_time)

    def add(pruned: PrunedJobs) -> None:
        pruned.jobs.add(job=job, run=record.run, changes_end=record.changes_end)
        del pruned.jobs[:-MAX_REMEMBERED]

    catalog.pruned_jobs.create(record.collection_id, PrunedJobs())
    catalog.pruned_jobs.update(record.collection_id, add)
