"""Lists the words of a collection, for stemming, correction and completion."""

from collections import Counter
from collections.abc import Iterable

from trawline.crawl.changes import changes_partition
from trawline.crawl.documents import content_of, is_searchable
from trawline.search.analysis import own_words
from trawline.storage.ports.index import Selection
from trawline.storage.ports.log import Log, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document
from trawline_api.search import vocabulary_store
from trawline_api.search.vocabulary import Vocabulary

# The commonest are kept. Any other word is still found as it is spelt.
_MOST_WORDS = 500_000
_LONGEST_WORD = 64
# Counting a page's words costs twice as much as listing them, so a large collection is sampled.
_PAGES_COUNTED_IN_FULL = 500
_SPARSEST_SAMPLE = 16


def update_vocabulary(stores: Stores, collection_id: str) -> None:
    """Expects a refreshed index."""
    state, log = stores.state, stores.log
    offsets = log.bounds(Topic.CHANGES)[changes_partition(log, collection_id)]
    stamp = vocabulary_store.stamp_of(state, collection_id)
    if stamp and not _has_changed(log, collection_id, stamp.changes_end, offsets):
        vocabulary_store.save_stamp(state, collection_id, stamp._replace(changes_end=offsets.stop))
    else:
        documents = stores.index.documents.scan(Selection(collection_id))
        vocabulary = vocabulary_of(filter(is_searchable, documents))
        vocabulary_store.save(state, collection_id, vocabulary, offsets.stop)
    if not stores.catalog.collections.get(collection_id):  # It was deleted meanwhile.
        delete_vocabulary(stores, collection_id)


def delete_vocabulary(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
    vocabulary_store.delete(stores.state, collection_id)


def _has_changed(log: Log, collection_id: str, since: int, offsets: range) -> bool:
    if since == offsets.stop or since not in offsets:
        return since != offsets.stop
    partition, later = changes_partition(log, collection_id), range(since, offsets.stop)
    return any(log.scan(Topic.CHANGES, partition, later, collection_id.encode()))


def vocabulary_of(documents: Iterable[Document]) -> Vocabulary:
    words, counts = set[str](), Counter[str]()
    languages, characters = Counter[str](), 0
    for number, document in enumerate(documents):
        own = own_words(content_of(document))
        stands_for = min(1 + number // _PAGES_COUNTED_IN_FULL, _SPARSEST_SAMPLE)
        if number % stands_for:
            words.update(own.split())
        else:
            distinct = set(own.split())
            counts.update(distinct if stands_for == 1 else dict.fromkeys(distinct, stands_for))
        languages[document.language] += 1
        characters += len(own)
        if len(words) + len(counts) > 3 * _MOST_WORDS:
            words, counts = set(), Counter(_commonest(words, counts))
    return Vocabulary.of(_commonest(words, counts), languages, characters)


def _commonest(uncounted: set[str], counts: Counter[str]) -> dict[str, int]:
    pages = dict.fromkeys(uncounted, 1) | counts
    kept = [word for word in pages if len(word) <= _LONGEST_WORD]
    if len(kept) > _MOST_WORDS:  # Ties go by spelling, since a set's order differs between runs.
        kept = sorted(sorted(kept), key=pages.__getitem__, reverse=True)[:_MOST_WORDS]
    return pages if len(kept) == len(pages) else {word: pages[word] for word in kept}
