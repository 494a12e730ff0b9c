"""When to look for hosts that have ended their round, and need not wait for the job's others."""

from collections.abc import Callable, Mapping

from trawline.storage.ports.state import STAGES
from trawline.v1.crawl_pb2 import CrawlOptions, Job

_PATIENCE_SECONDS = 2
# Each look reads all open URLs, so the pause after it grows with their number.
_SHORTEST_PAUSE, _PAUSE_PER_URL = 0.02, 0.0002


class IdleHosts:
    def __init__(self, job: Job, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._has_wide_scope = job.options.scope in (CrawlOptions.DOMAIN, CrawlOptions.ANY)
        self._has_one_host = job.seed_count <= 1 and not self._has_wide_scope
        self._last_counters: Mapping[str, int] = {}
        self.restart()

    def restart(self) -> None:
        """When all hosts begin a round together."""
        self._start_time = self._due_time = self._clock()
        self._has_waited = False

    def is_due(self, counters: Mapping[str, int], stalled_seconds: float) -> bool:
        """In a wide scope hosts link to each other, so they keep in step unless one is stuck."""
        now = self._clock()
        waited = stalled_seconds if self._has_wide_scope else now - self._start_time
        self._has_waited |= waited >= _PATIENCE_SECONDS and not self._has_one_host
        if not self._has_waited or now < self._due_time or counters == self._last_counters:
            return False
        self._last_counters = counters
        self._due_time = now + _SHORTEST_PAUSE + _PAUSE_PER_URL * sum(counters[s] for s in STAGES)
        return True
