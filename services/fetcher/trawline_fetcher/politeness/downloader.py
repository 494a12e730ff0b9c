"""Requests as a polite crawler makes them: within robots.txt, with retries, through outages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import host_of, origin_of
from trawline.runtime import metrics
from trawline_fetcher.http.answers import Answer, Failure
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.session import Request, Session
from trawline_fetcher.login.watch import Watch
from trawline_fetcher.politeness import retries
from trawline_fetcher.politeness.health import DOWN_SECONDS, Health, Sleep
from trawline_fetcher.politeness.origin import Origin
from trawline_fetcher.politeness.robots import Robots
from trawline_fetcher.politeness.robots_reader import read_robots
from trawline_fetcher.politeness.sender import MAX_RETRY_AFTER, Sender
from trawline_fetcher.politeness.throttle import Throttle
from trawline_fetcher.politeness.throttles import Throttles

T = TypeVar("T")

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
        is_guest: bool = False,
    ) -> None:
        self.session = session
        self.network = throttles.network
        self.patience = throttles.patience
        self.sender = Sender(session, throttle, may_send, throttles.shared, is_guest)
        self._is_guest = is_guest
        self._throttle = throttle
        self._throttles = throttles
        self._may_send = may_send
        self._origins = throttle.origins(session.id)

    def for_host_of(self, url: str) -> "Downloader":
        if (host := host_of(url)) == self._throttle.host:
            return self
        session, throttles, may_send = self.session, self._throttles, self._may_send
        return Downloader(session, throttles.get(host), throttles, may_send, is_guest=True)

    def signed_out(self) -> "Downloader":
        """One that starts with no cookies, keeps those that it gets apart, and never signs in."""
        session = self.session.without_cookies()
        return Downloader(session, self._throttle, self._throttles, self._may_send, self._is_guest)

    def interval(self) -> float:
        return self._throttle.interval()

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
        """The last answer, and how many requests it took. Signs in if the job has a login."""
        request = Request(url, headers=extra_headers)
        send = partial(self.sender.send, request, limit_for, True)
        download = _Download(url, self.origin(origin_of(url)), send, sleep)
        if not self.session.keeper:
            return await self._get_through_outages(download), download.requests

        async def attempt(watch: Watch) -> Answer:
            answer = await self._get_through_outages(download)
            watch.note_document(request, answer)
            return answer

        return await self.signed_in(url, attempt), download.requests

    async def signed_in(self, url: str, attempt: Callable[[Watch], Awaitable[T]]) -> T | Failure:
        """Make the attempt at a page, and again if what it notes shows that the session ended.

        The attempt must not call `get`, which would wait for it.
        """
        if keeper := self.session.keeper:
            return await keeper.run(self, url, attempt)
        return await attempt(Watch())

    async def send(self, request: Request, limit_for: BodyLimit) -> Answer:
        """One request, to any host. It is not retried, and robots.txt is not asked."""
        sender = self.for_host_of(request.url).sender
        answer, started = await sender.send(request, limit_for)
        if started is not None:
            sender.slow_down_for(answer, 1)
        return answer

    async def send_with_retries(self, request: Request, limit_for: BodyLimit) -> Answer:
        """To any host. Only the downloader's own is waited for through an outage."""
        if (other := self.for_host_of(request.url)) is not self:
            return await _with_simple_retries(other.sender, request, limit_for)
        send = partial(self.sender.send, request, limit_for)
        origin = self.origin(origin_of(request.url))
        return await self._get_through_outages(_Download(request.url, origin, send, asyncio.sleep))

    async def get_for_script(self, request: Request, limit_for: BodyLimit) -> Answer:
        """To any host, within its robots.txt. It never signs in."""
        robots = await self.for_host_of(request.url).robots(origin_of(request.url))
        if isinstance(robots, Failure):
            return robots
        if rule := robots.forbidding_rule(request.url):
            return Failure(Reason.ROBOTS, f"robots.txt {rule}")
        return await self.send_with_retries(request, limit_for)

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
        answer, _ = await self.sender.send(Request(url), lambda *_: None)
        self.sender.slow_down_for(answer, 1)
        return answer

    async def robots(self, name: str) -> Robots | Failure:
        """Every request for a page asks this first, so a job that cannot sign in stops here."""
        if self.session.failure:
            return self.session.failure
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
        if self.session.ignores_robots(health.robots_url):
            origin.robots = _without_rules(origin.robots)
        life = _ROBOTS_SECONDS if was_read else DOWN_SECONDS
        origin.robots_expire = self._throttle.clock() + life
        self.sender.apply_limits()
        if was_read and not health.known_good:
            self.note_good(health.robots_url)

    async def _get_robots_file(self, url: str, limit_for: BodyLimit) -> Answer:
        return await _with_simple_retries(self.for_host_of(url).sender, Request(url), limit_for)


def _without_rules(robots: Robots | Failure) -> Robots | Failure:
    """The sitemaps are still of use, and a host that cannot be reached is still a failure."""
    if isinstance(robots, Robots):
        return Robots(sitemaps=robots.sitemaps)
    return Robots() if robots.reason == Reason.ROBOTS_UNREACHABLE else robots


async def _with_simple_retries(sender: Sender, request: Request, limit_for: BodyLimit) -> Answer:
    """With retries, but no regard for the site's health."""
    attempts = 1
    while True:
        answer, started = await sender.send(request, limit_for)
        if started is None:
            return answer
        sender.slow_down_for(answer, attempts)
        if (pause := retries.pause_before_retry(answer, attempts)) is None:
            return answer
        attempts += 1
        metrics.FETCH_RETRIES.inc()
        await asyncio.sleep(pause)
