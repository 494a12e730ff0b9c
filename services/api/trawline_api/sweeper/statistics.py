"""Counts a collection's words and links in one scan, for search. No document is written."""

import secrets
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from trawline.crawl.documents import is_searchable
from trawline.crawl.link_targets import unpack_targets
from trawline.crawl.writes import words_key
from trawline.storage.catalog import Catalog
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, LinkCounts, StatisticsVersion
from trawline_api.search import vocabulary_store
from trawline_api.sweeper.vocabulary import vocabulary_of

# Bounds the record, and the memory of counting. The targets with the fewest links are left out.
_MAX_TARGETS = 250_000


def update_statistics(stores: Stores, collection_id: str) -> None:
    """Counts links if a document has been written since, and words if a page's have changed."""
    catalog, documents, words = stores.catalog, stores.index.documents, words_key(collection_id)
    if not (stale := [key for key in (words, collection_id) if not _is_current(catalog, key)]):
        return
    version = StatisticsVersion(id=secrets.token_hex(8))
    for key in stale:
        catalog.statistics_begun.put(key, version)
    documents.refresh_scans()
    selection = Selection(collection_id, with_content=False, with_word_lists=words in stale)
    pages = _counting_links(
        catalog, collection_id, filter(is_searchable, documents.scan(selection))
    )
    if words in stale:
        vocabulary_store.save(stores.state, collection_id, vocabulary_of(pages))
    else:
        deque(pages, maxlen=0)
    for key in stale:
        catalog.statistics_stored.put(key, version)
    if not catalog.collections.get(collection_id):  # It was deleted meanwhile.
        delete_statistics(stores, collection_id)


def _is_current(catalog: Catalog, key: str) -> bool:
    begun = catalog.statistics_begun.get(key)
    return begun is not None and begun == catalog.statistics_stored.get(key)


def _counting_links(
    catalog: Catalog, collection_id: str, documents: Iterable[Document]
) -> Iterator[Document]:
    """Stores the counts after the last document, so that they are gone when words are sorted."""
    links = Counter[int]()
    for document in documents:
        links.update(unpack_targets(document.link_targets))
        if len(links) > 2 * _MAX_TARGETS:
            for target in sorted(links, key=links.__getitem__, reverse=True)[_MAX_TARGETS:]:
                links.pop(target)
        yield document
    targets = sorted(links)
    counts = LinkCounts(targets=targets, counts=map(links.__getitem__, targets))
    catalog.link_counts.put(collection_id, counts)


def delete_statistics(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
    catalog = stores.catalog
    for table in (catalog.statistics_stored, catalog.link_counts, catalog.statistics_begun):
        table.delete(collection_id, words_key(collection_id))
    vocabulary_store.delete(stores.state, collection_id)
