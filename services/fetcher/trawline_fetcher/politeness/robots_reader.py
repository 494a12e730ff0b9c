"""Gets an origin's robots.txt as RFC 9309 says: a missing file allows all, an unreachable none."""

from collections.abc import Awaitable, Callable
from itertools import repeat

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import hostname, request_url
from trawline_fetcher.http.answers import Answer, Failure
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.headers import REDIRECTS, location
from trawline_fetcher.politeness.health import Health
from trawline_fetcher.politeness.retries import describe, may_be_outage
from trawline_fetcher.politeness.robots import Robots

_MAX_BYTES = 10 << 20
_MAX_REDIRECTS = 5
_NO_CONTACT = (Reason.DNS, Reason.TLS, Reason.CONNECTION)
_SAY_MORE_THAN_UNREACHABLE = (
    *_NO_CONTACT,
    Reason.PRIVATE_ADDRESS,
    Reason.RATE_LIMITED,
    Reason.BOT_CHECK,
)


async def read_robots(
    health: Health, agent: str, get: Callable[[str, BodyLimit], Awaitable[Answer]]
) -> Robots | Failure:
    """A site that has answered in this job is waited for."""
    last_url = health.robots_url

    async def follow(url: str) -> Answer:
        nonlocal last_url
        for _ in range(_MAX_REDIRECTS + 1):
            last_url, answer = url, await get(url, _body_limit)
            if isinstance(answer, Failure) or answer.status not in REDIRECTS:
                break
            if not (target := location(url, answer.headers)):
                break
            url = request_url(target)
        return answer

    answer = await follow(health.robots_url)
    if may_be_outage(answer):
        answer = await health.wait_for(follow, repeat(health.robots_url), answer)
    is_elsewhere = hostname(last_url) != hostname(health.robots_url)
    if is_elsewhere and isinstance(answer, Failure) and answer.reason in _NO_CONTACT:
        # Another host's failure says nothing about this one's pages.
        return Failure(Reason.ROBOTS_UNREACHABLE, f"{last_url}: {describe(answer)}")
    return _rules(answer, agent, last_url)


def _rules(answer: Answer, agent: str, url: str) -> Robots | Failure:
    is_error = answer.status >= 500 or answer.status == 429
    if isinstance(answer, Failure):
        if answer.reason == Reason.BOT_CHECK and answer.status and not is_error:
            return Robots()  # By its status there are no rules, and the pages may be let through.
        if answer.reason in _SAY_MORE_THAN_UNREACHABLE:
            return answer
    elif not is_error:
        return Robots() if answer.body is None else Robots.parse(answer.body, agent, url)
    return Failure(Reason.ROBOTS_UNREACHABLE, f"{url}: {describe(answer)}")


def _body_limit(status: int, _: object) -> int | None:
    return _MAX_BYTES if 200 <= status < 300 else None
