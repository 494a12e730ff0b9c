"""Streams a collection's pages."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

from trawline.errors import InvalidInput
from trawline.runtime.batches import batched
from trawline.runtime.processes import map_on_cores
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.pipeline_pb2 import Collection, Document
from trawline_api.pages.parts import load_sources, make_pages

_BATCH = 200
_PAGES_PER_TURN = 25
# gRPC clients accept 4 MiB by default.
_RESPONSE_BYTES = 2 << 20


def export(stores: Stores, request: api.ExportRequest) -> Iterator[api.ExportResponse]:
    collection, selection = _selection(stores, request)
    wanted = stores.index.documents.scan(selection)
    if not request.duplicates:
        wanted = _without_duplicates(stores, wanted, None)
    loaded = (load_sources(stores, collection, b, request.parts) for b in batched(wanted, _BATCH))
    turns = batched(chain.from_iterable(loaded), _PAGES_PER_TURN)
    # Markdown takes milliseconds a page, which is worth the other cores.
    on_cores = request.parts.markdown
    for pages in (
        map_on_cores(make_pages, turns, first_here=4) if on_cores else map(make_pages, turns)
    ):
        response, size = api.ExportResponse(), 0
        for page in pages:
            size += page.ByteSize()
            if response.pages and size > _RESPONSE_BYTES:
                yield response
                response, size = api.ExportResponse(), page.ByteSize()
            response.pages.append(page)
        yield response


def _without_duplicates(
    stores: Stores, documents: Iterator[Document], since: float | None
) -> Iterator[Document]:
    """To whoever follows changes, a page that has become a duplicate is a removal."""

    @cache
    def is_later(job_id: str, since: float) -> bool:
        record = stores.catalog.find_job(job_id)
        return record is not None and record.job.start_time >= since

    for document in documents:
        if not document.duplicate_of:
            yield document
        elif since is not None and not is_later(document.added_by_job, since):
            document.absent = True
            yield document


def _selection(stores: Stores, request: api.ExportRequest) -> tuple[Collection, Selection]:
    catalog, name = stores.catalog, request.collection
    if request.since_job_id:
        job = catalog.job(request.since_job_id).job
        if name and name != job.collection:
            raise InvalidInput(f"job {job.id} crawled {job.collection}, not {name}")
        if not job.end_time:
            raise InvalidInput(f"job {job.id} has not ended, so nothing has changed since")
        collection = catalog.collection(job.collection)
        return collection, Selection(collection.id, with_absent=True)
    if not name:
        names = sorted(collection.name for collection in catalog.collections.all().values())
        if not names:
            raise InvalidInput("there is nothing to export yet; start with `trawline crawl URL`")
        if len(names) > 1:
            raise InvalidInput(f"choose what to export with --collection: {', '.join(names[:20])}")
        [name] = names
    collection = catalog.collection(name)
    return collection, Selection(collection.id)


def list_changes(
    stores: Stores, request: api.ListChangesRequest
) -> Iterator[api.ListChangesResponse]:
    raise NotImplementedError
