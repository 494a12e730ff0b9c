"""Creates, finds, lists and revokes keys. Nothing is cached, so every API sees a change at once."""

import hashlib
import hmac
import re
import time
from collections.abc import Mapping, Sequence
from secrets import token_hex

from trawline.crawl.urls import origin_of, request_url, seed_url
from trawline.errors import InvalidInput, NotFound, OverLimit, Unconfirmed, quoted
from trawline.storage.catalog import Catalog
from trawline.v1.api_pb2 import CreateKeyRequest, CreateKeyResponse, SearchKey
from trawline.v1.pipeline_pb2 import Collection, StoredKey
from trawline_api.keys.signed_in import check_never_signed_in

DEFAULT_RATE = 50
_RATES = (0.01, 100_000)
_MAX_KEYS = 1000
_MAX_COLLECTIONS = 10
_MAX_ORIGINS = 100
_KEY = re.compile(r"tlk_(?P<id>[0-9a-f]{12})_[0-9a-f]{32}")


def create_key(catalog: Catalog, request: CreateKeyRequest) -> CreateKeyResponse:
    stored = _checked(catalog, request)
    key = f"tlk_{stored.id}_{token_hex(16)}"
    stored.hash = _hash(key)
    # Stored before the check, so that either it or a signed-in crawl starting now sees the other.
    catalog.search_keys.put(stored.id, stored)
    collections = catalog.collections.get_many(stored.collection_ids)
    try:
        if not request.publish_signed_in:
            check_never_signed_in(collections.values())
    except Unconfirmed:
        catalog.search_keys.delete(stored.id)
        raise
    return CreateKeyResponse(key=key, details=_details(stored, collections))


def _checked(catalog: Catalog, request: CreateKeyRequest) -> StoredKey:
    names = _distinct(request.collections, "collections", _MAX_COLLECTIONS)
    origins = _distinct(list(map(_origin, request.origins)), "origins", _MAX_ORIGINS)
    rate = request.rate or DEFAULT_RATE
    if not _RATES[0] <= rate <= _RATES[1]:
        raise InvalidInput(f"rate must be from {_RATES[0]} to {_RATES[1]:,}, not {rate:g}")
    if len(catalog.search_keys.all()) >= _MAX_KEYS:
        raise OverLimit(f"there are {_MAX_KEYS:,} keys, which is the most; revoke one")
    ids = [catalog.collection(name).id for name in names]
    return StoredKey(
        id=token_hex(6), collection_ids=ids, origins=origins, rate=rate, create_time=time.time()
    )


def _distinct(values: Sequence[str], what: str, most: int) -> list[str]:
    distinct = list(dict.fromkeys(values))
    if not 0 < len(distinct) <= most:
        raise InvalidInput(f"a key takes from 1 to {most} {what}")
    return distinct


def _origin(text: str) -> str:
    """As a browser writes it in the Origin header."""
    if "*" in text:
        raise InvalidInput(f"an origin takes no wildcard, as in {quoted(text)}; name each site")
    return origin_of(request_url(seed_url(text)))


def _hash(key: str) -> bytes:
    """A key is long and random, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(key.encode()).digest()


def find_key(catalog: Catalog, key: str) -> StoredKey | None:
    parts = _KEY.fullmatch(key)
    stored = catalog.search_keys.get(parts["id"]) if parts else None
    return stored if stored and hmac.compare_digest(stored.hash, _hash(key)) else None


def is_key_origin(catalog: Catalog, origin: str) -> bool:
    return any(origin in key.origins for key in catalog.search_keys.all().values())


def list_keys(catalog: Catalog) -> list[SearchKey]:
    keys = sorted(catalog.search_keys.all().values(), key=lambda key: key.create_time)
    collections = catalog.collections.all()
    return [_details(key, collections) for key in keys]


def _details(key: StoredKey, collections: Mapping[str, Collection]) -> SearchKey:
    names = [collections[id_].name for id_ in key.collection_ids if id_ in collections]
    return SearchKey(
        id=key.id,
        collections=names,
        origins=key.origins,
        rate=key.rate,
        create_time=key.create_time,
    )


def revoke_key(catalog: Catalog, key_or_id: str) -> None:
    id_ = parts["id"] if (parts := _KEY.fullmatch(key_or_id)) else key_or_id
    if catalog.search_keys.get(id_) is None:
        raise NotFound(f"there is no key {quoted(id_)}; `trawline keys list` lists them")
    catalog.search_keys.delete(id_)


def remove_from_keys(catalog: Catalog, collection_id: str) -> None:
    """A key that is left with no collection is deleted."""

    def remove(key: StoredKey) -> None:
        if collection_id in key.collection_ids:
            key.collection_ids.remove(collection_id)

    for id_, key in catalog.search_keys.all().items():
        # An empty one is left by a crash between the two steps.
        if collection_id in key.collection_ids or not key.collection_ids:
            left = catalog.search_keys.update(id_, remove)
            if left and not left.collection_ids:
                catalog.search_keys.delete(id_)
