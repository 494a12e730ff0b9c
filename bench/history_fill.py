"""Gives a deployment a long history quickly, by copying one real crawl through the ports."""

import time
from secrets import token_hex
from typing import TypeVar

from google.protobuf.message import Message

from trawline.crawl.changes import changes_partition
from trawline.crawl.writes import index_message, send_and_wait
from trawline.runtime.batches import batched
from trawline.storage.ports.index import RowFilter, Selection, all_rows
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Collection, Entry, JobRecord
from trawline.v1.vectors_pb2 import VectorSet
from trawline_api.search import vocabulary_store
from trawline_api.search.vocabulary import Vocabulary

M = TypeVar("M", bound=Message)

_SECONDS_BETWEEN_JOBS = 600


def fill(stores: Stores, job_id: str, collections: int, jobs: int) -> None:
    """Each copy has the collection's documents, words, links, saved crawl and schedule."""
    catalog, index = stores.catalog, stores.index
    record = catalog.job(job_id)
    original = catalog.collection(record.job.collection)
    copies = [_copy(original, id=token_hex(6), name=f"copy-{n}") for n in range(collections)]
    rows = [row for batch in all_rows(index.ledger, job_id, RowFilter()) for row in batch]
    past = [_past_job(stores, record, copies[n % collections], jobs - n) for n in range(jobs)]
    for batch in batched((_copy(row, job_id=id_) for id_ in past for row in rows), 2000):
        index.ledger.add(batch)
    for copy in copies:
        _add_collection(stores, original.id, copy)
    documents = list(index.documents.scan(Selection(original.id)))
    pages = (_copy(document, collection_id=copy.id) for copy in copies for document in documents)
    send_and_wait(stores, [index_message(p.collection_id, p.url, Entry(document=p)) for p in pages])
    if vector_set := catalog.vector_sets.get(original.id):
        _add_vectors(stores, vector_set, [document.url for document in documents], copies)


def _past_job(stores: Stores, original: JobRecord, collection: Collection, age: int) -> str:
    record = _copy(original, collection_id=collection.id)
    job = record.job
    job.id, job.collection = token_hex(6), collection.name
    job.submit_time = job.start_time = time.time() - age * _SECONDS_BETWEEN_JOBS
    job.end_time = job.submit_time + 1
    collection.latest_job_id = job.id
    stores.catalog.ended_jobs.create(job.id, record)
    if seeds := stores.catalog.seeds.get(original.job.id):
        stores.catalog.seeds.put(job.id, seeds)
    return job.id


def _add_collection(stores: Stores, original_id: str, copy: Collection) -> None:
    catalog, state = stores.catalog, stores.state
    catalog.collection_names.create(copy.name, Collection(id=copy.id, name=copy.name))
    catalog.collections.create(copy.id, copy)
    for table in ("saved-crawls", "schedules", "link-counts", "statistics-stored"):
        if value := state.get(table, [original_id])[0]:
            state.put(table, {copy.id: value})
    [words] = state.get("vocabularies", [original_id])
    vocabulary_store.save(state, copy.id, Vocabulary.unpack(words or b""))


def _add_vectors(
    stores: Stores, original: VectorSet, urls: list[str], copies: list[Collection]
) -> None:
    pages = [page for page in stores.vectors.get(original.id, urls) if page]
    ends = stores.log.bounds(Topic.CHANGES)
    sets = {copy.id: _copy(original, id=f"{copy.id}-{token_hex(4)}") for copy in copies}
    stores.vectors.write([_copy(page, set_id=own.id) for own in sets.values() for page in pages])
    stores.vectors.refresh()
    for id_, own in sets.items():
        own.offsets[:] = [ends[changes_partition(stores.log, id_)].stop] * len(own.offsets)
        stores.catalog.vector_sets.put(id_, own)


def _copy(message: M, **changes: str) -> M:
    copy = type(message)()
    copy.MergeFrom(message)
    for name, value in changes.items():
        setattr(copy, name, value)
    return copy
