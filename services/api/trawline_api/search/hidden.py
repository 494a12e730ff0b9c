"""The collections whose documents no search may give: deleted ones, and those that State lost."""

import time
from collections.abc import Callable
from weakref import WeakKeyDictionary

from trawline.storage.ports.index import Documents
from trawline.storage.stores import Stores

# Listing a large index's collections is slow, so a list is kept this many times as long as it took.
_KEEP_FACTOR = 20

_listed: WeakKeyDictionary[Documents, tuple[float, list[str]]] = WeakKeyDictionary()


def hidden_collections(stores: Stores, clock: Callable[[], float] = time.monotonic) -> list[str]:
    """State is asked each time, so a deletion or a recovery shows at once."""
    return stores.catalog.collections.missing(_indexed_collections(stores.index.documents, clock))


def _indexed_collections(documents: Documents, clock: Callable[[], float]) -> list[str]:
    expiry, ids = _listed.get(documents, (0.0, []))
    if (start := clock()) >= expiry:
        ids, end = list(documents.sizes()), clock()
        _listed[documents] = (end + (end - start) * _KEEP_FACTOR, ids)
    return ids
