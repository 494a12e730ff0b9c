"""Streams a collection's pages: all of them, or those that changed."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, pairwise

from trawline.crawl.changes import changes_end
from trawline.crawl.urls import fingerprint
from trawline.errors import InvalidInput
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.pipeline_pb2 import Collection, Document, JobRecord
from trawline_api.pages.feed import changed_documents, cursor_at, offset_of, told_before
from trawline_api.pages.lookup import chosen_collection
from trawline_api.pages.streaming import pages_of, within_size
from trawline_api.schedules.old_jobs import job_for_since


def export(stores: Stores, request: api.ExportRequest) -> Iterator[api.ExportResponse]:
    if request.since_job_id:
        job = _ended_job(stores, request)
        collection = stores.catalog.collection(job.job.collection)
        documents = _changed_since(stores, job, request.duplicates)
    else:
        collection = chosen_collection(stores, request.collection)
        everything = stores.index.documents.scan(Selection(collection.id))
        documents = (d for d in everything if request.duplicates or not d.duplicate_of)
    for pages in pages_of(stores, collection, documents, request.parts):
        yield from (api.ExportResponse(pages=part) for part in within_size(pages))


def _changed_since(stores: Stores, job: JobRecord, duplicates: bool) -> Iterator[Document]:
    """A page that has become a duplicate is a removal, unless the job never had it."""
    span = range(job.changes_end, changes_end(stores.log, job.collection_id))
    told = told_before(stores, job.collection_id, span.start) if span else set()
    for _, document in changed_documents(stores, job.collection_id, span):
        if (document.url, document.change_revision) in told:
            continue
        is_hidden = bool(document.duplicate_of) and not duplicates
        document.absent |= is_hidden
        if not (is_hidden and document.first_run > job.run):
            yield document


def list_changes(
    stores: Stores, request: api.ListChangesRequest
) -> Iterator[api.ListChangesResponse]:
    if request.chunk_size:
        raise InvalidInput("a chunk size is for the changes of chunks; ask for those with `chunks`")
    collection = chosen_collection(stores, request.collection)
    cursors = deque[str]()

    def documents() -> Iterator[Document]:
        for offset, document in _changes_after(stores, collection, request):
            cursors.append(cursor_at(collection, offset))
            yield document

    made = pages_of(stores, collection, documents(), request.parts)
    for pages in chain.from_iterable(map(within_size, made)):
        response = api.ListChangesResponse()
        for page in pages:
            op = api.Change.DELETE if page.removed else api.Change.PUT
            response.changes.add(
                op=op, id=fingerprint(page.url), cursor=cursors.popleft(), page=page
            )
        yield response


def _changes_after(
    stores: Stores, collection: Collection, request: api.ListChangesRequest
) -> Iterator[tuple[int, Document]]:
    """Each document, with the offset to carry on from: that of the next, or else the end."""
    end = changes_end(stores.log, collection.id)
    span = range(offset_of(collection, request.after, end), end)

    def wanted() -> Iterator[tuple[int, Document]]:
        for offset, document in changed_documents(stores, collection.id, span):
            document.absent |= bool(document.duplicate_of) and not request.duplicates
            if request.after or not document.absent:  # An empty copy has nothing to delete.
                yield offset, document

    for (_, document), (offset, _) in pairwise(chain(wanted(), [(end, Document())])):
        yield offset, document


def _ended_job(stores: Stores, request: api.ExportRequest) -> JobRecord:
    record = job_for_since(stores.catalog, request.since_job_id)
    job = record.job
    if request.collection and request.collection != job.collection:
        raise InvalidInput(f"job {job.id} crawled {job.collection}, not {request.collection}")
    if not job.end_time:
        raise InvalidInput(f"job {job.id} has not ended, so nothing has changed since")
    return record
