"""Single requests from one job to one host, each in its turn."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import origin_of
from trawline.runtime import metrics
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.session import Session
from trawline_fetcher.politeness.retries import asked_wait, may_be_outage
from trawline_fetcher.politeness.robots import Robots
from trawline_fetcher.politeness.throttle import MAX_PENALTY, Limits, Throttle

MAX_RETRY_AFTER = 300
MAX_CRAWL_DELAY = 60
# A bot check is not retried, so only a short wait is worth making for the host's other URLs.
_MAX_RETRY_AFTER_BOT_CHECK = 5
_RESPONSES = [metrics.RESPONSES.labels(f"{n}xx" if n else "none") for n in range(10)]


class Sender:
    def __init__(self, session: Session, throttle: Throttle, may_send: Callable[[], bool]) -> None:
        self._session = session
        self._throttle = throttle
        self._may_send = may_send
        # The tasks that have a request for a page in flight.
        self.sending: set[asyncio.Task[Any] | None] = set()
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
        self, url: str, extra_headers: Mapping[str, str], limit_for: BodyLimit, is_page: bool
    ) -> tuple[Answer, float | None]:
        """The answer, and when the request began: None if the host refuses requests for now."""
        throttle, task = self._throttle, asyncio.current_task()
        if refusal := throttle.refusal():
            return refusal, None
        await throttle.take_turn(self._session.id)
        try:
            if not self._may_send():
                raise asyncio.CancelledError
            if refusal := throttle.refusal():
                return refusal, None
            if is_page:
                self.sending.add(task)
            started = throttle.clock()
            answer = await self._request(url, extra_headers, limit_for)
        finally:
            self.sending.discard(task)
            throttle.end_turn(self._session.id)
        self._note(url, answer, throttle.clock() - started)
        return answer, started

    async def _request(self, url: str, extra: Mapping[str, str], limit_for: BodyLimit) -> Answer:
        session, origin = self._session, origin_of(url)
        headers = session.headers(url, origin)
        headers.update(extra)
        if self._throttle.has_surplus_connection():
            headers["Connection"] = "close"
        connections = self._throttle.connections(origin, session.trusts(origin))
        return await connections.get(url, headers, session.options.timeout_seconds, limit_for)

    def _note(self, url: str, answer: Answer, seconds: float) -> None:
        metrics.REQUEST_SECONDS.observe(seconds)
        _RESPONSES[answer.status // 100 % 10].inc()
        if isinstance(answer, Response):
            if cookies := answer.headers.getall("Set-Cookie", ()):
                self._session.keep_cookies(url, cookies)
            if not may_be_outage(answer):
                self._throttle.note_answer(seconds)

    def slow_down_for(self, answer: Answer, attempts: int, limit: float = MAX_RETRY_AFTER) -> None:
        """Hold back all requests to the host if it asks, or fail them if it asks past `limit`."""
        throttle = self._throttle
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
