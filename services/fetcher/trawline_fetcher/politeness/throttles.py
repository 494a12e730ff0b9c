"""The hosts that a fetcher has met, remembered for as long as their limits matter."""

from collections.abc import Container
from time import monotonic

from trawline_fetcher.http.client import Network
from trawline_fetcher.politeness.throttle import Throttle
from trawline_fetcher.scheduling.request_limit import RequestLimit

_REMEMBERED = 10_000
_IDLE_SECONDS = 4


class Throttles:
    def __init__(self, network: Network, concurrency: int) -> None:
        self._network = network
        self._slots = RequestLimit(concurrency)
        self._hosts: dict[str, tuple[Throttle, int]] = {}

    def get(self, name: str, partition: int, owned_since: float) -> Throttle:
        known = self._hosts.pop(name, None)
        host = known[0] if known else Throttle(self._network, self._slots, 0)
        # The last owner may have sent a request just before it let go.
        host.last_request = max(host.last_request, owned_since)
        self._hosts[name] = host, partition
        return host

    def forget_job(self, job: str) -> None:
        for host, _ in self._hosts.values():
            host.set_limits(job, None)
            host.robots = {key: file for key, file in host.robots.items() if key[0] != job}

    async def disconnect(self, partitions: Container[int]) -> None:
        for host, partition in list(self._hosts.values()):
            if partition in partitions:
                await host.disconnect()

    async def tidy(self, in_use: Container[str]) -> None:
        surplus, idle_since = len(self._hosts) - _REMEMBERED, monotonic() - _IDLE_SECONDS
        for name, (host, _) in list(self._hosts.items()):
            if name in in_use or host.active:
                continue
            forget = (surplus > 0 or not host.robots) and host.is_forgettable()
            if forget:
                del self._hosts[name]
                surplus -= 1
            if forget or host.last_request < idle_since:
                await host.disconnect()
