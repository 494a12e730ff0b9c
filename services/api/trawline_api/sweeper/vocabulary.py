"""Lists the words of a collection, for stemming, correction and completion."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice

from trawline.crawl.documents import word_lists_of
from trawline.v1.pipeline_pb2 import Document
from trawline_api.search.vocabulary import Vocabulary

# The commonest are kept. Any other word is still found as it is spelt.
_MOST_WORDS = 500_000
_MOST_WORDS_HELD = 800_000
_LONGEST_WORD = 64
# Counting a page's words costs twice as much as listing them, so a large collection is sampled.
_PAGES_COUNTED_IN_FULL = 500
_SPARSEST_SAMPLE = 16


def vocabulary_of(documents: Iterable[Document]) -> Vocabulary:
    """The documents have their word lists."""
    # A word that no page of the sample has stays at 0.
    pages: dict[bytes, int] = {}
    languages, characters = Counter[str](), 0
    for number, document in enumerate(documents):
        lists = word_lists_of(document)
        languages[document.language] += 1
        characters += lists.characters
        stands_for = min(1 + number // _PAGES_COUNTED_IN_FULL, _SPARSEST_SAMPLE)
        _count(pages, lists.own.split(), 0 if number % stands_for else stands_for)
        if len(pages) > _MOST_WORDS_HELD:
            _keep_commonest(pages)
    _keep_commonest(pages)
    return Vocabulary.of(_emptying(pages), languages, characters)


def _count(pages: dict[bytes, int], words: list[bytes], weight: int) -> None:
    if weight:
        for word in words:
            pages[word] = pages.get(word, 0) + weight
    else:
        for word in filterfalse(pages.__contains__, words):
            pages[word] = 0


def _keep_commonest(pages: dict[bytes, int]) -> None:
    long = [word for word in pages if len(word) > _LONGEST_WORD < len(word.decode())]
    for word in long:
        del pages[word]
    if len(pages) > _MOST_WORDS:
        words = sorted(pages)  # Ties go by spelling, since a list's order differs between runs.
        words.sort(key=pages.__getitem__, reverse=True)
        for word in islice(words, _MOST_WORDS, None):
            del pages[word]


def _emptying(pages: dict[bytes, int]) -> Iterator[tuple[str, int]]:
    """So that the words are never held twice."""
    while pages:
        word, count = pages.popitem()
        yield word.decode(), count or 1
    pages.clear()  # Frees its table.
