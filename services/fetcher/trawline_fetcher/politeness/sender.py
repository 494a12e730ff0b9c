"""Single requests from one job to one host, each in its turn."""

import asyncio
import math
from collections.abc import Callable
from typing import Any

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import origin_of
from trawline.runtime import metrics
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.session import Request, Session
from trawline_fetcher.politeness.retries import asked_wait, may_be_outage
from trawline_fetcher.politeness.robots import Robots
from trawline_fetcher.politeness.shared_hosts import SharedHosts
from trawline_fetcher.politeness.throttle import MAX_PENALTY, Limits, Throttle

MAX_RETRY_AFTER = 300
MAX_CRAWL_DELAY = 60
# A bot check is not retried, so only a short wait is worth making for the host's other URLs.
_MAX_RETRY_AFTER_BOT_CHECK = 5
_RESPONSES = [metrics.RESPONSES.labels(f"{n}xx" if n else "none") for n in range(10)]


class Sender:
    """A guest sends to a host whose pages another fetcher may own."""

    def __init__(
        self,
        session: Session,
        throttle: Throttle,
        may_send: Callable[[], bool],
        shared: SharedHosts | None,
        is_guest: bool,
    ) -> None:
        self._shared, self._is_guest = shared, is_guest
        self._session = session
        self._throttle = throttle
        self._may_send = may_send
        # The tasks that have a request for a page in flight.
        self.sending: set[asyncio.Task[Any] | None] = set()
        # Seconds for which the host may still hold requests back, before they fail instead.
        self.wait_left = math.inf
        self.apply_limits()

    def crawl_delay(self) -> float:
        files = (origin.robots for origin in self._throttle.origins(self._session.id).values())
        delays = (file.crawl_delay or 0 for file in files if isinstance(file, Robots))
        return min(max(delays, default=0), MAX_CRAWL_DELAY)

    def apply_limits(self) -> None:
        options = self._session.options
        interval = max(1 / options.rate, self.crawl_delay())
        self._throttle.set_limits(self._session.id, Limits(interval, options.connections))

    async def send(
        self, request: Request, limit_for: BodyLimit, is_page: bool = False
    ) -> tuple[Answer, float | None]:
        """The answer, and when the request began: None if the host refuses requests for now."""
        throttle, job = self._throttle, self._session.id
        if refusal := throttle.refusal():
            return refusal, None
        if not (shared := self._sharing()):
            await throttle.take_turn(job)
            if not (shared := self._sharing()):
                return await self._send_in_turn(request, limit_for, is_page)
            throttle.end_turn(job)
        async with shared.turn(throttle, self._session.options.timeout_seconds):
            await throttle.take_turn(job)
            return await self._send_in_turn(request, limit_for, is_page)

    def _sharing(self) -> SharedHosts | None:
        """None while this fetcher has the host to itself."""
        shared = self._shared
        is_shared = shared and (self._is_guest or self._throttle.host in shared.with_guests)
        return shared if is_shared else None

    async def _send_in_turn(
        self, request: Request, limit_for: BodyLimit, is_page: bool
    ) -> tuple[Answer, float | None]:
        throttle, task = self._throttle, asyncio.current_task()
        try:
            if not self._may_send():
                raise asyncio.CancelledError
            if refusal := throttle.refusal():
                return refusal, None
            if is_page:
                self.sending.add(task)
            started = throttle.clock()
            answer = await self._request(request, limit_for)
        finally:
            self.sending.discard(task)
            throttle.end_turn(self._session.id)
        self._note(answer, throttle.clock() - started)
        return answer, started

    async def _request(self, request: Request, limit_for: BodyLimit) -> Answer:
        session, url, origin = self._session, request.url, origin_of(request.url)
        headers, sign_ins = session.headers(url, origin, request.headers), session.sign_ins
        if self._throttle.has_surplus_connection():
            headers["Connection"] = "close"
        connections = self._throttle.connections(origin, session.trusts(origin))
        seconds = session.options.timeout_seconds
        answer = await connections.get(
            url, headers, seconds, limit_for, request.method, request.body
        )
        cookies = answer.headers.getall("Set-Cookie", ()) if isinstance(answer, Response) else ()
        # A late answer to an ended session would replace the new session's cookie.
        if cookies and session.sign_ins == sign_ins:
            session.keep_cookies(url, cookies)
        return answer

    def _note(self, answer: Answer, seconds: float) -> None:
        metrics.REQUEST_SECONDS.observe(seconds)
        _RESPONSES[answer.status // 100 % 10].inc()
        if isinstance(answer, Response) and not may_be_outage(answer):
            self._throttle.note_answer(seconds)

    def slow_down_for(self, answer: Answer, attempts: int, limit: float = MAX_RETRY_AFTER) -> None:
        """Hold back all requests to the host if it asks, or fail them if it asks past `limit`."""
        throttle, limit = self._throttle, max(0, min(limit, self.wait_left))
        if isinstance(answer, Failure):
            if (asked := answer.retry_after or 0) > _MAX_RETRY_AFTER_BOT_CHECK:
                throttle.refuse(Failure(answer.reason, answer.detail), min(asked, MAX_RETRY_AFTER))
            elif asked:
                throttle.pause(asked, answer.status)
        elif (wait := asked_wait(answer, attempts)) is None:
            if answer.status == 503:
                throttle.slow_down(ceiling=0.25)
        elif wait > limit:
            why = f"it asked for a wait of {wait:,.0f} s; the limit is {limit:.0f}"
            throttle.refuse(Failure(Reason.RATE_LIMITED, why), min(wait, MAX_RETRY_AFTER))
        else:
            throttle.slow_down(ceiling=MAX_PENALTY if answer.status == 429 else 1)
            throttle.pause(wait, answer.status)
            self.wait_left -= max(wait, throttle.interval())
