"""Prunes the jobs that a schedule has started."""

from trawline.storage.catalog import Catalog
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_api.schedules.pruned_jobs import find_pruned, remember_pruned
from trawline_api.sweeper.deletion import delete_job


def prune_old_jobs(stores: Stores, collection_id: str, keep: int) -> None:
    """Jobs that a user started stay, and so does any that still holds a change back."""
    catalog = stores.catalog
    own = catalog.jobs(collection_id)
    # A retry reads the ledgers of the jobs before it.
    retried = {record.first_job_id for record in own if not record.job.end_time}
    scheduled = [record for record in own if record.due_time and record.job.end_time]
    for record in sorted(scheduled, key=lambda each: each.due_time)[:-keep]:
        if record.job.id not in retried and not _holds_changes(stores, record):
            remember_pruned(catalog, record)
            delete_job(stores, record.job.id)


def job_for_since(catalog: Catalog, job_id: str) -> JobRecord:
    """A job, or as much of a pruned one as tells what has changed since."""
    return catalog.find_job(job_id) or find_pruned(catalog, job_id) or catalog.job(job_id)


def _holds_changes(stores: Stores, record: JobRecord) -> bool:
    table = stores.index.last_seen
    table.refresh()
    return bool(table.proposals(record.collection_id, record.job.id, "", 1)[0])
