"""Requests as a polite crawler makes them: in turn, within robots.txt, with retries."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from email.utils import parsedate_to_datetime
from time import monotonic
from typing import Any
from urllib.parse import quote

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import host_of, join, origin_of, request_url
from trawline.runtime import metrics
from trawline_fetcher.http.client import BodyLimit, Connections, Failure, Network, Response
from trawline_fetcher.http.session import Session
from trawline_fetcher.politeness.robots import Robots
from trawline_fetcher.politeness.throttle import Limits, RobotsFile, Throttle

ATTEMPTS = 3
ATTEMPTS_WHEN_ASKED_TO_WAIT = 6
MAX_RETRY_AFTER = 300
MAX_CRAWL_DELAY = 60
REDIRECTS = (301, 302, 303, 307, 308)
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_ROBOTS_BYTES = 10 << 20
_ROBOTS_REDIRECTS = 5
_ROBOTS_SECONDS = 24 * 3600
_DOWN_SECONDS = 30
_SUSPICIOUS_FAILURES = 6
_PROBE_PAUSES = (0, 1, 2, 4)
_RESPONSES = [metrics.RESPONSES.labels(f"{n}xx" if n else "none") for n in range(10)]


class Downloader:
    """One job's dealings with one host."""

    def __init__(
        self, session: Session, host: Throttle, network: Network, may_send: Callable[[], bool]
    ) -> None:
        self.session = session
        self.host = host
        self._network = network
        self._may_send = may_send
        # The tasks that have a request in flight.
        self.sending: set[asyncio.Task[Any] | None] = set()
        self._limits = Limits(max(0, 1 / session.options.rate), session.options.connections)

    def apply_limits(self) -> None:
        files = (
            file.rules for (job, _), file in self.host.robots.items() if job == self.session.id
        )
        delay = max((r.crawl_delay or 0 for r in files if isinstance(r, Robots)), default=0)
        interval = max(self._limits.interval, min(delay, MAX_CRAWL_DELAY))
        self.host.set_limits(self.session.id, self._limits._replace(interval=interval))

    async def get(
        self,
        url: str,
        extra_headers: Mapping[str, str],
        limit_for: BodyLimit,
        rest: Callable[[float], Awaitable[None]] | None = None,
    ) -> tuple[Response | Failure, int]:
        """The last answer, and how many requests it took. Pages give a `rest` to wait with."""
        attempts = 0
        while True:
            if rest and self.host.failures_in_a_row >= _SUSPICIOUS_FAILURES:
                await self._check_host(origin_of(url))
            answer = self.host.down() or await self._send(url, extra_headers, limit_for)
            if answer is self.host.down():
                return answer, attempts
            attempts += 1
            if (pause := self._pause_before_retry(answer, attempts)) is None:
                return answer, attempts
            metrics.FETCH_RETRIES.inc()
            await (rest or asyncio.sleep)(pause)

    async def _send(
        self, url: str, extra: Mapping[str, str], limit_for: BodyLimit, seconds: float = 0
    ) -> Response | Failure:
        host, session, task = self.host, self.session, asyncio.current_task()
        await host.take_turn(session.id)
        try:
            if not self._may_send():
                raise asyncio.CancelledError
            if down := host.down():
                return down
            self.sending.add(task)
            origin = origin_of(url)
            headers = session.headers(url, origin)
            headers.update(extra)
            if host.has_surplus_connection():
                headers["Connection"] = "close"
            started = monotonic()
            answer = await host.connections(origin, session.trusts(origin)).get(
                url, headers, seconds or session.options.timeout_seconds, limit_for
            )
        finally:
            self.sending.discard(task)
            host.end_turn(session.id)
        self._note(url, answer, monotonic() - started)
        return answer

    def _note(self, url: str, answer: Response | Failure, seconds: float) -> None:
        metrics.REQUEST_SECONDS.observe(seconds)
        _RESPONSES[answer.status // 100 % 10].inc()
        if isinstance(answer, Failure):
            self.host.failures_in_a_row += answer.passing
            return
        if cookies := answer.headers.getall("Set-Cookie", ()):
            self.session.keep_cookies(url, cookies)
        if answer.status in _PASSING_STATUSES:
            self.host.failures_in_a_row += "Retry-After" not in answer.headers
        else:
            self.host.note_answer(seconds)

    def _pause_before_retry(self, answer: Response | Failure, attempts: int) -> float | None:
        backoff = 0.5 * 3.0 ** (attempts - 1)
        if isinstance(answer, Failure):
            allowed = ATTEMPTS - (answer.reason == Reason.TIMEOUT)
            return backoff if answer.passing and attempts < allowed else None
        if answer.status not in _PASSING_STATUSES:
            return None
        asked = retry_after(answer) if answer.status in (429, 503) else None
        if asked is not None and asked > MAX_RETRY_AFTER:
            why = f"it asked for a wait of {asked:,.0f} s; the limit is {MAX_RETRY_AFTER}"
            self.host.give_up(Failure(Reason.RATE_LIMITED, why), MAX_RETRY_AFTER)
            return None
        if asked is not None or answer.status == 429:
            self.host.slow_down(2.0 ** (attempts - 1) if asked is None else asked)
            if attempts >= ATTEMPTS_WHEN_ASKED_TO_WAIT:
                self.host.failures_in_a_row += _SUSPICIOUS_FAILURES
            return 0 if attempts < ATTEMPTS_WHEN_ASKED_TO_WAIT else None
        if answer.status == 503:
            self.host.slow_down(0.05, ceiling=0.25)
        return backoff if attempts < ATTEMPTS else None

    async def _check_host(self, origin: str) -> None:
        """Tell a dead host from a run of bad pages by asking for a file that it gave before."""
        async with self.host.inquiry:
            if self.host.failures_in_a_row < _SUSPICIOUS_FAILURES:
                return
            for pause in _PROBE_PAUSES:
                await asyncio.sleep(pause)
                seconds = min(5, self.session.options.timeout_seconds)
                answer = await self._send(f"{origin}/robots.txt", {}, lambda *_: None, seconds)
                if not (problem := _problem_with(answer)):
                    self.host.failures_in_a_row = 0
                    return
            self.host.give_up(Failure(Reason.HOST_DOWN, problem), _DOWN_SECONDS)

    async def robots(self, origin: str) -> Robots | Failure:
        key = (self.session.id, origin)
        file = self.host.robots.get(key)
        if file is None or file.expires < monotonic():
            async with self.host.inquiry:
                if self.host.robots.get(key) is file:
                    rules = await self._fetch_robots(f"{origin}/robots.txt")
                    life = _ROBOTS_SECONDS if isinstance(rules, Robots) else _DOWN_SECONDS
                    self.host.robots[key] = RobotsFile(rules, monotonic() + life)
                    self.apply_limits()
        return self.host.robots[key].rules

    async def _fetch_robots(self, url: str) -> Robots | Failure:
        """RFC 9309: a missing file allows everything, and an unreachable one nothing."""
        own_host = host_of(url)
        for _ in range(_ROBOTS_REDIRECTS + 1):
            if host_of(url) == own_host:
                answer, _ = await self.get(url, {}, _robots_limit)
            else:
                answer = await self._get_elsewhere(url)
            if isinstance(answer, Failure) and answer.reason in _SAY_MORE_THAN_UNREACHABLE:
                return answer
            if isinstance(answer, Failure) or _problem_with(answer):
                return Failure(Reason.ROBOTS_UNREACHABLE, f"{url}: {_problem_with(answer)}")
            if answer.body is not None:
                return Robots.parse(answer.body, self.session.agent, url)
            if answer.status not in REDIRECTS or not (target := location(url, answer)):
                break
            url = request_url(target)
        return Robots()

    async def _get_elsewhere(self, url: str) -> Response | Failure:
        origin, session = origin_of(url), self.session
        connections = Connections(self._network, origin, session.trusts(origin))
        try:
            headers, seconds = session.headers(url, origin), session.options.timeout_seconds
            return await connections.get(url, headers, seconds, _robots_limit)
        finally:
            await connections.close()


_SAY_MORE_THAN_UNREACHABLE = (
    *(Reason.PRIVATE_ADDRESS, Reason.DNS, Reason.TLS, Reason.CONNECTION),
    *(Reason.HOST_DOWN, Reason.RATE_LIMITED),
)


def _robots_limit(status: int, _: object) -> int | None:
    return _ROBOTS_BYTES if 200 <= status < 300 else None


def _problem_with(answer: Response | Failure) -> str:
    if isinstance(answer, Failure):
        return answer.detail
    return f"HTTP {answer.status}" if answer.status >= 500 or answer.status == 429 else ""


def location(url: str, response: Response) -> str | None:
    """Where a redirect leads. Bytes beyond ASCII are escaped just as they came."""
    if (value := response.headers.get("Location")) is None:
        return None
    return join(url, quote(value.encode(errors="surrogateescape"), safe=bytes(range(32, 127))))


def retry_after(response: Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    try:
        if value.isdecimal():
            return float(value)
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
