"""The requests of a link check that are not those of a crawl: for files, and to other sites."""

from functools import partial

from multidict import CIMultiDictProxy

from trawline.check.kinds import file_ending, type_to_read
from trawline.page.media_types import HTML, declared_type
from trawline.v1.pipeline_pb2 import Fetched, Link
from trawline_fetcher.http.answers import Answer, Response
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.headers import REDIRECTS, location
from trawline_fetcher.http.session import Request
from trawline_fetcher.politeness import retries
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.health import Sleep

_EXTERNAL_ATTEMPTS = 2
# How long another site may keep a check waiting with Retry-After, in all and for one link.
_EXTERNAL_WAIT_SECONDS = 75
_RETRY_WAIT_SECONDS = 10
_READ_ON_OWN_SITE = ("css", "pdf")


def limit_waits(downloader: Downloader, link: Link) -> None:
    """Call before the first request, which is for robots.txt."""
    if link.role == Link.EXTERNAL:
        sender = downloader.sender
        sender.wait_left = min(sender.wait_left, _EXTERNAL_WAIT_SECONDS)


async def ask_briefly(
    downloader: Downloader, fetched: Fetched, url: str, sleep: Sleep
) -> Answer | None:
    """None if the URL is to be fetched as a crawl fetches it. Notes the attempts."""
    link = fetched.link
    if _may_use_head(downloader, link):
        answer = await _send(downloader, fetched, Request(url, "HEAD"), lambda *_: None)
        if _settles(url, answer):
            return answer
    if link.role != Link.EXTERNAL:
        return None
    limit_for = partial(body_limit, link, downloader.session.options.max_page_bytes)
    for attempt in range(1, _EXTERNAL_ATTEMPTS + 1):
        answer = await _send(downloader, fetched, Request(url), limit_for)
        pause = retries.pause_before_retry(answer, attempt)
        is_long = (retries.asked_wait(answer, attempt) or 0) > _RETRY_WAIT_SECONDS
        if pause is None or is_long or attempt == _EXTERNAL_ATTEMPTS:
            break
        await sleep(pause)
    return answer


def body_limit(link: Link, limit: int, status: int, headers: CIMultiDictProxy[str]) -> int | None:
    is_wanted = status in (200, 203) and type_to_read(link, headers.get("Content-Type", ""))
    return limit if is_wanted else None


def _may_use_head(downloader: Downloader, link: Link) -> bool:
    if not (ending := file_ending(link.url)) or link.is_seed or link.kind != Link.PAGE:
        return False
    # Only a body shows that a session has ended.
    is_read = ending in _READ_ON_OWN_SITE or bool(downloader.session.keeper)
    return link.role == Link.EXTERNAL or not is_read


def _settles(url: str, answer: Answer) -> bool:
    """Servers refuse HEAD with any status, or a redirect to an error page. Only a file counts."""
    if not isinstance(answer, Response):
        return False
    if answer.status in REDIRECTS:
        target = location(url, answer.headers)
        return bool(target and file_ending(target))
    is_page = declared_type(answer.headers.get("Content-Type", "")) == HTML
    return 200 <= answer.status < 300 and not is_page


async def _send(
    downloader: Downloader, fetched: Fetched, request: Request, limit_for: BodyLimit
) -> Answer:
    """One request, with no wait for a site that is down."""
    answer, started = await downloader.sender.send(request, limit_for, True)
    if started is not None:
        fetched.attempts += 1
        downloader.sender.slow_down_for(answer, 1)
    return answer
