"""One host's limits and health, across all the jobs that visit it."""

import asyncio
import math
from collections import deque
from time import monotonic
from typing import NamedTuple

from trawline_fetcher.http.client import Connections, Failure, Network
from trawline_fetcher.politeness.robots import Robots
from trawline_fetcher.scheduling.request_limit import RequestLimit

# Requests reach a server less evenly than they leave.
_SPACING_MARGIN = 1.05
_MAX_PENALTY = 5.0
_SLOW_SECONDS = 1.0


class Limits(NamedTuple):
    interval: float
    connections: int


class RobotsFile(NamedTuple):
    rules: Robots | Failure
    expires: float


class Throttle:
    def __init__(self, network: Network, slots: RequestLimit, last_request: float) -> None:
        self._network = network
        self._slots = slots
        self._limits: dict[str, Limits] = {}
        self._strictest = Limits(0, 1)
        self._line = asyncio.Lock()
        self._changed = asyncio.Event()
        self._pools: dict[tuple[str, bool], Connections] = {}
        self._peak = 0
        self._penalty = 0.0
        self._paused_until = 0.0
        self._latency = self._usual_latency = 0.0
        self._quickest: float | None = None
        # When the last answered requests are reckoned to have reached the server.
        self._arrivals: deque[float] = deque()
        self.active = 0
        self.last_request = last_request
        self.robots: dict[tuple[str, str], RobotsFile] = {}
        # Held while reading robots.txt or finding out whether the host is down.
        self.inquiry = asyncio.Lock()
        self.failures_in_a_row = 0
        self._down: tuple[float, Failure] | None = None

    def set_limits(self, job: str, limits: Limits | None) -> None:
        """None when the job no longer runs."""
        if limits:
            self._limits[job] = limits
        else:
            self._limits.pop(job, None)
        if self._limits:
            intervals, connections = zip(*self._limits.values(), strict=True)
            self._strictest = Limits(max(intervals), min(connections))
        self._changed.set()

    def _wait(self) -> float:
        interval = max(self._strictest.interval * _SPACING_MARGIN, self._penalty)
        if interval and self._latency > max(_SLOW_SECONDS, 4 * self._usual_latency):
            interval = max(interval, min(self._latency, _MAX_PENALTY))  # It is struggling.
        return max(self.last_request + interval, self._paused_until, self._room_at()) - monotonic()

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
        return self.active < self._strictest.connections and self._wait() <= 0

    def is_forgettable(self) -> bool:
        return not self.active and self._wait() <= 0

    async def take_turn(self, job: str) -> None:
        """Wait, in order of arrival, until a request may start. `end_turn` must follow."""
        if self._line.locked() or not (self._is_free() and self._slots.try_take(job)):
            async with self._line:
                await self._wait_for_turn(job)
        self.active += 1
        self._peak = max(self._peak, self.active)
        self.last_request = monotonic()

    async def _wait_for_turn(self, job: str) -> None:
        while True:
            if self._is_free():
                await self._slots.take(job)
                if self._is_free():
                    return
                self._slots.give_back(job)
            self._changed.clear()
            timer = None
            if self.active < self._strictest.connections:  # Otherwise the end of a turn wakes us.
                wait = max(0, self._wait()) + 0.001
                timer = asyncio.get_running_loop().call_later(wait, self._changed.set)
            try:
                await self._changed.wait()
            finally:
                if timer:
                    timer.cancel()

    def end_turn(self, job: str) -> None:
        self.active -= 1
        self._slots.give_back(job)
        self._changed.set()

    def has_surplus_connection(self) -> bool:
        """True once for each pooled connection that a stricter job's limit has no room for."""
        surplus = self._peak > self._strictest.connections
        self._peak -= surplus
        return surplus

    def note_answer(self, seconds: float) -> None:
        self.failures_in_a_row = 0
        if self._strictest.interval:
            self._arrivals.append(monotonic() - min(self._quickest or 0, seconds))
            self._quickest = min(self._quickest or seconds, seconds)
        self._penalty = self._penalty * 0.9 if self._penalty > 0.01 else 0
        self._latency += (seconds - self._latency) * (0.2 if self._latency else 1)
        self._usual_latency = min(self._usual_latency * 1.01 or seconds, self._latency)

    def slow_down(self, pause: float, ceiling: float = _MAX_PENALTY) -> None:
        # Requests that were already in flight report the same trouble, and count once.
        if monotonic() >= self._paused_until:
            doubled = 2 * max(self._penalty, self._strictest.interval, 0.025)
            self._penalty = max(self._penalty, min(doubled, ceiling))
        self._paused_until = max(self._paused_until, monotonic() + pause)

    def give_up(self, why: Failure, seconds: float) -> None:
        self._down = (monotonic() + seconds, why)
        self._penalty = self._paused_until = self.failures_in_a_row = 0

    def down(self) -> Failure | None:
        return self._down[1] if self._down and monotonic() < self._down[0] else None

    def connections(self, origin: str, trusted: bool) -> Connections:
        if (origin, trusted) not in self._pools:
            self._pools[origin, trusted] = Connections(self._network, origin, trusted)
        return self._pools[origin, trusted]

    async def disconnect(self) -> None:
        pools, self._pools, self._peak = self._pools, {}, 0
        for pool in pools.values():
            await pool.close()
