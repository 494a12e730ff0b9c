"""One host's rate and connection limits, across all the jobs that crawl it."""

import asyncio
import math
from collections import deque
from typing import NamedTuple

from trawline_fetcher.clock import Clock, time_of_day
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.http.client import Connections
from trawline_fetcher.http.network import Network
from trawline_fetcher.politeness.origin import Origin
from trawline_fetcher.scheduling.request_limit import RequestLimit

# Requests reach a server less evenly than they leave.
_SPACING_MARGIN = 1.05
MAX_PENALTY = 5.0
_SLOW_SECONDS = 1.0


class Limits(NamedTuple):
    interval: float
    connections: int


class Throttle:
    def __init__(
        self, host: str, network: Network, request_limit: RequestLimit, clock: Clock
    ) -> None:
        self.host = host
        self.clock = clock
        # None while this fetcher has only been a guest of the host.
        self.partition: int | None = None
        # For `SharedHosts`.
        self.shared_turn = asyncio.Lock()
        self.announced = self.giving_way_until = -math.inf
        self.active = 0
        self.last_request = -math.inf
        self._network = network
        self._request_limit = request_limit
        self._limits: dict[str, Limits] = {}
        self._origins: dict[str, dict[str, Origin]] = {}
        self._strictest = Limits(0, 1)
        self._waiting_in_order = asyncio.Lock()
        self._changed = asyncio.Event()
        self._pools: dict[tuple[str, bool], Connections] = {}
        self._most_active = 0
        # The interval that the host's complaints have added; it shrinks with each good answer.
        self._penalty = 0.0
        self._paused_until = -math.inf
        self._why_paused = ""
        self._refusal: tuple[float, Failure] | None = None
        self._latency = self._usual_latency = 0.0
        self._quickest: float | None = None
        # When the last answered requests are reckoned to have reached the server.
        self._arrivals: deque[float] = deque()

    def own(self, partition: int, since: float) -> None:
        """The host's last owner may have sent a request just before it let go."""
        self.partition, self.last_request = partition, max(self.last_request, since)

    def origins(self, job: str) -> dict[str, Origin]:
        """Kept here because it must outlast the job's queue, which closes whenever it is empty."""
        return self._origins.setdefault(job, {})

    def job_count(self) -> int:
        return len(self._limits)

    def set_limits(self, job: str, limits: Limits) -> None:
        self._limits[job] = limits
        self._apply_strictest()

    def forget_job(self, job: str) -> None:
        self._origins.pop(job, None)
        if self._limits.pop(job, None) and self._limits:
            self._apply_strictest()

    def _apply_strictest(self) -> None:
        intervals, connections = zip(*self._limits.values(), strict=True)
        self._strictest = Limits(max(intervals), min(connections))
        self._changed.set()

    def interval(self) -> float:
        return self._strictest.interval

    def _seconds_to_wait(self) -> float:
        interval = max(self._strictest.interval * _SPACING_MARGIN, self._penalty)
        if interval and self._latency > max(_SLOW_SECONDS, 4 * self._usual_latency):
            interval = max(interval, min(self._latency, MAX_PENALTY))  # It is struggling.
        return max(self.last_request + interval, self._paused_until, self._room_at()) - self.clock()

    def _room_at(self) -> float:
        """A request that is held up on its way, as by a handshake, counts from when it arrived."""
        if not (interval := self._strictest.interval):
            return 0
        size = math.ceil(1 / interval)
        while len(self._arrivals) > size:
            self._arrivals.popleft()
        back = max(1, size - self.active)
        return self._arrivals[-back] + size * interval if back <= len(self._arrivals) else 0

    def _is_free(self) -> bool:
        return self.active < self._strictest.connections and self._seconds_to_wait() <= 0

    def is_forgettable(self) -> bool:
        return not (self.active or self.refusal()) and self._seconds_to_wait() <= 0

    async def take_turn(self, job: str) -> None:
        """Wait, in order of arrival, until a request may start. `end_turn` must follow."""
        if self._waiting_in_order.locked() or not (
            self._is_free() and self._request_limit.try_take(job)
        ):
            async with self._waiting_in_order:
                await self._wait_for_turn(job)
        self.active += 1
        self._most_active = max(self._most_active, self.active)
        self.last_request = self.clock()

    async def _wait_for_turn(self, job: str) -> None:
        while True:
            if self._is_free():
                await self._request_limit.take(job)
                if self._is_free():
                    return
                self._request_limit.give_back(job)
            self._changed.clear()
            timer = None
            if self.active < self._strictest.connections:  # Otherwise the end of a turn wakes us.
                wait = max(0, self._seconds_to_wait()) + 0.001
                timer = asyncio.get_running_loop().call_later(wait, self._changed.set)
            try:
                await self._changed.wait()
            finally:
                if timer:
                    timer.cancel()

    def end_turn(self, job: str) -> None:
        self.active -= 1
        self._request_limit.give_back(job)
        self._changed.set()

    def has_surplus_connection(self) -> bool:
        """True once for each pooled connection that a stricter job's limit has no room for."""
        surplus = self._most_active > self._strictest.connections
        self._most_active -= surplus
        return surplus

    def note_answer(self, seconds: float) -> None:
        if self._strictest.interval:
            self._arrivals.append(self.clock() - min(self._quickest or 0, seconds))
            self._quickest = min(self._quickest or seconds, seconds)
        self._penalty = self._penalty * 0.9 if self._penalty > 0.01 else 0
        self._latency += (seconds - self._latency) * (0.2 if self._latency else 1)
        self._usual_latency = min(self._usual_latency * 1.01 or seconds, self._latency)

    def slow_down(self, ceiling: float) -> None:
        # Requests that were already in flight report the same trouble, and count once.
        if self.clock() >= self._paused_until:
            doubled = 2 * max(self._penalty, self._strictest.interval, 0.025)
            self._penalty = max(self._penalty, min(doubled, ceiling))
            self._paused_until, self._why_paused = self.clock() + 0.05, ""

    def pause(self, seconds: float, status: int) -> None:
        """The host asked for this, with that status."""
        if (until := self.clock() + seconds) > self._paused_until:
            self._paused_until = until
            self._why_paused = (
                f"{self.host} asked to wait (HTTP {status}) until {time_of_day(seconds)}"
            )

    def why_paused(self) -> str:
        return self._why_paused if self.clock() < self._paused_until else ""

    def refuse(self, why: Failure, seconds: float) -> None:
        """The host asked for too long a wait, so its URLs fail meanwhile with no request."""
        self._refusal = (self.clock() + seconds, why)
        self._penalty, self._paused_until = 0, -math.inf
        self._changed.set()

    def refusal(self) -> Failure | None:
        return self._refusal[1] if self._refusal and self.clock() < self._refusal[0] else None

    def connections(self, origin: str, trusted: bool) -> Connections:
        """The pool for a request whose turn it is."""
        key = (origin, trusted)
        if key not in self._pools:
            self._pools[key] = Connections(self._network, origin, trusted)
        if len(self._pools) > 1:
            self._make_room(self._pools[key])
        return self._pools[key]

    def _make_room(self, wanted: Connections) -> None:
        """The pools for http and https share the limit, so one's idle connections give way."""
        room = self._strictest.connections - self.active - max(0, wanted.idle() - 1)
        for pool in self._pools.values():
            if pool is not wanted:
                pool.close_idle(pool.idle() - max(0, room))
                room -= pool.idle()

    async def disconnect(self) -> None:
        pools, self._pools, self._most_active = self._pools, {}, 0
        for pool in pools.values():
            await pool.close()
