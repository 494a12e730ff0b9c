"""Lists the words of a collection, for stemming, correction and completion."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from trawline.crawl.documents import unpack_word_lists
from trawline.runtime.batches import batched
from trawline.runtime.processes import map_on_cores
from trawline.v1.pipeline_pb2 import Document
from trawline_api.search.vocabulary import Vocabulary
from trawline_api.sweeper.commonest import keep_commonest

# The commonest are kept. Any other word is still found as it is spelt.
_MOST_WORDS = 500_000
# While counting. A dict with a few more is twice as large.
_MOST_WORDS_HELD = 690_000
_LONGEST_WORD = 64
# Counting a page's words costs twice as much as listing them, so a large collection is sampled:
# all of the first turn's pages, every second one of the next, and so on.
_PAGES_PER_TURN = 500
_SPARSEST_SAMPLE = 16

# The number of its first page, and each page's packed word lists.
_Turn = tuple[int, list[bytes]]


def vocabulary_of(documents: Iterable[Document]) -> Vocabulary:
    """The documents have their word lists."""
    # A word that no page of the sample has stays at 0.
    pages: dict[bytes, int] = {}
    languages, characters = Counter[str](), 0
    for listed, counted, length in map_on_cores(_count_words, _turns(documents, languages)):
        characters += length
        for word in filterfalse(pages.__contains__, listed.split()):
            pages[word] = 0
        for word, count in counted.items():
            pages[word] = pages.get(word, 0) + count
        if len(pages) > _MOST_WORDS_HELD:
            _trim(pages)
    _trim(pages)
    return Vocabulary.of(_emptying(pages), languages, characters)


def _turns(documents: Iterable[Document], languages: Counter[str]) -> Iterator[_Turn]:
    for number, batch in enumerate(batched(documents, _PAGES_PER_TURN)):
        languages.update(document.language for document in batch)
        yield number * _PAGES_PER_TURN, [document.word_lists for document in batch]


def _count_words(turn: _Turn) -> tuple[bytes, dict[bytes, int], int]:
    """The words that only pages outside the sample have, the sample's counts, and the length."""
    first, packed = turn
    stands_for = min(1 + first // _PAGES_PER_TURN, _SPARSEST_SAMPLE)
    words, counts, characters = set[bytes](), Counter[bytes](), 0
    for number, lists in enumerate(map(unpack_word_lists, packed), first):
        characters += lists.characters
        (words if number % stands_for else counts).update(lists.own.split())
    counted = {word: count * stands_for for word, count in counts.items()}
    return b" ".join(words.difference(counted)), counted, characters


def _trim(pages: dict[bytes, int]) -> None:
    long = [word for word in pages if len(word) > _LONGEST_WORD < len(word.decode())]
    for word in long:
        del pages[word]
    keep_commonest(pages, _MOST_WORDS)


def _emptying(pages: dict[bytes, int]) -> Iterator[tuple[str, int]]:
    """So that the words are never held twice."""
    while pages:
        word, count = pages.popitem()
        yield word.decode(), count or 1
    pages.clear()  # Frees its table.
