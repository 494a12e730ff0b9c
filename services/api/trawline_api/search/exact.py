"""Exact search: the index's answer as it is, or checked against each page's text."""

import time
from collections.abc import Iterator
from dataclasses import replace

from trawline.crawl.documents import content_of, facet_values
from trawline.search.query import Lookup
from trawline.storage.ports.index import Documents
from trawline.v1.pipeline_pb2 import Document
from trawline_api.search.matcher import Matcher
from trawline_api.search.ranked import Ranked, Result, count_facets, cursor_after

_FINDING_SECONDS = 5.0
_COUNTING_SECONDS = 0.25
_CHUNK_SIZES = (100, 1000)


def from_index(documents: Documents, lookup: Lookup) -> Result:
    total, hits, facets = documents.search(lookup)
    cursor = cursor_after(lookup.offset + lookup.limit, total)
    return Result(total, [Ranked(*hit) for hit in hits], facets, cursor=cursor)


def scan(
    documents: Documents,
    lookup: Lookup,
    matcher: Matcher,
    cursor: tuple[int, int],
    budget: float,
    most_pages: int | None = None,
) -> Result:
    """`cursor` is how many candidates have been passed, and how many of them matched."""
    start, matched = cursor
    started, first_wanted = time.monotonic(), matched + lookup.offset
    facets = count_facets([])
    result = Result(matched, facets=facets)
    for checked, (score, document, is_last) in enumerate(_candidates(documents, lookup, start), 1):
        full = len(result.hits) == lookup.limit
        if matcher.matches(content_of(document)):
            result.total += 1
            if not full and result.total > first_wanted:
                result.hits.append(Ranked(score, document))
            for name, value in facet_values(document).items() if lookup.facets else ():
                facets[name][value] += 1
        if not full:
            result.cursor = f"{start + checked}-{result.total}"
        allowed = budget or (_COUNTING_SECONDS if full else _FINDING_SECONDS)
        if (time.monotonic() - started > allowed or checked == most_pages) and not is_last:
            result.complete = False
            return result
    if result.total <= first_wanted + lookup.limit:
        result.cursor = ""
    return result


def _candidates(
    documents: Documents, lookup: Lookup, start: int
) -> Iterator[tuple[float, Document, bool]]:
    """Each with whether it is the last."""
    size = _CHUNK_SIZES[0]
    while True:
        total, hits, _ = documents.search(replace(lookup, offset=start, limit=size, facets=False))
        for number, (score, document) in enumerate(hits, start + 1):
            yield score, document, number >= total
        start, size = start + size, min(2 * size, _CHUNK_SIZES[1])
        if start >= total:
            return
