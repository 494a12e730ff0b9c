"""The collections whose documents no search may give: deleted ones, and those that State lost."""

import time
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from trawline.storage.ports.index import Documents
from trawline.storage.stores import Stores

# Listing the index's collections is slow, so a list is kept this many times as long as it took.
_KEEP_FACTOR = 1000
_LONGEST_KEEP_SECONDS = 60


class _Listed(NamedTuple):
    # That of State's collections.
    stamp: bytes | None
    expiry: float
    hidden: list[str]


_listed: WeakKeyDictionary[Documents, _Listed] = WeakKeyDictionary()


def hidden_collections(stores: Stores, clock: Callable[[], float] = time.monotonic) -> list[str]:
    """State is asked each time, so a deletion, a recovery or State's own loss shows at once."""
    collections, documents = stores.catalog.collections, stores.index.documents
    stamp, listed, start = collections.stamp(), _listed.get(documents), clock()
    if not (listed and stamp and listed.stamp == stamp and start < listed.expiry):
        hidden = _list_hidden(stores)
        keep = min((clock() - start) * _KEEP_FACTOR, _LONGEST_KEEP_SECONDS)
        _listed[documents] = listed = _Listed(stamp, start + keep, hidden)
    return collections.missing(listed.hidden)


def _list_hidden(stores: Stores) -> list[str]:
    """One that is being deleted may have pages on their way into the index."""
    deleting = {task.delete_collection.id for task in stores.catalog.tasks.all().values()}
    return stores.catalog.collections.missing({*stores.index.documents.sizes(), *deleting} - {""})
