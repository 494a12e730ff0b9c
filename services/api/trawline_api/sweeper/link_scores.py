"""Counts the links to a collection's pages, into one small record. No document is written."""

import secrets
from collections import Counter

from trawline.crawl.link_targets import unpack_targets
from trawline.storage.ports.index import Documents, Selection
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import LinkCounts, LinkCountsVersion

# Bounds the record, and the memory of counting. The targets with the fewest links are left out.
_MAX_TARGETS = 250_000


def score_links(stores: Stores, collection_id: str) -> None:
    """Does nothing unless a document has been written since the last count."""
    catalog = stores.catalog
    begun = catalog.link_counts_begun.get(collection_id)
    if begun and begun == catalog.link_counts_stored.get(collection_id):
        return
    version = LinkCountsVersion(id=secrets.token_hex(8))
    catalog.link_counts_begun.put(collection_id, version)
    stores.index.documents.refresh()
    catalog.link_counts.put(collection_id, _count(stores.index.documents, collection_id))
    catalog.link_counts_stored.put(collection_id, version)
    if not catalog.collections.get(collection_id):  # It was deleted meanwhile.
        delete_link_scores(stores, collection_id)


def _count(documents: Documents, collection_id: str) -> LinkCounts:
    counts = Counter[int]()
    for document in documents.scan(Selection(collection_id, with_content=False)):
        if document.link_targets and not document.duplicate_of:
            counts.update(unpack_targets(document.link_targets))
        if len(counts) > 2 * _MAX_TARGETS:
            counts = Counter(dict(counts.most_common(_MAX_TARGETS)))
    targets = sorted(counts)
    return LinkCounts(targets=targets, counts=map(counts.__getitem__, targets))


def delete_link_scores(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
    catalog = stores.catalog
    for table in (catalog.link_counts_stored, catalog.link_counts, catalog.link_counts_begun):
        table.delete(collection_id)
