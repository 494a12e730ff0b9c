"""A page's items: what its links add to its own URL. For a filter, that is the same everywhere."""

from collections.abc import Iterable, Sequence
from zlib import crc32

from trawline.crawl.urls import origin_of
from trawline_parser.endless import dates
from trawline_parser.endless.addresses import added_by, longer_forms, shape_of, words_of


def filter_items(url: str, links: Sequence[str]) -> list[int] | None:
    """The checksums of its items. None if the page cannot be a choice of filters."""
    if "&" not in url and not any(longer_forms(url, links)):
        return None
    return sorted(checksums_on_host(url, items_of(url, links_on_host(url, links))))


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
