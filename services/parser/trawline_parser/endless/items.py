"""A page's items: what its links add to its own URL. For a filter, that is the same everywhere."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple
from zlib import crc32

from trawline.crawl.urls import origin_of
from trawline_parser.endless import dates
from trawline_parser.endless.addresses import (
    Words,
    added_by,
    longer_forms,
    name_of,
    shape_of,
    words_of,
)

# A place in the URL's words, from its start to its stop, and the checksum of the words there.
Run = tuple[int, int, int]

_MAX_WORDS, _MAX_FILTER_WORDS = 30, 6


class Choices(NamedTuple):
    """Of a page that may be a choice of filters. Readers work it out, and the document keeps it."""

    # The checksums of its items.
    items: Sequence[int]
    # Each run of its own words that could be one filter.
    runs: Sequence[Run]


def choices_of(url: str, links: Sequence[str]) -> Choices | None:
    if "&" not in url and not any(longer_forms(url, links)):
        return None
    items = checksums_on_host(url, items_of(url, links_on_host(url, links)))
    words, root = filter_words(url), f"{origin_of(url)}/"
    runs = (_last_runs(root, words[: n + 1], "?" in url) for n in range(len(words)))
    return Choices(sorted(items), list(chain.from_iterable(runs)))


def filter_words(url: str) -> Words:
    return words_of(url)[-_MAX_WORDS:]


@lru_cache(maxsize=256)
def _last_runs(root: str, words: Words, has_query: bool) -> list[Run]:
    """Those that end with the last word. The pages of a folder share most of these."""
    starts = range(max(0, len(words) - _MAX_FILTER_WORDS), len(words))
    # Bare numbers in a path are dates and ids.
    kept = [start for start in starts if has_query or not "".join(words[start:]).isdigit()]
    checksums = checksums_on_host(root, [name_of(words[start:]) for start in kept])
    return list(zip(kept, repeat(len(words)), checksums))


def links_on_host(url: str, links: Sequence[str]) -> list[str]:
    start = f"{origin_of(url)}/"
    return [link for link in links if link.startswith(start) and link != url]


def items_of(url: str, links: Sequence[str]) -> set[str]:
    """Steps to other numbers and dates are left out."""
    own, shape, is_dated = words_of(url), shape_of(url), dates.is_dated(url, links)
    return {
        added_by(link, own)
        for link in links
        if (other := shape_of(link)) != shape
        if "0" not in other  # It has no number.
        or not (dates.has_numeric_date(link) or (is_dated and dates.has_year(link)))
    } - {""}


def checksums_on_host(url: str, texts: Iterable[str]) -> list[int]:
    """They differ between hosts, so that each has a memory of its own."""
    seed = crc32(origin_of(url).encode())
    return [crc32(text.encode(), seed) for text in texts]
