"""Frees what is no longer needed, so that nothing grows with the number of past jobs."""

from trawline.runtime.batches import batched
from trawline.storage.catalog import REQUESTS
from trawline.storage.ports.log import KEPT_TOPICS, Log, Topic
from trawline.storage.stores import Stores
from trawline_api.jobs.submit import REUSE_SECONDS
from trawline_api.sweeper.deletion import remove_late_arrivals
from trawline_api.sweeper.in_flight import has_results_in_flight
from trawline_api.sweeper.vectors import delete_unused_vectors

# How long a deleted job's or collection's id is known, for work that was under way to notice.
REMEMBER_DELETED_SECONDS = 3600
_FORGET_WORKER_SECONDS = 60


def prune(stores: Stores, now: float) -> None:
    _forget_workers(stores, now - _FORGET_WORKER_SECONDS)
    _forget_requests(stores, now - REUSE_SECONDS)
    _forget_deleted_jobs(stores, now - REMEMBER_DELETED_SECONDS)
    _trim_log(stores.log)
    delete_unused_vectors(stores)
    _forget_retired_collections(stores, now - REMEMBER_DELETED_SECONDS)
    stores.purge_deleted(now)


def _forget_workers(stores: Stores, cutoff: float) -> None:
    workers = stores.catalog.workers
    workers.delete(*(id_ for id_, worker in workers.all().items() if worker.seen_time < cutoff))


def _forget_requests(stores: Stores, cutoff: float) -> None:
    """Those whose jobs can no longer be reused. One with no job yet is being submitted."""
    for requests in batched(stores.state.scan(REQUESTS).items(), 500):
        job_ids = [job_id.decode() for _, job_id in requests]
        ended = stores.catalog.ended_jobs.get_many(job_ids)
        useless = {id_ for id_, record in ended.items() if record.job.end_time < cutoff}
        useless.update(stores.catalog.deleted_jobs.get_many(job_ids))
        for key, job_id in requests:
            if job_id.decode() in useless:
                stores.state.swap(REQUESTS, key, job_id, None)


def _forget_deleted_jobs(stores: Stores, cutoff: float) -> None:
    """Only after their requests, or those would pass for submissions under way."""
    deleted = stores.catalog.deleted_jobs
    deleted.delete(*(id_ for id_, job in deleted.all().items() if job.end_time < cutoff))


def _trim_log(log: Log) -> None:
    log.trim()
    # A document points at its page's old record until the indexer has come to the new one.
    for topic in KEPT_TOPICS - {Topic.PAGES} if has_results_in_flight(log) else KEPT_TOPICS:
        log.compact(topic, b"")


def _forget_retired_collections(stores: Stores, cutoff: float) -> None:
    catalog = stores.catalog
    due = {id_ for id_, c in catalog.retired_collections.all().items() if c.retire_time < cutoff}
    if not due:
        return
    due -= {task.delete_collection.id for task in catalog.tasks.all().values()}
    if has_results_in_flight(stores.log):
        due = {id_ for id_ in due if not has_results_in_flight(stores.log, id_)}
    remove_late_arrivals(stores, due)
    catalog.retired_collections.delete(*due)
