"""Counts a collection's words and links in one scan, for search. No document is written."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

from trawline.crawl.conclusions import Conclusion, concluding, delete_versions
from trawline.crawl.documents import content_of, is_searchable, pack_word_lists
from trawline.crawl.link_targets import counted_targets
from trawline.runtime.batches import batched
from trawline.storage.catalog import Catalog
from trawline.storage.ports.index import Documents, Selection
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, LinkCounts
from trawline_api.search import vocabulary_store
from trawline_api.sweeper.commonest import keep_commonest
from trawline_api.sweeper.vocabulary import vocabulary_of

# Bounds the record, and the memory of counting. The targets with the fewest links are left out.
_MOST_TARGETS, _TARGETS_KEPT = 345_000, 250_000
_BATCH = 100


def update_statistics(stores: Stores, collection_id: str) -> None:
    """Counts only what may have changed since the last count."""
    with concluding(stores.catalog, collection_id, Conclusion.WORDS, Conclusion.LINKS) as stale:
        if stale:
            _count(stores, collection_id, with_words=Conclusion.WORDS in stale)
    if not stores.catalog.collections.get(collection_id):  # It was deleted meanwhile.
        delete_statistics(stores, collection_id)


def _count(stores: Stores, collection_id: str, with_words: bool) -> None:
    documents = stores.index.documents
    documents.refresh_scans()
    selection = Selection(collection_id, with_content=False, with_word_lists=with_words)
    searchable = filter(is_searchable, documents.scan(selection))
    pages = _counting_links(stores.catalog, collection_id, searchable)
    if with_words:
        vocabulary = vocabulary_of(_with_word_lists(documents, pages))
        vocabulary_store.save(stores.state, collection_id, vocabulary)
    else:
        deque(pages, maxlen=0)


def _with_word_lists(documents: Documents, pages: Iterable[Document]) -> Iterator[Document]:
    """A page that was stored without them has them made from its content."""
    for batch in batched(pages, _BATCH):
        if lacking := [page for page in batch if not page.word_lists]:
            stored = documents.get([(page.collection_id, page.url) for page in lacking])
            for page, whole in zip(lacking, stored, strict=True):
                page.word_lists = pack_word_lists(content_of(whole or page))
        yield from batch


def _counting_links(
    catalog: Catalog, collection_id: str, documents: Iterable[Document]
) -> Iterator[Document]:
    """Stores the counts after the last document, so that they are gone when words are sorted."""
    links = Counter[int]()
    for document in documents:
        links.update(counted_targets(document.link_targets))
        if len(links) > _MOST_TARGETS:
            keep_commonest(links, _TARGETS_KEPT)
        yield document
    targets = sorted(links)
    counts = LinkCounts(targets=targets, counts=map(links.__getitem__, targets))
    catalog.link_counts.put(collection_id, counts)


def delete_statistics(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
    delete_versions(stores.catalog, collection_id)
    stores.catalog.link_counts.delete(collection_id)
    vocabulary_store.delete(stores.state, collection_id)
