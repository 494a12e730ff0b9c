"""Makes pages from a stream of documents, holding only a few at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TypeVar

from google.protobuf.message import Message

from trawline.errors import NotFound
from trawline.page.chunks.page_chunks import checked_size
from trawline.runtime.batches import batched
from trawline.runtime.processes import map_on_cores
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.pipeline_pb2 import Collection, Document
from trawline_api.pages.loading import load_ahead, load_sources
from trawline_api.pages.parts import make_pages

M = TypeVar("M", bound=Message)

_PAGES_PER_TURN = 25
# gRPC clients accept 4 MiB by default.
_RESPONSE_BYTES = 2 << 20


def pages_of(
    stores: Stores, collection: Collection, documents: Iterable[Document], parts: api.PageParts
) -> Iterator[list[api.Page]]:
    """One for each document, in order. A collection that is deleted meanwhile is an error."""
    checked_size(parts.chunk_size)
    sources = load_ahead(partial(load_sources, stores, collection, parts=parts), documents)
    turns = batched(sources, _PAGES_PER_TURN)
    # These parse each page, which is worth the other cores.
    is_slow = parts.markdown or parts.chunks or parts.links
    made = map_on_cores(make_pages, turns) if is_slow else map(make_pages, turns)
    for pages in made:
        _check_exists(stores, collection)
        yield pages
    _check_exists(stores, collection)


def _check_exists(stores: Stores, collection: Collection) -> None:
    if stores.catalog.collections.missing([collection.id]):
        raise just_deleted(collection)


def just_deleted(collection: Collection) -> NotFound:
    return NotFound(f"the collection {collection.name} was deleted while it was being read")


def within_size(messages: Iterable[M]) -> Iterator[list[M]]:
    """In lists that each fit a response."""
    part, size = list[M](), 0
    for message in messages:
        size += message.ByteSize()
        if part and size > _RESPONSE_BYTES:
            yield part
            part, size = [], message.ByteSize()
        part.append(message)
    if part:
        yield part
