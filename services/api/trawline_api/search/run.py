"""Runs a search: checks the request, finds the pages, and builds the response."""

import re
from dataclasses import replace

from trawline.crawl.documents import content_of
from trawline.errors import InvalidInput
from trawline.search.query import FACETS, MAX_FACET_VALUES, AllOf, Lookup
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import Hit, SearchRequest, SearchResponse
from trawline_api.search import exact
from trawline_api.search.hidden import hidden_collections
from trawline_api.search.matcher import Matcher, is_exact
from trawline_api.search.ranked import Ranked, Result
from trawline_api.search.ranking import Ranking
from trawline_api.search.snippets import snippets_of
from trawline_api.validation import checked_limit

MAX_BUDGET_SECONDS = 300


def search(stores: Stores, request: SearchRequest) -> SearchResponse:
    matcher = Matcher(request)
    lookup = replace(_lookup(stores, request), query=matcher.query)
    cursor, documents = _read_cursor(request.cursor), stores.index.documents
    paged = replace(lookup, offset=cursor[0] + lookup.offset)
    if matcher.must_verify:
        result = exact.scan(documents, lookup, matcher, cursor, request.budget_seconds)
    elif is_exact(request):
        result = exact.from_index(documents, paged)
    else:
        result = Ranking(stores, request, request.query, paged, lambda same: same).result()
    return _response(stores, request, result, matcher)


def _lookup(stores: Stores, request: SearchRequest) -> Lookup:
    """Of every page that the filters allow."""
    if not 0 <= request.offset <= 10_000_000:
        raise InvalidInput("offset must be from 0 to 10,000,000")
    if not 0 <= request.budget_seconds <= MAX_BUDGET_SECONDS:
        raise InvalidInput(f"budget_seconds must be from 0 to {MAX_BUDGET_SECONDS}")
    filters = {name: value.lower() for name in FACETS if (value := getattr(request, name))}
    if request.collection:
        filters["collection"] = stores.catalog.collection(request.collection).id
    hidden = [] if request.collection else hidden_collections(stores)
    limit = checked_limit(request.limit, 10, 10_000)
    return Lookup(AllOf(()), filters, hidden, request.offset, limit, request.facets)


def _read_cursor(cursor: str) -> tuple[int, int]:
    """How many candidates have been passed, and how many of them matched."""
    if not (parts := re.fullmatch(r"(\d{1,8})-(\d{1,8})", cursor or "0-0")):
        raise InvalidInput("the cursor is not one that a search gave")
    return int(parts[1]), int(parts[2])


def _response(
    stores: Stores, request: SearchRequest, result: Result, matcher: Matcher
) -> SearchResponse:
    ids = {h.document.collection_id for h in result.hits} | set(result.facets.get("collection", ()))
    names = {id_: c.name for id_, c in stores.catalog.collections.get_many(ids).items()}
    response = SearchResponse(total=result.total, complete=result.complete, cursor=result.cursor)
    for ranked in result.hits:
        response.hits.append(_hit(ranked, names.get(ranked.document.collection_id, ""), matcher))
    for name in FACETS if request.facets else ():
        facet, counts = response.facets.add(name=name), result.facets.get(name, {})
        for value in sorted(counts, key=lambda value: (-counts[value], value))[:MAX_FACET_VALUES]:
            if shown := names.get(value) if name == "collection" else value:
                facet.values.add(value=shown, count=counts[value])
    return response


def _hit(ranked: Ranked, collection: str, matcher: Matcher) -> Hit:
    document, content = ranked.document, content_of(ranked.document)
    hit = Hit(url=document.url, title=content.title, collection=collection, score=ranked.score)
    hit.language, hit.media_type = document.language, document.media_type
    hit.similar_urls.extend(ranked.similar)
    hit.snippets.extend(snippets_of(content, matcher))
    for start, end in matcher.ranges(content.title):
        hit.title_ranges.add(start=start, end=end)
    return hit
