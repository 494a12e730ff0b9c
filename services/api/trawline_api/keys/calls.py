"""The calls as the holder of a key gets them: cheap searches of the key's collections."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from trawline.errors import InvalidInput, OverLimit, PermissionDenied, Unavailable
from trawline.rpc.service import Calls
from trawline.storage.catalog import Catalog
from trawline.v1.api_pb2 import SearchRequest, SearchResponse
from trawline.v1.pipeline_pb2 import Collection, StoredKey
from trawline_api.keys.merge import merged
from trawline_api.keys.rate_limit import RateLimit
from trawline_api.search.matcher import is_scan
from trawline_api.validation import checked_limit

MAX_REQUEST_BYTES = 8192
_MAX_QUERY_LENGTH = 200
_MAX_LIMIT = 50
_MAX_DEPTH = 250
_HITS_PER_CHARGE = 25
_AT_ONCE = 8
_LONGEST_WAIT_SECONDS = 5
# Any other field is refused, so that a new one is closed to keys until it is listed.
_FIELDS = frozenset(
    {"query", "all_words", "phrase", "whole_word", "exact", "prefix", "semantic", "facets"}
    | {"collection", "host", "language", "media_type", "limit", "offset", "cursor"}
    | {"budget_seconds"}  # It applies only to scans, and the command line always sends it.
)


class Limits:
    """What all keys' searches in one API share."""

    def __init__(self) -> None:
        self.rates = RateLimit()
        self._running = threading.Semaphore(_AT_ONCE)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """A burst of searches waits here, and leaves the CPU to the API's other work."""
        if not self._running.acquire(timeout=_LONGEST_WAIT_SECONDS):
            raise OverLimit("too many searches; try again in a moment")
        try:
            yield
        finally:
            self._running.release()


class KeyCalls:
    """Has a method for each call that the proto opens to keys."""

    def __init__(
        self, catalog: Catalog, calls: Calls, limits: Limits, key: StoredKey, visitor: str
    ) -> None:
        self._catalog = catalog
        self._calls = calls
        self._limits = limits
        self._key = key
        self._visitor = visitor

    def Search(self, request: SearchRequest) -> SearchResponse:
        start, end = _window(request)
        _check_cheap(request)
        collections = self._collections(request.collection)
        # Each of several collections must give its hits from the first on, to be merged.
        offset = start if len(collections) == 1 else 0
        cost = len(collections) * max(1, (end - offset) / _HITS_PER_CHARGE)
        self._limits.rates.charge(self._key.id, self._key.rate, self._visitor, cost)
        with self._limits.turn():
            parts = [self._search(request, one, offset, end) for one in collections]
        response = merged(parts, start - offset, end - offset)
        response.cursor = str(end) if end < min(response.total, _MAX_DEPTH) else ""
        for hit in response.hits:
            hit.score = 0  # It depends on how common the words are in other collections.
        return response

    def _collections(self, name: str) -> list[Collection]:
        own = self._catalog.collections.get_many(self._key.collection_ids).values()
        if chosen := [collection for collection in own if name in ("", collection.name)]:
            return chosen
        raise PermissionDenied("this key may not search that collection")

    def _search(
        self, request: SearchRequest, collection: Collection, start: int, end: int
    ) -> SearchResponse:
        own = SearchRequest()
        own.CopyFrom(request)
        own.collection, own.offset, own.limit, own.cursor = collection.name, start, end - start, ""
        response = self._calls.Search(own)
        # Only while the collection exists can no other have taken its name.
        if self._catalog.collections.missing([collection.id]):
            raise Unavailable(f"the collection {collection.name} was deleted during a search")
        return response


def _check_cheap(request: SearchRequest) -> None:
    if len(request.query) > _MAX_QUERY_LENGTH:
        raise InvalidInput(f"with a key, a query may have {_MAX_QUERY_LENGTH} characters")
    if request.ByteSize() > MAX_REQUEST_BYTES:
        raise too_large()
    if closed := [field.name for field, _ in request.ListFields() if field.name not in _FIELDS]:
        raise PermissionDenied(f"a key may not search with {closed[0]}")
    if is_scan(request):
        raise PermissionDenied("a key may not scan pages' text, as this search would")


def too_large() -> InvalidInput:
    return InvalidInput(f"with a key, a request may have {MAX_REQUEST_BYTES:,} bytes")


def _window(request: SearchRequest) -> tuple[int, int]:
    """The positions of the hits that are asked for. A key's cursor is such a position."""
    if not re.fullmatch(r"[0-9]{0,4}", request.cursor):
        raise InvalidInput("the cursor is not one that a search with a key gave")
    start = int(request.cursor or 0) + request.offset
    if request.offset < 0 or start >= _MAX_DEPTH:
        raise InvalidInput(f"with a key, offset must be from 0 to {_MAX_DEPTH - 1}")
    return start, min(start + checked_limit(request.limit, 10, _MAX_LIMIT), _MAX_DEPTH)
