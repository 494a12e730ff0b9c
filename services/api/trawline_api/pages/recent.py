"""Keeps the pages that were last made one at a time, since a reader comes back for more."""

import hashlib
import pickle
import threading
from collections.abc import Callable
from typing import TypeVar

from cachetools import LRUCache, cached

from trawline.v1.api_pb2 import Page

Source = TypeVar("Source")

# Holds the text and the Markdown of the largest workbook that is read.
_KEPT_BYTES = 128 << 20


def keeping_recent(make: Callable[[Source], Page]) -> Callable[[Source], Page]:
    """Calls with equal sources, also at the same time, make the page once."""

    @cached(LRUCache(_KEPT_BYTES, len), key=_digest, condition=threading.Condition())
    def packed(source: Source) -> bytes:
        return make(source).SerializeToString()

    return lambda source: Page.FromString(packed(source))


def _digest(source: object) -> bytes:
    return hashlib.sha256(pickle.dumps(source)).digest()
