"""What State remembers about the indexes, which cannot report their own loss."""

import time
from collections.abc import Callable
from contextlib import suppress

from trawline.errors import Misconfigured, Unavailable
from trawline.storage.catalog import Catalog
from trawline.storage.ports.state import Records

_MADE = "indexes-made"
_DELETIONS = "index-deletions"
_DAY = 86_400


class IndexLost(Misconfigured):
    """An index that collections need is gone. An empty one would pass for the truth."""

    index = ""


class IndexRegister:
    def __init__(self, records: Callable[[], Records]) -> None:
        self._records = records

    def require(
        self, index: str, place: str, exists: Callable[[], bool], create: Callable[[], object]
    ) -> None:
        """Create a new index, but raise `IndexLost` for one that was there and is needed."""
        if not exists():
            # Another process may have made it in between.
            if self.was_made(index) and Catalog(self._records()).collections.all() and not exists():
                raise _lost(index, place)
            create()
        with suppress(Unavailable):  # The next process to open the index notes it.
            if not self.was_made(index):
                self._records().put(_MADE, {index: b""})

    def was_made(self, index: str) -> bool:
        return self._records().get(_MADE, [index]) != [None]

    def forget(self, index: str) -> None:
        """Allow a lost index to be created again."""
        self._records().delete(_MADE, [index])

    def note_deletion(self) -> None:
        self._records().put(_DELETIONS, {str(int(time.time() // _DAY)): b""})

    def after_deletions(self, purge: Callable[[], object], now: float) -> None:
        """Call `purge` once for each day on which there were deletions, a full day later."""
        if days := [day for day in self._records().scan(_DELETIONS) if int(day) + 1 < now // _DAY]:
            purge()
            self._records().delete(_DELETIONS, days)


def _lost(index: str, place: str) -> IndexLost:
    remedy = "rebuild it" if index in ("documents", "vectors") else "go on with an empty one"
    error = IndexLost(f"{place} is missing; restore it, or run `trawline replay` to {remedy}")
    error.index = index
    return error
