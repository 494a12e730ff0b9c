"""Deletes jobs and collections. Each step returns False while it has to wait."""

from contextlib import suppress

from trawline.crawl.documents import page_key
from trawline.errors import NotFound, WrongState
from trawline.runtime.batches import batched
from trawline.storage.ports.index import Selection
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection
from trawline_api.jobs.control import change_state


def delete_job(stores: Stores, job_id: str) -> bool:
    catalog = stores.catalog
    if catalog.live_jobs.get(job_id):
        return False
    stores.index.ledger.delete_job(job_id)
    catalog.deleted_jobs.put(job_id, Job(id=job_id))
    for table in (catalog.secrets, catalog.seeds, catalog.ended_jobs):
        table.delete(job_id)
    return True


def delete_collection(stores: Stores, collection: Collection) -> bool:
    catalog, documents = stores.catalog, stores.index.documents
    catalog.retired_collections.put(collection.id, Collection(id=collection.id))
    jobs = [record.job.id for record in catalog.jobs() if record.collection_id == collection.id]
    for job_id in jobs:
        with suppress(WrongState, NotFound):
            change_state(stores, job_id, Job.CANCELLED, "cancelled")
    # Cancelled jobs end first, so that every page they stored has a document to be found by.
    if catalog.live_jobs.get_many(jobs):
        return False
    catalog.collections.delete(collection.id)
    documents.refresh()
    everything = documents.scan(Selection(collection.id, with_content=False, with_absent=True))
    for batch in batched(everything, 1000):
        stores.log.publish(
            [Message(Topic.PAGES, page_key(collection.id, d.url), None) for d in batch]
        )
    stores.log.compact(Topic.PAGES, collection.id.encode())
    documents.delete_collection(collection.id)
    stores.index.last_seen.delete_collection(collection.id)
    for job_id in jobs:
        delete_job(stores, job_id)
    if (named := catalog.collection_names.get(collection.name)) and named.id == collection.id:
        catalog.collection_names.delete(collection.name)
    return True
