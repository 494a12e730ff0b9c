"""Reads what pages are made from: their documents' stored pages and aliases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from trawline.crawl.documents import stored_pages
from trawline.page.media_types import HTML, reader_of
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import PageParts
from trawline.v1.pipeline_pb2 import Collection, Document, Fetched

# Pages lie in the log in the order of the crawl, so the larger a batch, the fewer seeks a page.
_FIRST_BATCH, _SMALLEST_BATCH, _LARGEST_BATCH = 200, 25, 1000
_BATCH_BYTES = 8 << 20
# A folder of files may follow a run of small pages.
_PAGES_FOR_A_FILE = 10


class PageSource(NamedTuple):
    """All that making a page takes, so that another process can do it."""

    document: Document
    collection: str
    stored: Fetched | None
    parts: PageParts
    aliases: list[str]


def load_ahead(
    load: Callable[[list[Document]], list[PageSource]], documents: Iterable[Document]
) -> Iterator[PageSource]:
    """A thread loads each batch while the one before is used. `documents` stays on this one."""
    rest = iter(documents)
    sources = load(batch) if (batch := _take(rest, _FIRST_BATCH)) else []
    with ThreadPoolExecutor(1) as thread:
        while sources and (batch := _take(rest, _batch_size_after(sources))):
            loading = thread.submit(load, batch)
            yield from sources
            sources = loading.result()
    yield from sources


def _take(documents: Iterator[Document], room: int) -> list[Document]:
    batch = []
    for document in documents:
        batch.append(document)
        room -= 1 if document.absent or document.media_type == HTML else _PAGES_FOR_A_FILE
        if room <= 0:
            break
    return batch


def _batch_size_after(sources: list[PageSource]) -> int:
    size = sum(len(s.document.content) + len(s.stored.body if s.stored else b"") for s in sources)
    return max(_SMALLEST_BATCH, min(_LARGEST_BATCH, len(sources) * _BATCH_BYTES // (size + 1)))


def load_sources(
    stores: Stores, collection: Collection, documents: Sequence[Document], parts: PageParts
) -> list[PageSource]:
    aliases = defaultdict(list)
    urls = [document.url for document in documents]
    for alias in stores.index.documents.scan(Selection(collection.id, False, duplicates_of=urls)):
        aliases[alias.duplicate_of].append(alias.url)
    wanted = [d for d in documents if not d.absent and _needs_body(d, parts)]
    loaded = {d.url: (d, stored) for d, stored in _with_stored_pages(stores, wanted)}
    pairs = (loaded.get(document.url, (document, None)) for document in documents)
    return [PageSource(d, collection.name, stored, parts, aliases[d.url]) for d, stored in pairs]


def _needs_body(document: Document, parts: PageParts) -> bool:
    """A page with no tree, such as a PDF, gets its Markdown from the document."""
    if parts.raw or parts.links:
        return True
    kind = document.media_type
    return (parts.markdown or parts.chunks) and bool(kind) and hasattr(reader_of(kind), "parse")


def _with_stored_pages(
    stores: Stores, documents: Sequence[Document]
) -> Iterator[tuple[Document, Fetched | None]]:
    """A body that has gone was replaced after its document was read, so that is read again."""
    for document, stored in zip(documents, stored_pages(stores.log, documents), strict=True):
        key = (document.collection_id, document.url)
        [newer] = [None] if stored else stores.index.documents.get([key])
        if newer and not newer.absent and newer.position != document.position:
            yield from _with_stored_pages(stores, [newer])
        else:
            yield document, stored
