"""Runs a search against the index."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from trawline.crawl.documents import content_of, facet_values
from trawline.errors import InvalidInput
from trawline.search.query import FACETS, MAX_FACET_VALUES, Lookup
from trawline.storage.ports.index import Documents
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import Hit, SearchRequest, SearchResponse
from trawline.v1.pipeline_pb2 import Document
from trawline_api.search.hidden import hidden_collections
from trawline_api.search.matcher import Matcher
from trawline_api.search.snippets import snippets_of
from trawline_api.validation import checked_limit

MAX_BUDGET_SECONDS = 300
_FINDING_SECONDS = 5.0
_COUNTING_SECONDS = 0.25
_CHUNK_SIZES = (100, 1000)


@dataclass(slots=True)
class _Result:
    total: int
    hits: list[tuple[float, Document]] = field(default_factory=list)
    facets: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    complete: bool = True
    cursor: str = ""


def search(stores: Stores, request: SearchRequest) -> SearchResponse:
    matcher = Matcher(request)
    lookup = _lookup(stores, request, matcher)
    position, matched = _read_cursor(request.cursor)
    documents = stores.index.documents
    if matcher.must_verify:
        result = _scan(documents, lookup, matcher, position, matched, request.budget_seconds)
    else:
        lookup = replace(lookup, offset=position + lookup.offset)
        total, hits, facets = documents.search(lookup)
        end = lookup.offset + lookup.limit
        result = _Result(total, hits, facets, cursor=f"{end}-{end}" if end < total else "")
    ids = {d.collection_id for _, d in result.hits} | set(result.facets.get("collection", ()))
    names = {id_: c.name for id_, c in stores.catalog.collections.get_many(ids).items()}
    response = SearchResponse(total=result.total, complete=result.complete, cursor=result.cursor)
    for score, document in result.hits:
        response.hits.append(_hit(score, document, names.get(document.collection_id, ""), matcher))
    for name in FACETS if request.facets else ():
        facet, counts = response.facets.add(name=name), result.facets.get(name, {})
        for value in sorted(counts, key=lambda value: (-counts[value], value))[:MAX_FACET_VALUES]:
            if shown := names.get(value) if name == "collection" else value:
                facet.values.add(value=shown, count=counts[value])
    return response


def _lookup(stores: Stores, request: SearchRequest, matcher: Matcher) -> Lookup:
    if not 0 <= request.offset <= 10_000_000:
        raise InvalidInput("offset must be from 0 to 10,000,000")
    if not 0 <= request.budget_seconds <= MAX_BUDGET_SECONDS:
        raise InvalidInput(f"budget_seconds must be from 0 to {MAX_BUDGET_SECONDS}")
    filters = {name: value.lower() for name in FACETS if (value := getattr(request, name))}
    if request.collection:
        filters["collection"] = stores.catalog.collection(request.collection).id
    hidden = [] if request.collection else hidden_collections(stores)
    limit = checked_limit(request.limit, 10, 10_000)
    return Lookup(matcher.query, filters, hidden, request.offset, limit, request.facets)


def _read_cursor(cursor: str) -> tuple[int, int]:
    """How many candidates have been passed, and how many of them matched."""
    if not (parts := re.fullmatch(r"(\d{1,8})-(\d{1,8})", cursor or "0-0")):
        raise InvalidInput("the cursor is not one that a search gave")
    return int(parts[1]), int(parts[2])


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


def _scan(
    documents: Documents,
    lookup: Lookup,
    matcher: Matcher,
    position: int,
    matched: int,
    budget: float,
) -> _Result:
    started, first_wanted = time.monotonic(), matched + lookup.offset
    facets: dict[str, Counter[str]] = {name: Counter() for name in FACETS}
    result = _Result(matched, facets=facets)
    for score, document, is_last in _candidates(documents, lookup, position):
        position += 1
        full = len(result.hits) == lookup.limit
        if matcher.matches(content_of(document)):
            result.total += 1
            if not full and result.total > first_wanted:
                result.hits.append((score, document))
            for name, value in facet_values(document).items() if lookup.facets else ():
                facets[name][value] += 1
        if not full:
            result.cursor = f"{position}-{result.total}"
        allowed = budget or (_COUNTING_SECONDS if full else _FINDING_SECONDS)
        if time.monotonic() - started > allowed and not is_last:
            result.complete = False
            return result
    if result.total <= first_wanted + lookup.limit:
        result.cursor = ""
    return result


def _hit(score: float, document: Document, collection: str, matcher: Matcher) -> Hit:
    content = content_of(document)
    hit = Hit(url=document.url, title=content.title, collection=collection, score=score)
    hit.language, hit.media_type = document.language, document.media_type
    hit.snippets.extend(snippets_of(content, matcher))
    for start, end in matcher.ranges(content.title):
        hit.title_ranges.add(start=start, end=end)
    return hit
