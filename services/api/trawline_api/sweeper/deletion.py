"""Deletes jobs and collections. Each returns False while it has to wait, and is safe to repeat."""

import time
from collections.abc import Set
from contextlib import suppress

from trawline.crawl.changes import changes_partition
from trawline.crawl.documents import page_key
from trawline.errors import NotFound, WrongState
from trawline.runtime.batches import batched
from trawline.runtime.dead_letters import waiting_letters
from trawline.storage.catalog import Catalog, chunks_table, scratch_table
from trawline.storage.ports.index import Selection
from trawline.storage.ports.log import Log, Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection
from trawline_api.jobs.control import change_state
from trawline_api.keys.records import remove_from_keys
from trawline_api.schedules.pruned_jobs import forget_pruned
from trawline_api.sweeper.in_flight import has_results_in_flight
from trawline_api.sweeper.refresh import proposals
from trawline_api.sweeper.whole_collection import delete_conclusions


def delete_job(stores: Stores, job_id: str) -> bool:
    catalog = stores.catalog
    if catalog.live_jobs.get(job_id):
        return False
    _drop_held_changes(stores, job_id)
    if (record := catalog.ended_jobs.get(job_id)) and record.job.HasField("check"):
        _remove_dead_letters(stores.log, {record.collection_id})
    stores.index.ledger.delete_job(job_id)
    catalog.deleted_jobs.put(job_id, Job(id=job_id, end_time=time.time()))
    stores.state.drop(scratch_table(job_id))
    for table in (catalog.secrets, catalog.seeds, catalog.ended_jobs):
        table.delete(job_id)
    stores.state.drop(scratch_table(job_id))  # A judgement may have been stored meanwhile.
    return True


def _drop_held_changes(stores: Stores, job_id: str) -> None:
    """Without the job that they are listed under, nobody could confirm or drop them."""
    record = stores.catalog.ended_jobs.get(job_id)
    if record and record.refresh and stores.catalog.collections.get(record.collection_id):
        for batch in proposals.each_batch(stores, record.collection_id, job_id):
            proposals.drop(stores, batch)


def delete_collection(stores: Stores, collection: Collection) -> bool:
    catalog, id_ = stores.catalog, collection.id
    catalog.retired_collections.create(id_, Collection(id=id_, retire_time=time.time()))
    catalog.schedules.delete(id_)
    if not _end_jobs(stores, id_):
        return False
    # From here the parsers and indexers drop what they get for it, once past their current batch.
    catalog.collections.delete(id_)
    if has_results_in_flight(stores.log, id_):
        return False
    jobs = [record.job.id for record in catalog.jobs(id_)]
    if not _drop_webhooks(catalog, jobs):
        return False
    _remove_pages(stores, id_)
    _remove_dead_letters(stores.log, {id_})
    for job_id in jobs:
        delete_job(stores, job_id)
    _remove_records(catalog, id_)
    _erase_from_disk(stores, id_)
    _free_name(catalog, collection)
    catalog.retired_collections.put(id_, Collection(id=id_, retire_time=time.time()))
    return True


def remove_late_arrivals(stores: Stores, collection_ids: Set[str]) -> None:
    """A worker that was frozen during a deletion may write its batch when it wakes."""
    stores.index.documents.refresh()
    late = _remove_dead_letters(stores.log, collection_ids)
    for id_ in collection_ids:
        _remove_records(stores.catalog, id_)
        stores.state.drop(chunks_table(id_))
        if id_ in late or any(stores.index.documents.scan(_every_document(id_))):
            _remove_pages(stores, id_)
            _erase_from_disk(stores, id_)


def _remove_records(catalog: Catalog, collection_id: str) -> None:
    for table in (catalog.saved_crawls, catalog.schedules, catalog.refused_logins):
        table.delete(collection_id)
    forget_pruned(catalog, collection_id)
    catalog.ended_jobs.drop_lists(collection_id)
    remove_from_keys(catalog, collection_id)


def _end_jobs(stores: Stores, collection_id: str) -> bool:
    """True once it has none that is live."""
    live = [r for r in stores.catalog.live_jobs.all().values() if r.collection_id == collection_id]
    for record in live:
        with suppress(WrongState, NotFound):
            change_state(stores, record.job.id, Job.CANCELLED, "cancelled")
    return not live


def _drop_webhooks(catalog: Catalog, job_ids: list[str]) -> bool:
    """They hold their jobs' URLs. Each is still tried once; False until then."""
    tasks = catalog.tasks.get_many(f"webhook-{job_id}" for job_id in job_ids)
    if not all(task.webhook.attempts for task in tasks.values()):
        return False
    catalog.tasks.delete(*tasks)
    return True


def _every_document(collection_id: str) -> Selection:
    return Selection(collection_id, with_content=False, with_absent=True)


def _remove_pages(stores: Stores, collection_id: str) -> None:
    """The documents go last, because the rest is found through them."""
    index, log = stores.index, stores.log
    partition, jobs = changes_partition(log, collection_id), set[str]()
    index.documents.refresh()
    for batch in batched(index.documents.scan(_every_document(collection_id)), 1000):
        keys = [page_key(collection_id, document.url) for document in batch]
        log.publish([Message(Topic.PAGES, key, None) for key in keys])
        log.publish([Message(Topic.CHANGES, key, None, partition) for key in keys])
        jobs.update(job for d in batch for job in (d.added_by_job, d.changed_by_job) if job)
    # Only the documents of a recovered collection still name the jobs that State lost.
    for job_id in stores.catalog.ended_jobs.missing(jobs):
        index.ledger.delete_job(job_id)
    delete_conclusions(stores, collection_id)
    stores.state.drop(chunks_table(collection_id))
    index.last_seen.delete_collection(collection_id)
    index.documents.delete_collection(collection_id)


def _remove_dead_letters(log: Log, collection_ids: Set[str]) -> set[str]:
    """Returns the collections that had any."""
    owners = {
        dead.letter.id: owner
        for dead in waiting_letters(log)
        if (owner := dead.key.partition(b"/")[0].decode(errors="replace")) in collection_ids
    }
    log.publish([Message(Topic.DEAD, letter_id.encode(), None) for letter_id in owners])
    return set(owners.values())


def _erase_from_disk(stores: Stores, collection_id: str) -> None:
    """The cluster's servers free deleted data in their own time."""
    if not stores.settings.is_cluster:
        from trawline.storage.embedded.erasure import erase_collection  # Imports tantivy.

        erase_collection(stores, collection_id)


def _free_name(catalog: Catalog, collection: Collection) -> None:
    if (named := catalog.collection_names.get(collection.name)) and named.id == collection.id:
        catalog.collection_names.delete(collection.name)
