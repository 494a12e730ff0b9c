"""Keeps each collection's vocabulary in State, and those in use in memory."""

import hashlib
import secrets
import threading
from collections import OrderedDict
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple, cast

import orjson

from trawline.storage.ports.state import Records
from trawline_api.search.vocabulary import Vocabularies, Vocabulary

# A stamp is read for each search, and the words only when it has changed.
_STAMPS, _WORDS = "vocabulary-stamps", "vocabularies"
# Its one value changes whenever a stamp does.
_VERSION = "vocabularies-version"
# A search of all collections uses the vocabularies of the largest.
_MOST_COLLECTIONS = 32
_CACHE_BYTES = 96 << 20

_cache: OrderedDict[str, Vocabulary] = OrderedDict()
_cache_lock = threading.Lock()


class Stamp(NamedTuple):
    digest: str
    pages: int
    size: int


def stamp_of(state: Records, collection_id: str) -> Stamp | None:
    [stored] = state.get(_STAMPS, [collection_id])
    return Stamp(*orjson.loads(stored)) if stored else None


def save(state: Records, collection_id: str, vocabulary: Vocabulary) -> None:
    packed, pages = vocabulary.pack(), sum(vocabulary.languages.values())
    state.put(_WORDS, {collection_id: packed})
    digest = hashlib.sha256(packed).hexdigest()[:24]
    stamp = Stamp(digest, pages, len(vocabulary.lines))
    state.put(_STAMPS, {collection_id: orjson.dumps(list(stamp))})
    _note_change(state)


def delete(state: Records, collection_id: str) -> None:
    for table in (_STAMPS, _WORDS):
        state.delete(table, [collection_id])
    _note_change(state)


def _note_change(state: Records) -> None:
    state.put(_VERSION, {_STAMPS: secrets.token_bytes(8)})


def load(state: Records, collection_id: str | None, hidden: set[str]) -> Vocabularies:
    """Of one collection, or with None of all that are not hidden."""
    if collection_id:
        stamps = {collection_id: stamp} if (stamp := stamp_of(state, collection_id)) else {}
    else:
        [version] = state.get(_VERSION, [_STAMPS])
        stamps = _largest(cast(Hashable, state), frozenset(hidden), version)
    return Vocabularies([_cached(state, id_, stamp) for id_, stamp in stamps.items()])


@lru_cache(maxsize=4)
def _largest(state: Records, hidden: frozenset[str], version: bytes | None) -> dict[str, Stamp]:
    """As many as the cache can hold together, and at least one. `version` is only a cache key."""
    stamps = {id_: Stamp(*orjson.loads(stored)) for id_, stored in state.scan(_STAMPS).items()}
    chosen: dict[str, Stamp] = {}
    room = _CACHE_BYTES
    for id_ in sorted(stamps.keys() - hidden, key=lambda id_: (-stamps[id_].pages, id_)):
        if len(chosen) < _MOST_COLLECTIONS and (not chosen or stamps[id_].size <= room):
            chosen[id_] = stamps[id_]
            room -= stamps[id_].size
    return chosen


def _cached(state: Records, collection_id: str, stamp: Stamp) -> Vocabulary:
    with _cache_lock:
        if stamp.digest in _cache:
            _cache.move_to_end(stamp.digest)
            return _cache[stamp.digest]
    [packed] = state.get(_WORDS, [collection_id])
    if packed is None:
        return Vocabulary()
    vocabulary = Vocabulary.unpack(packed)
    with _cache_lock:
        # The words may be newer than the stamp that was read.
        _cache[hashlib.sha256(packed).hexdigest()[:24]] = vocabulary
        while len(_cache) > 1 and sum(len(each.lines) for each in _cache.values()) > _CACHE_BYTES:
            _cache.popitem(last=False)
    return vocabulary
