"""Lists the words of a collection, for stemming, correction and completion."""

from collections import Counter
from collections.abc import Iterable, Iterator

from trawline.runtime.batches import batched
from trawline.runtime.processes import map_on_cores
from trawline.search.analysis import own_words
from trawline.storage.compression import decompress
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document
from trawline_api.search.vocabulary import Vocabulary

# The commonest are kept. Any other word is still found as it is spelt.
_MOST_WORDS = 500_000
_LONGEST_WORD = 64
# Counting a page's words costs twice as much as listing them, so a large collection is sampled.
_PAGES_COUNTED_IN_FULL = 500
_SPARSEST_SAMPLE = 16
_PAGES_PER_TURN = 100

# The number of its first page, and each page's compressed content.
_Turn = tuple[int, list[bytes]]


def vocabulary_of(documents: Iterable[Document]) -> Vocabulary:
    words, counts = set[str](), Counter[str]()
    languages, characters = Counter[str](), 0
    turns = _turns(documents, languages)
    for listed, counted, length in map_on_cores(_list_words, turns):
        words.update(listed.split())
        counts.update(counted)
        characters += length
        if len(words) + len(counts) > 3 * _MOST_WORDS:
            words, counts = set(), Counter(_commonest(words, counts))
    return Vocabulary.of(_commonest(words, counts), languages, characters)


def _turns(documents: Iterable[Document], languages: Counter[str]) -> Iterator[_Turn]:
    for number, batch in enumerate(batched(documents, _PAGES_PER_TURN)):
        languages.update(document.language for document in batch)
        yield number * _PAGES_PER_TURN, [document.content for document in batch]


def _list_words(turn: _Turn) -> tuple[str, dict[str, int], int]:
    """The words of the pages outside the sample, the sample's counts, and the length of all."""
    first, contents = turn
    stands_for = min(1 + first // _PAGES_COUNTED_IN_FULL, _SPARSEST_SAMPLE)
    words, counts, characters = set[str](), Counter[str](), 0
    for number, content in enumerate(contents, first):
        own = own_words(Content.FromString(decompress(content)))
        characters += len(own)
        if number % stands_for:
            words.update(own.split())
        else:
            counts.update(set(own.split()))
    return " ".join(words), {word: n * stands_for for word, n in counts.items()}, characters


def _commonest(uncounted: set[str], counts: Counter[str]) -> dict[str, int]:
    pages = dict.fromkeys(uncounted, 1) | counts
    kept = [word for word in pages if len(word) <= _LONGEST_WORD]
    if len(kept) > _MOST_WORDS:  # Ties go by spelling, since a set's order differs between runs.
        kept = sorted(sorted(kept), key=pages.__getitem__, reverse=True)[:_MOST_WORDS]
    return pages if len(kept) == len(pages) else {word: pages[word] for word in kept}
