"""The hosts that a fetcher has met, remembered for as long as their limits matter."""

from collections.abc import Container

from trawline_fetcher.clock import Clock
from trawline_fetcher.http.network import Network
from trawline_fetcher.politeness.shared_hosts import SharedHosts
from trawline_fetcher.politeness.throttle import Throttle
from trawline_fetcher.scheduling.request_limit import RequestLimit

_REMEMBERED = 10_000
_IDLE_SECONDS = 4


class Throttles:
    def __init__(
        self, network: Network, patience: float, clock: Clock, shared: SharedHosts | None = None
    ) -> None:
        self.patience = patience
        self.network = network
        self._clock = clock
        # None where there is only one fetcher.
        self.shared = shared
        self.request_limit = RequestLimit(network.max_requests)
        # The least recently asked for come first.
        self._by_host: dict[str, Throttle] = {}

    def get(self, host: str) -> Throttle:
        throttle = self._by_host.pop(host, None)
        throttle = throttle or Throttle(host, self.network, self.request_limit, self._clock)
        self._by_host[host] = throttle
        return throttle

    def forget_job(self, job: str) -> None:
        for throttle in self._by_host.values():
            throttle.forget_job(job)

    async def disconnect(self, partitions: Container[int | None] | None = None) -> None:
        """Close the connections to the hosts of these partitions, or to all."""
        for throttle in list(self._by_host.values()):
            if partitions is None or throttle.partition in partitions:
                await throttle.disconnect()

    async def tidy(self, in_use: Container[str]) -> None:
        """Close idle hosts' connections, and forget the hosts that no longer matter."""
        surplus, idle_since = len(self._by_host) - _REMEMBERED, self._clock() - _IDLE_SECONDS
        for host, throttle in list(self._by_host.items()):
            if host in in_use or throttle.active or throttle.shared_turn.locked():
                continue
            forget = (surplus > 0 or not throttle.job_count()) and throttle.is_forgettable()
            if forget:
                del self._by_host[host]
                surplus -= 1
            if forget or throttle.last_request < idle_since:
                await throttle.disconnect()
