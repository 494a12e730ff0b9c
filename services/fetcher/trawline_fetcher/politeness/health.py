"""Tells a site that is down from pages that are broken, and waits for the site to come back.

The test is a probe: a request for something that the site has given before in this job.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from itertools import cycle, repeat

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import host_of
from trawline_fetcher.clock import Clock, time_of_day
from trawline_fetcher.http.answers import Answer, Failure
from trawline_fetcher.politeness.retries import describe, is_unreachable, may_be_outage

# Requests a URL once.
Probe = Callable[[str], Awaitable[Answer]]
Sleep = Callable[[float], Awaitable[None]]

# How long URLs fail with no request, once their site has been given up on.
DOWN_SECONDS = 30
_FAILURES_BEFORE_PROBE = 6
# So many URLs in a row are an outage even if the probe works, as it may from a cache.
_MANY_URLS = 20
_PROBE_PAUSES = (0.5, 5)


class Health:
    """One origin, as one job finds it."""

    def __init__(self, origin: str, patience: float, clock: Clock) -> None:
        self.robots_url = f"{origin}/robots.txt"
        # The last page that it gave, or else its robots.txt. Empty if it has never answered.
        self.known_good = ""
        # How often it has come back, and the URL that was the first to fail the last time.
        self.outages = 0
        self.first_to_fail = ""
        # For people: what is being waited for.
        self.waiting = ""
        self._patience = patience
        self._clock = clock
        self._probing = asyncio.Lock()
        self._down: tuple[float, Failure] | None = None
        self._is_patient = self._waits_for_many = True
        # When the last request that was answered began.
        self._last_answered = -math.inf
        # Since then: the failed requests, the URLs whose first one failed, and whether any failure
        # was one to get through.
        self._failures = 0
        self._failing: list[str] = []
        self._unreachable = False
        self._next_probe = _FAILURES_BEFORE_PROBE

    def has_given_a_page(self) -> bool:
        return self.known_good not in ("", self.robots_url)

    def note_answer(self, started: float) -> None:
        self._last_answered = max(self._last_answered, started)
        self._is_patient = True
        if self._failures:
            self._forget_failures()

    def note_failure(self, url: str, answer: Answer, is_first_attempt: bool) -> None:
        if not self._failures:
            self.first_to_fail = url
        self._failures += 1
        self._unreachable |= is_unreachable(answer)
        if is_first_attempt and len(self._failing) < _MANY_URLS:
            self._failing.append(url)

    def _forget_failures(self) -> None:
        self._failures, self._failing, self._unreachable = 0, [], False
        self._next_probe = _FAILURES_BEFORE_PROBE

    def down(self) -> Failure | None:
        return self._down[1] if self._down and self._clock() < self._down[0] else None

    def is_in_doubt(self) -> bool:
        return self._failures >= self._next_probe or self._probing.locked()

    async def settle_doubt(self, probe: Probe) -> None:
        """After a run of failures, return once the site is known to be up, or is `down`."""
        async with self._probing:
            if self._failures >= self._next_probe:
                self._next_probe = 2 * self._failures
                await self._check(probe, self._unreachable)

    async def check_after(self, failure: Answer, probe: Probe, sleep: Sleep, pause: float) -> None:
        """Return once the site has answered a later request, or is `down`."""
        failed_at, seen, unreachable = self._clock(), -1, is_unreachable(failure)
        # What happens to the site's other URLs may save a probe, or show that many fail.
        while unreachable and seen < self._failures and len(self._failing) < _MANY_URLS:
            seen = self._failures
            await sleep(pause)
        async with self._probing:
            if self._last_answered < failed_at and not self.down():
                await self._check(probe, unreachable)
            if unreachable and len(self._failing) >= _MANY_URLS:
                await self._check_many(probe)

    async def _check(self, probe: Probe, unreachable: bool) -> None:
        # A proxy often serves robots.txt itself. A plain 500 comes from the site behind it.
        needs_page = unreachable or len(self._failing) >= _MANY_URLS
        url, started = self.known_good if needs_page else self.robots_url, self._clock()
        answer = await probe(url)
        if may_be_outage(answer):
            answer = await self.wait_for(probe, repeat(url), answer)
        if may_be_outage(answer):
            reason = Reason.RATE_LIMITED if answer.status == 429 else Reason.HOST_DOWN
            self._give_up(Failure(reason, describe(answer)))
        else:
            self._last_answered = max(self._last_answered, started)

    async def _check_many(self, probe: Probe) -> None:
        """Many URLs fail, and yet the probe works."""
        if not self.has_given_a_page():
            self._give_up(Failure(Reason.HOST_DOWN, f"no page yet, and {_MANY_URLS} failed"))
        elif self._waits_for_many:
            detail = f"{_MANY_URLS} pages in a row failed"
            trouble = Failure(Reason.HOST_DOWN, detail, transient=True)
            answer = await self.wait_for(probe, cycle(self._failing), trouble)
            # If they stay broken, the rest of the site may still be sound.
            self._waits_for_many, self._is_patient = not may_be_outage(answer), True

    async def wait_for(self, probe: Probe, urls: Iterator[str], answer: Answer) -> Answer:
        """Probe until an answer is no sign of an outage, or patience ends. Returns the last."""
        if not (self.known_good and self._is_patient):
            return answer
        deadline, pause = self._clock() + self._patience, _PROBE_PAUSES[0]
        self.waiting = (
            f"{host_of(self.robots_url)} is down ({describe(answer)}); "
            f"waiting for it until {time_of_day(self._patience)}"
        )
        try:
            while may_be_outage(answer) and (left := deadline - self._clock()) > 0:
                await asyncio.sleep(min(pause, left))
                answer, pause = await probe(next(urls)), min(2 * pause, _PROBE_PAUSES[1])
        finally:
            self.waiting = ""
        self._is_patient = not may_be_outage(answer)
        self.outages += self._is_patient
        self._forget_failures()
        return answer

    def _give_up(self, why: Failure) -> None:
        self._down = (self._clock() + DOWN_SECONDS, why)
        self._forget_failures()
