"""Requests as a polite crawler makes them: within robots.txt, with retries, through outages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import host_of, origin_of
from trawline.runtime import metrics
from trawline_fetcher.http.answers import Answer, Failure
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.session import Session
from trawline_fetcher.politeness import retries
from trawline_fetcher.politeness.health import DOWN_SECONDS, Health, Sleep
from trawline_fetcher.politeness.origin import Origin
from trawline_fetcher.politeness.robots import Robots
from trawline_fetcher.politeness.robots_reader import read_robots
from trawline_fetcher.politeness.sender import MAX_RETRY_AFTER, Sender
from trawline_fetcher.politeness.throttle import Throttle
from trawline_fetcher.politeness.throttles import Throttles

_ROBOTS_SECONDS = 24 * 3600
_LONG_CRAWL_DELAY = 2
# A URL is tried afresh after each outage, but less often if it may be what brings the site down.
_MAX_OUTAGES = 10
_MAX_OUTAGES_BEGUN = 3
# A site that is in maintenance from the start is not waited for as one that went down is.
_MAX_WAIT_FOR_FIRST_PAGE = 75


@dataclass(slots=True)
class _Download:
    url: str
    origin: Origin
    send: Callable[[], Awaitable[tuple[Answer, float | None]]]
    sleep: Sleep
    requests: int = 0


class Downloader:
    """One job's downloads from one host."""

    def __init__(
        self,
        session: Session,
        throttle: Throttle,
        throttles: Throttles,
        may_send: Callable[[], bool],
    ) -> None:
        self.session = session
        self.sender = Sender(session, throttle, may_send)
        self._throttle = throttle
        self._throttles = throttles
        self._may_send = may_send
        self._origins = throttle.origins(session.id)

    def origin(self, name: str) -> Origin:
        if name not in self._origins:
            health = Health(name, self._throttles.patience, self._throttle.clock)
            self._origins[name] = Origin(health)
        return self._origins[name]

    def why_waiting(self) -> str:
        """For people. Empty unless the host itself is holding requests up."""
        outages = (origin.health.waiting for origin in self._origins.values())
        if why := next(filter(None, outages), self._throttle.why_paused()):
            return why
        if (delay := self.sender.crawl_delay()) >= _LONG_CRAWL_DELAY:
            return f"{self._throttle.host} asks for {delay:g} s between requests (Crawl-delay)"
        return ""

    def note_good(self, url: str) -> None:
        """A page, or robots.txt, that the site has given, and so can be probed with."""
        name = origin_of(url)
        health = self.origin(name).health
        if not health.has_given_a_page():
            self.session.unsaved_known_good[name] = url
        health.known_good = url

    async def get(
        self, url: str, extra_headers: Mapping[str, str], limit_for: BodyLimit, sleep: Sleep
    ) -> tuple[Answer, int]:
        """The last answer, and how many requests it took."""
        send = partial(self.sender.send, url, extra_headers, limit_for, True)
        download = _Download(url, self.origin(origin_of(url)), send, sleep)
        answer = await self._get_through_outages(download)
        return answer, download.requests

    async def _get_through_outages(self, download: _Download) -> Answer:
        health, begun = download.origin.health, 0
        for _ in range(_MAX_OUTAGES):
            outages = health.outages
            answer = await self._get_with_retries(download)
            if not retries.may_be_outage(answer):
                return answer
            pause = min(max(0.5, 4 * self._throttle.interval()), 5)
            await health.check_after(answer, self._probe, download.sleep, pause)
            if down := health.down():
                return down
            if health.outages == outages:
                return await self._last_attempt(download, answer)
            begun += health.first_to_fail == download.url
            if begun == _MAX_OUTAGES_BEGUN:
                break
        return answer

    async def _get_with_retries(self, download: _Download) -> Answer:
        attempts = 1
        while retries.may_be_outage(answer := await self._attempt(download, attempts)):
            pause = retries.pause_before_retry(answer, attempts)
            # A timeout is slow to repeat, so its one retry is the last attempt.
            if pause is None or (isinstance(answer, Failure) and answer.reason == Reason.TIMEOUT):
                break
            attempts += 1
            await download.sleep(pause)
        return answer

    async def _last_attempt(self, download: _Download, answer: Answer) -> Answer:
        """The site is up, but it may have come back only after the URL's last failure."""
        if not retries.is_unreachable(answer):
            return answer
        return await self._attempt(download, 1)

    async def _attempt(self, download: _Download, attempts: int) -> Answer:
        health = download.origin.health
        if health.is_in_doubt():
            await health.settle_doubt(self._probe)
        if down := health.down():
            return down
        answer, started = await download.send()
        if started is None:
            return answer
        if download.requests:
            metrics.FETCH_RETRIES.inc()
        download.requests += 1
        if retries.may_be_outage(answer):
            health.note_failure(download.url, answer, download.requests == 1)
        else:
            health.note_answer(started)
        self.sender.slow_down_for(answer, attempts, self._longest_wait(answer, download.origin))
        return answer

    def _longest_wait(self, answer: Answer, origin: Origin) -> float:
        """The longest Retry-After to sit out. The wait is the host's, so other jobs have a say."""
        if answer.status != 503 or origin.health.has_given_a_page():
            return MAX_RETRY_AFTER
        now = self._throttle.clock()
        origin.unavailable_since = origin.unavailable_since or now
        left = max(0, origin.unavailable_since + _MAX_WAIT_FOR_FIRST_PAGE - now)
        return left if self._throttle.job_count() == 1 else MAX_RETRY_AFTER

    async def _probe(self, url: str) -> Answer:
        answer, _ = await self.sender.send(url, {}, lambda *_: None, False)
        self.sender.slow_down_for(answer, 1)
        return answer

    async def robots(self, name: str) -> Robots | Failure:
        origin, clock = self.origin(name), self._throttle.clock
        if origin.robots_expire < clock():
            async with origin.reading_robots:
                if origin.robots_expire < clock():
                    await self._read_robots(origin)
        return origin.robots

    async def _read_robots(self, origin: Origin) -> None:
        health = origin.health
        origin.robots = await read_robots(health, self.session.agent, self._get_robots_file)
        was_read = isinstance(origin.robots, Robots)
        life = _ROBOTS_SECONDS if was_read else DOWN_SECONDS
        origin.robots_expire = self._throttle.clock() + life
        self.sender.apply_limits()
        if was_read and not health.known_good:
            self.note_good(health.robots_url)

    async def _get_robots_file(self, url: str, limit_for: BodyLimit) -> Answer:
        if (host := host_of(url)) == self._throttle.host:
            return await _get_with_simple_retries(self.sender, url, limit_for)
        async with self._throttles.borrow(host, self.session.options.timeout_seconds) as other:
            return await _get_with_simple_retries(
                Sender(self.session, other, self._may_send), url, limit_for
            )


async def _get_with_simple_retries(sender: Sender, url: str, limit_for: BodyLimit) -> Answer:
    """With retries, but no regard for the site's health."""
    attempts = 1
    while True:
        answer, started = await sender.send(url, {}, limit_for, False)
        if started is None:
            return answer
        sender.slow_down_for(answer, attempts)
        if (pause := retries.pause_before_retry(answer, attempts)) is None:
            return answer
        attempts += 1
        metrics.FETCH_RETRIES.inc()
        await asyncio.sleep(pause)
