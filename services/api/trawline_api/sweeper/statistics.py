"""Counts a collection's words and links in one scan, for search. No document is written."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator

from trawline.crawl.documents import is_searchable
from trawline.crawl.link_targets import unpack_targets
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, LinkCounts, StatisticsVersion
from trawline_api.search import vocabulary_store
from trawline_api.sweeper.vocabulary import vocabulary_of

# Bounds the record, and the memory of counting. The targets with the fewest links are left out.
_MAX_TARGETS = 250_000


def update_statistics(stores: Stores, collection_id: str) -> None:
    """Does nothing unless a document has been written since the last count."""
    catalog, documents = stores.catalog, stores.index.documents
    begun = catalog.statistics_begun.get(collection_id)
    if begun and begun == catalog.statistics_stored.get(collection_id):
        return
    version, links = StatisticsVersion(id=secrets.token_hex(8)), Counter[int]()
    catalog.statistics_begun.put(collection_id, version)
    documents.refresh()
    pages = filter(is_searchable, documents.scan(Selection(collection_id)))
    vocabulary_store.save(stores.state, collection_id, vocabulary_of(_counting_links(pages, links)))
    targets = sorted(links)
    counts = LinkCounts(targets=targets, counts=map(links.__getitem__, targets))
    catalog.link_counts.put(collection_id, counts)
    catalog.statistics_stored.put(collection_id, version)
    if not catalog.collections.get(collection_id):  # It was deleted meanwhile.
        delete_statistics(stores, collection_id)


def _counting_links(documents: Iterable[Document], links: Counter[int]) -> Iterator[Document]:
    for document in documents:
        links.update(unpack_targets(document.link_targets))
        if len(links) > 2 * _MAX_TARGETS:
            kept = dict(links.most_common(_MAX_TARGETS))
            links.clear()
            links.update(kept)
        yield document


def delete_statistics(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
    catalog = stores.catalog
    for table in (catalog.statistics_stored, catalog.link_counts, catalog.statistics_begun):
        table.delete(collection_id)
    vocabulary_store.delete(stores.state, collection_id)
