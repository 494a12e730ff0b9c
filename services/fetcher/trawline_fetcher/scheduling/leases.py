"""Which frontier partitions, and so which hosts, this fetcher may send requests for."""

import threading
from collections.abc import Callable

from trawline.runtime.worker import Worker
from trawline_fetcher.clock import Clock

# A lease is trusted for less than its length, in case clocks run at different speeds.
_TRUSTED_SHARE = 0.8


class Leases:
    """Kafka says which partitions to take; a lease in State says when the last owner has let go."""

    def __init__(
        self, worker: Worker, assigned: Callable[[], frozenset[int]], clock: Clock, suffix: str = ""
    ) -> None:
        """`suffix` names the fetcher's share of each partition."""
        self._suffix = suffix
        self._clock = clock
        self._worker = worker
        self._assigned = assigned
        self._seconds = worker.settings.lease_seconds
        self._lock = threading.Lock()
        self._deadlines: dict[int, float] = {}
        self._since: dict[int, float] = {}
        self._renewed = 0.0

    def holds(self, partition: int) -> bool:
        """Checked against a local deadline, so that a frozen fetcher that wakes sends nothing."""
        return self._clock() < self._deadlines.get(partition, 0)

    def since(self, partition: int) -> float:
        return self._since.get(partition, 0)

    def usable(self) -> frozenset[int]:
        if self._worker.stop.is_set():
            return frozenset()
        return frozenset(filter(self.holds, self._assigned()))

    def leaving(self) -> set[int]:
        return set(self._deadlines) - (set() if self._worker.stop.is_set() else self._assigned())

    def renew(self) -> None:
        with self._lock:
            now = self._clock()
            wanted = {partition for partition in self._assigned() if not self.holds(partition)}
            if now > self._renewed + self._seconds / 5:
                wanted |= set(self._deadlines)
                self._renewed = now
            for partition, taken in zip(wanted, self._lease(wanted, self._seconds), strict=True):
                if not taken:
                    self._deadlines.pop(partition, None)
                    continue
                if not self.holds(partition):
                    self._since[partition] = self._clock()
                self._deadlines[partition] = now + self._seconds * _TRUSTED_SHARE

    def release(self, partitions: set[int]) -> None:
        with self._lock:
            for partition in partitions:
                self._deadlines.pop(partition, None)
            self._lease(partitions, 0)

    def _lease(self, partitions: set[int], seconds: float) -> list[bool]:
        names = [f"frontier:{number}{self._suffix}" for number in partitions]
        stores = self._worker.stores
        return stores.state.lease(names, stores.owner, seconds) if names else []
