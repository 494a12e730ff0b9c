"""Joins one query's answers from several collections."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from trawline.search.query import MAX_FACET_VALUES
from trawline.v1.api_pb2 import SearchResponse


def merged(parts: Sequence[SearchResponse], start: int, end: int) -> SearchResponse:
    """With the hits from `start` to `end` of the joint ranking, and no cursor."""
    parts = _of_one_query(parts)
    hits = heapq.merge(*(part.hits for part in parts), key=lambda hit: -hit.score)
    response = SearchResponse(
        total=sum(part.total for part in parts),
        hits=islice(hits, start, end),
        complete=all(part.complete for part in parts),
        corrected_query=parts[0].corrected_query,
    )
    for name, counts in _facet_counts(parts).items():
        facet = response.facets.add(name=name)
        for value in sorted(counts, key=lambda value: (-counts[value], value))[:MAX_FACET_VALUES]:
            facet.values.add(value=value, count=counts[value])
    return response


def _of_one_query(parts: Sequence[SearchResponse]) -> list[SearchResponse]:
    """Each collection corrects by its own words. The query as typed wins, if any has it."""
    best = max(parts, key=lambda part: (part.total > 0, not part.corrected_query, part.total))
    return [part for part in parts if part.corrected_query == best.corrected_query]


def _facet_counts(parts: Sequence[SearchResponse]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for part in parts:
        for facet in part.facets:
            counts[facet.name].update({value.value: value.count for value in facet.values})
    return counts
