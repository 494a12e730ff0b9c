"""Word counts of a page or a job."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Literal

import streamlit as st
from markupsafe import Markup

from trawline.v1.api_pb2 import CountWordsResponse, WordCount
from trawline.wording import plural
from trawline_ui import address
from trawline_ui.address import changed, link
from trawline_ui.connection import client
from trawline_ui.markup import empty_state, facts, tag

_PAGE_SIZE = 60
# Counting reads every page, so it is done once for this many words rather than for each 60.
_BATCH = 3000 * _PAGE_SIZE


def word_counts(version: float, job_id: str = "", url: str = "", collection: str = "") -> Markup:
    """The counts are kept until `version` changes."""
    by_letter, start = address.text("sort") == "alpha", address.number("words_from")
    limit = ((start + _PAGE_SIZE) // _BATCH + 1) * _BATCH
    counts = _count(version, job_id, url, collection, "alpha" if by_letter else "count", limit)
    if not counts.words:
        return empty_state("No words", "Words are counted in pages that have been indexed.")
    start = start if start < len(counts.words) else 0
    shown = counts.words[start : start + _PAGE_SIZE]
    other_order = link(
        "Sort by count" if by_letter else "Sort alphabetically",
        changed(sort="" if by_letter else "alpha", words_from=""),
    )
    place = f"showing {start + 1:,} to {start + len(shown):,}"
    summary = facts(
        plural(counts.total, "word"), f"{counts.distinct:,} distinct", place, other_order
    )
    letters = tag("nav.letters", *_letters(counts.words)) if by_letter else ""
    return summary + letters + _list(shown, collection) + _paging(start, counts.distinct)


def _list(words: Sequence[WordCount], collection: str) -> Markup:
    most = max(entry.count for entry in words)
    rows = (
        tag(
            "li",
            link(entry.word, address.to("/", q=entry.word, collection=collection), ".name"),
            tag("span.quiet", f"{entry.count:,}"),
            style=f"--share:{entry.count / most:.1%}",
        )
        for entry in words
    )
    return tag("ol.words", *rows)


def _letters(words: Sequence[WordCount]) -> Iterator[Markup]:
    for letter in ascii_lowercase:
        first = bisect_left(words, letter, key=_initial)
        if first < len(words) and _initial(words[first]) == letter:
            yield link(letter.upper(), changed(words_from=first))


def _initial(entry: WordCount) -> str:
    return unicodedata.normalize("NFD", entry.word)[0]


def _paging(start: int, distinct: int) -> Markup:
    earlier = link("← Previous", changed(words_from=max(0, start - _PAGE_SIZE)), ".button")
    later = link("Next →", changed(words_from=start + _PAGE_SIZE), ".button")
    return tag("nav.paging", earlier if start else "", later * (start + _PAGE_SIZE < distinct))


@st.cache_resource(max_entries=20, ttl=3600, show_spinner="Counting words…")
def _count(
    version: float,
    job_id: str,
    url: str,
    collection: str,
    sort: Literal["count", "alpha"],
    limit: int,
) -> CountWordsResponse:
    collection = collection if url else ""
    return client().words(job_id=job_id, url=url, collection=collection, sort=sort, limit=limit)
