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
    words, languages, characters = Counter[str](), Counter[str](), 0
    for document in documents:
        terms = own_words(content_of(document))
        words.update(set(terms.split()))
        languages[document.language] += 1
        characters += len(terms)
        if len(words) > 2 * _MOST_WORDS:
            words = _commonest(words)
    return Vocabulary.of(_commonest(words), languages, characters)


def _commonest(words: Counter[str]) -> Counter[str]:
    """In an order that does not depend on how sets are hashed."""
    kept = sorted(word for word in words if len(word) <= _LONGEST_WORD)
    if len(kept) > _MOST_WORDS:
        kept = sorted(kept, key=words.__getitem__, reverse=True)[:_MOST_WORDS]
    return Counter({word: words[word] for word in kept})
