"""Which of a page's requests only read. The browser is refused all others."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import orjson

from trawline.page.action_urls import action_in_url
from trawline_fetcher.render.traffic import DATA, PageRequest

_STATIC_FILE = re.compile(r"[^?]*\.(?:m?js|css|wasm)(?:\?v(?:er|ersion)?=[^&]*)?")
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
# The last is Algolia's. A bare `query` or `queries` may as well store one, or run SQL.
_SEARCH = re.compile(r"/(?:_?m?search|multi[-_]search|indexes/[^/]+/quer(?:y|ies))/?$", re.I)
_KEEPS_SEARCHES = re.compile(r"save|\blogs?\b|track|event|history|recent|analytic|alert", re.I)
_LONGEST_QUERY = 100_000


def why_not_a_read(request: PageRequest, signed_in: bool) -> str:
    """Empty if it only reads."""
    parts = urlsplit(request.url)
    parameters = dict(parse_qsl(parts.query))
    overrides = [parameters.get("_method"), *map(request.headers.get, _OVERRIDES)]
    method = next(filter(None, overrides), request.method).upper()
    queries = [_is_query(each) for each in (parameters, *_sent_values(request))]
    if False in queries:
        return "it is a GraphQL mutation"
    if not {method, request.method} <= {"GET", "HEAD"}:
        is_search = _SEARCH.search(parts.path) and not _KEEPS_SEARCHES.search(parts.path)
        is_graphql = len(queries) > 1 and all(queries[1:])
        if not (method == request.method == "POST" and (is_search or is_graphql)):
            return f"a {method} may change the site"
    if request.kind != DATA and _STATIC_FILE.fullmatch(request.url):
        return ""
    return action_in_url(request.url, signed_in)


def _sent_values(request: PageRequest) -> list[Any]:
    """The body's object, or each of a batch."""
    if not request.body:
        return []
    if request.headers.get("content-type", "").startswith("application/graphql"):
        return [{"query": request.body.decode(errors="replace")}]
    with suppress(orjson.JSONDecodeError):
        sent = orjson.loads(request.body)
        return sent if isinstance(sent, list) else [sent]
    return [dict(parse_qsl(request.body.decode(errors="replace")))]


def _is_query(sent: Any) -> bool | None:
    """Whether a GraphQL request only reads. None if it is not one."""
    text = sent.get("query") if isinstance(sent, dict) else None
    if not isinstance(text, str) or "{" not in text or len(text) > _LONGEST_QUERY:
        return None
    from graphql import GraphQLError, OperationDefinitionNode, OperationType, parse

    try:
        definitions = parse(text, no_location=True).definitions
    except (GraphQLError, RecursionError):
        return None
    operations = [each for each in definitions if isinstance(each, OperationDefinitionNode)]
    return all(each.operation == OperationType.QUERY for each in operations) if operations else None
