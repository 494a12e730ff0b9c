"""Runs a search: checks the request, finds the pages, and builds the response."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from trawline.errors import InvalidInput
from trawline.search.analysis import terms_of
from trawline.search.query import FACETS, MAX_FACET_VALUES, AllOf, Lookup
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SearchRequest, SearchResponse
from trawline.v1.pipeline_pb2 import Document
from trawline_api.search import exact
from trawline_api.search.default_query import DefaultQuery
from trawline_api.search.hidden import hidden_collections
from trawline_api.search.hits import hit_of
from trawline_api.search.marks import Finder, Text, joined
from trawline_api.search.matcher import Matcher, checked_query, is_exact
from trawline_api.search.ranked import Result
from trawline_api.search.ranking import Ranking
from trawline_api.search.scoring import rescore
from trawline_api.validation import checked_limit

MAX_BUDGET_SECONDS = 300
# By one call of default search for a query that has no word, which the index cannot narrow.
_PAGES_CHECKED_FOR_SIGNS = 300


def search(stores: Stores, request: SearchRequest) -> SearchResponse:
    if is_exact(request) or not terms_of(checked_query(request)):
        return _exact_search(stores, request)
    scope, (passed, _) = _lookup(stores, request), _read_cursor(request.cursor)
    query = DefaultQuery(stores, request, scope)
    lookup = replace(scope, query=query.query(), offset=passed + scope.offset)
    result = Ranking(stores, request, query.text, lookup, partial(rescore, query)).result()
    response = _response(stores, request, result, query)
    response.corrected_query = query.text if query.is_corrected else ""
    return response


def _exact_search(stores: Stores, request: SearchRequest) -> SearchResponse:
    if is_exact(request) and (request.prefix or request.semantic):
        raise InvalidInput("prefix and semantic do not go with exact, phrase, regex or match case")
    matcher, documents = Matcher(request), stores.index.documents
    lookup = replace(_lookup(stores, request), query=matcher.query)
    cursor = _read_cursor(request.cursor)
    if matcher.must_verify:
        most_pages = None if is_exact(request) else _PAGES_CHECKED_FOR_SIGNS
        result = exact.scan(documents, lookup, matcher, cursor, request.budget_seconds, most_pages)
    else:
        result = exact.from_index(documents, replace(lookup, offset=cursor[0] + lookup.offset))
    return _response(stores, request, result, matcher)


def marker(
    stores: Stores, request: SearchRequest, document: Document
) -> Callable[[str], list[tuple[int, int]]]:
    """Finds in any text of the document what the search marks in its hits."""
    if not request.query.strip():
        return lambda _: []
    if is_exact(request) or not terms_of(request.query):
        matcher = Matcher(request)
        return lambda text: list(matcher.ranges(text))
    query = DefaultQuery(stores, request, Lookup(AllOf(()), {"collection": document.collection_id}))
    return lambda text: joined(query.find(Text(text, document.language)))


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
    stores: Stores, request: SearchRequest, result: Result, finder: Finder
) -> SearchResponse:
    ids = {h.document.collection_id for h in result.hits} | set(result.facets.get("collection", ()))
    names = {id_: c.name for id_, c in stores.catalog.collections.get_many(ids).items()}
    response = SearchResponse(total=result.total, complete=result.complete, cursor=result.cursor)
    for ranked in result.hits:
        collection = names.get(ranked.document.collection_id, "")
        response.hits.append(hit_of(ranked, collection, finder, is_exact(request)))
    for name in FACETS if request.facets else ():
        facet, counts = response.facets.add(name=name), result.facets.get(name, {})
        for value in sorted(counts, key=lambda value: (-counts[value], value))[:MAX_FACET_VALUES]:
            if shown := names.get(value) if name == "collection" else value:
                facet.values.add(value=shown, count=counts[value])
    return response
