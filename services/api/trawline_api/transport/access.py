"""What gRPC and HTTP share: who may call, and how a call is measured and fails."""

import hmac
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from trawline.errors import (
    InvalidInput,
    OverLimit,
    PermissionDenied,
    TrawlineError,
    Unauthenticated,
    Unavailable,
    WrongState,
)
from trawline.rpc.service import SERVICE, Calls, allows_search_keys
from trawline.runtime import metrics
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import CollectionSummary, ListCollectionsResponse
from trawline.v1.pipeline_pb2 import StoredKey
from trawline_api.keys.calls import KeyCalls, Limits
from trawline_api.keys.rate_limit import visitor_of
from trawline_api.keys.records import find_key, is_key_origin

# Each call or open stream holds a thread. They start on demand, so a slow call delays no other.
THREADS = 1000

log = logging.getLogger("trawline")

Call = Callable[[Any], Any]


class Caller(NamedTuple):
    """A request's peer address, and every value of three of its headers."""

    authorization: Sequence[str]
    address: str
    forwarded_for: Sequence[str]
    origin: Sequence[str]


class Access:
    def __init__(self, stores: Stores, calls: Calls) -> None:
        self._stores = stores
        self.calls = calls
        self._limits = Limits()

    def admit(self, method: Any, caller: Caller) -> Call:
        """The call as this caller may make it."""
        if self.is_operator(caller):
            return self.operator_call(method)
        return self.key_call(method, caller, self.key_of(caller))

    def is_operator(self, caller: Caller) -> bool:
        """Even where there is no token, a caller who shows one gets only what that allows."""
        if not (token := self._stores.settings.token):
            return not caller.authorization
        return hmac.compare_digest(_bearer_token(caller).encode(errors="replace"), token.encode())

    def operator_call(self, method: Any) -> Call:
        call: Call = getattr(self.calls, method.name)
        return call

    def key_of(self, caller: Caller, keys_only: bool = False) -> StoredKey:
        with _hiding_causes():
            key = find_key(self._stores.catalog, _bearer_token(caller))
        if key is None:
            raise Unauthenticated(self._why_unknown(keys_only))
        if not all(origin in key.origins for origin in caller.origin):
            raise PermissionDenied("this key is not for pages of that origin")
        return key

    def _why_unknown(self, keys_only: bool) -> str:
        if keys_only:
            return "this needs a search key that has not been revoked, as a bearer token"
        if self._stores.settings.token:
            return "this API needs its token, or a search key; set TRAWLINE_TOKEN"
        return "that is no search key, and this API has no token; unset TRAWLINE_TOKEN"

    def key_call(self, method: Any, caller: Caller, key: StoredKey) -> Call:
        if not allows_search_keys(method):
            raise PermissionDenied(f"a search key may not call {method.name}")
        visitor = visitor_of(caller.address, caller.forwarded_for)
        calls = KeyCalls(self._stores.catalog, self.calls, self._limits, key, visitor)
        call: Call = getattr(calls, method.name)
        return _hiding_causes()(call)

    def calls_for_agent(self, caller: Caller, key: StoredKey) -> Calls:
        """A key's searches, and the names of its collections, which its facets give as well."""

        @_hiding_causes()
        def list_collections(_: object) -> ListCollectionsResponse:
            own = self._stores.catalog.collections.get_many(key.collection_ids).values()
            return ListCollectionsResponse(
                collections=[CollectionSummary(name=c.name) for c in own]
            )

        search = self.key_call(SERVICE.methods_by_name["Search"], caller, key)
        return cast(Calls, SimpleNamespace(Search=search, ListCollections=list_collections))

    def is_key_origin(self, origin: str) -> bool:
        with _hiding_causes():
            return is_key_origin(self._stores.catalog, origin)


def _bearer_token(caller: Caller) -> str:
    scheme, _, token = ",".join(caller.authorization).partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


@contextmanager
def _hiding_causes() -> Iterator[None]:
    """Errors that are not about the request name servers, files and collections."""
    try:
        yield
    except (InvalidInput, OverLimit, PermissionDenied):
        raise
    except TrawlineError as error:
        log.warning("a search with a key failed: %s", error)
        kind = WrongState if isinstance(error, WrongState) else Unavailable
        raise kind("that search cannot be done now; the API's log has the cause") from None


def missing_token(settings: Settings) -> str:
    return "" if settings.token else "TRAWLINE_TOKEN"


@contextmanager
def measured(method: str) -> Iterator[None]:
    """Wraps one call. Whatever goes wrong comes out as a `TrawlineError`."""
    started, code = time.monotonic(), "OK"
    try:
        yield
    except TrawlineError as error:
        code = error.code
        raise
    except Exception as error:
        code = TrawlineError.code
        log.exception("%s failed", method)
        raise TrawlineError(f"{method} failed inside the API; its log has the details") from error
    finally:
        metrics.CALLS.labels(code).inc()
        metrics.CALL_SECONDS.labels(method).observe(time.monotonic() - started)
