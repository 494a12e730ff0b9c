"""How many fetchers the embedded pipeline runs."""

import os
from contextlib import suppress
from multiprocessing.connection import Pipe

from trawline.errors import Unavailable
from trawline.storage.stores import Stores
from trawline_fetcher.scheduling.shares import Share, divide

# The rest of the pipeline needs about three cores to keep up with one fetcher.
_CORES_FOR_EACH = 4
_MOST = 4


class FetcherCount:
    """One, which is cheapest, until it fills a core. Then more, until no job is left."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        by_cores = min((os.cpu_count() or 1) // _CORES_FOR_EACH, _MOST)
        self._fewest = stores.settings.fetchers or 1
        self._most = stores.settings.fetchers or max(by_cores, 1)
        self._divide(self._fewest)

    def shares(self) -> list[Share]:
        """One for each fetcher. When the number changes, all are new."""
        if self._requests.poll():
            self._divide(min(2 * len(self._shares), self._most))
        elif len(self._shares) > self._fewest and self._has_no_job():
            self._divide(self._fewest)
        return self._shares

    def _divide(self, count: int) -> None:
        self._requests, self._help_line = Pipe(duplex=False)
        self._shares = divide(count, self._help_line if count < self._most else None)

    def _has_no_job(self) -> bool:
        with suppress(Unavailable):  # The children report it.
            return not self._stores.catalog.live_jobs.all()
        return False
