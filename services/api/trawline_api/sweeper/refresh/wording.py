"""How much of what pages lost and gained is their own, and how much they share with each other.

This finds notices that no fingerprint does: those that name the page, a server or a tip of the day.
"""

import struct
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from heapq import nsmallest
from typing import NamedTuple
from zlib import crc32

# Bounds on memory: the phrases kept for a page, and the pages that shared ones are learnt from.
_PHRASES_KEPT, _PAGES_SAMPLED = 128, 500
_MARGIN = 3
# Any language has phrases that a few pages of a large site share.
_SHARED_BY = 0.1
# In phrases: enough to tell pages apart, and enough to be an article.
_SENTENCE, _PARAGRAPH = 6, 15
_FEWEST_FOR_A_REWRITE = 3
# Sets a wording apart from the fingerprints among a collection's notices.
_MARK = b"phrases:"


class Phrases(NamedTuple):
    """Runs of three words. The sample is the lowest hashes, so equal texts agree on it."""

    total: int = 0
    sample: Sequence[int] = ()

    def not_in(self, shared: Set[int]) -> float:
        """Errs on the high side: a sample can miss a short text inside a long template."""
        found = sum(phrase not in shared for phrase in self.sample)
        if self.total == len(self.sample):
            return found
        return self.total * min(1, (found + _MARGIN) / len(self.sample))


class Wording(NamedTuple):
    lost: Phrases
    gained: Phrases


def phrases_only_in(words: Sequence[str], other: Sequence[str]) -> Phrases:
    phrases = set(_phrases(words)).difference(_phrases(other))
    hashes = (crc32(" ".join(phrase).encode()) for phrase in phrases)
    return Phrases(len(phrases), array("I", nsmallest(_PHRASES_KEPT, hashes)))


def _phrases(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(words, words[1:], words[2:], strict=False)


def nearly_the_same(pages: Mapping[str, Wording], notices: Iterable[bytes]) -> set[str]:
    """The pages that gave up words of their own for those of other pages, or of known notices."""
    packed = b"".join(each.removeprefix(_MARK) for each in notices if each.startswith(_MARK))
    known = {phrase for (phrase,) in struct.iter_unpack(">I", packed)}
    return {
        url
        for url, lost, gained, shared in _own_and_shared(pages, known)
        if lost >= _SENTENCE and gained <= lost / 3 and shared > gained
    }


def as_notice(pages: Sequence[Wording]) -> frozenset[bytes]:
    """What these pages now share, to know it by on another day."""
    phrases = sorted(_shared([page.gained for page in pages[:_PAGES_SAMPLED]]))[: 2 * _PHRASES_KEPT]
    return frozenset([_MARK + struct.pack(f">{len(phrases)}I", *phrases)] if phrases else [])


def rewritten(pages: Mapping[str, Wording]) -> set[str]:
    """The pages with a new text of their own, if most have one. No bad day does that."""
    urls = {
        url
        for url, _, gained, shared in _own_and_shared(pages, set())
        if gained >= _PARAGRAPH and gained > shared
    }
    return urls if len(urls) >= max(_FEWEST_FOR_A_REWRITE, len(pages) / 2) else set()


def _own_and_shared(
    pages: Mapping[str, Wording], known: Set[int]
) -> Iterator[tuple[str, float, float, float]]:
    """For each URL: its own phrases lost, its own gained, and the shared ones gained."""
    sample = [pages[url] for url in sorted(pages)[:: len(pages) // _PAGES_SAMPLED + 1]]
    before, now = _shared([w.lost for w in sample]), _shared([w.gained for w in sample])
    now |= known
    for url, (lost, gained) in pages.items():
        own = gained.not_in(now)
        yield url, lost.not_in(before), own, gained.total - own


def _shared(texts: Sequence[Phrases]) -> set[int]:
    counts = Counter(phrase for text in texts for phrase in text.sample)
    fewest = max(2, len(texts) * _SHARED_BY)
    return {phrase for phrase, count in counts.items() if count >= fewest}
