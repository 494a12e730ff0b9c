"""Keeps a host's limits when several fetchers of a cluster request from it.

One fetcher owns a host's pages, but any may need the host for a script, a login or a robots.txt.
Such a guest says so in State. The owner sees that, and then takes turns with its guests.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager

from trawline_fetcher.clock import Clock
from trawline_fetcher.politeness.throttle import Throttle

# Takes or renews leases for so many seconds; 0 only asks whether they are free. With a name for
# their holder, every fetcher that gives that name can renew them.
Lease = Callable[[Sequence[str], float, str], Awaitable[list[bool]]]

_POLL_SECONDS = 0.05
_LOOK_SECONDS = 0.2
_NOTICE_SECONDS = 3 * _LOOK_SECONDS
_STAY_SECONDS = 10


class SharedHosts:
    def __init__(self, lease: Lease, holds: Callable[[int], bool], clock: Clock) -> None:
        self._lease = lease
        self._holds = holds
        self._clock = clock
        self._looked = 0.0
        self._seen: set[str] = set()
        self.with_guests: set[str] = set()

    async def look_for_guests(self, own_hosts: Collection[str]) -> None:
        """Call it often, and before the first request to a host."""
        if self._clock() > self._looked + _LOOK_SECONDS:
            self._looked = self._clock()
            self._seen.clear()
            self.with_guests.intersection_update(own_hosts)
        if hosts := [host for host in own_hosts if host not in self._seen]:
            free = await self._lease([f"guests:{host}" for host in hosts], 0, "")
            self._seen.update(hosts)
            self.with_guests.difference_update(hosts)
            self.with_guests.update(
                h for h, is_free in zip(hosts, free, strict=True) if not is_free
            )

    @asynccontextmanager
    async def turn(self, throttle: Throttle, seconds: float) -> AsyncIterator[None]:
        """For one request. No other fetcher's starts until the host's interval after its end."""
        host = throttle.host
        async with throttle.shared_turn:
            await self._announce(throttle)
            while not await self._take(f"host:{host}", seconds + throttle.interval()):
                await self._take(f"next:{host}", 4 * _POLL_SECONDS)
                await asyncio.sleep(_POLL_SECONDS)
                await self._announce(throttle)
            try:
                yield
            finally:
                await self._take(f"host:{host}", throttle.interval())
            if not await self._take(f"next:{host}", 0):
                throttle.giving_way_until = self._clock() + throttle.interval() + 2 * _POLL_SECONDS

    async def _announce(self, throttle: Throttle) -> None:
        """Also waits for as long as another fetcher must be left to go first."""
        await asyncio.sleep(max(0, throttle.giving_way_until - self._clock()))
        is_own = throttle.partition is not None and self._holds(throttle.partition)
        stay, since = _STAY_SECONDS + 2 * throttle.interval(), self._clock() - throttle.announced
        if not is_own and since > stay / 4:
            throttle.announced = self._clock()
            await self._lease([f"guests:{throttle.host}"], stay, "guests")
            if since > stay:
                await asyncio.sleep(_NOTICE_SECONDS + throttle.interval())

    async def _take(self, name: str, seconds: float) -> bool:
        return (await self._lease([name], seconds, ""))[0]
