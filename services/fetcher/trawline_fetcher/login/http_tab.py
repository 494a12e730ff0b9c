"""Moves through a site's pages over plain HTTP, as a browser with no scripts would."""

from collections.abc import Mapping

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import origin_of, request_url
from trawline.page.action_urls import action_in_url
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.headers import REDIRECTS, location
from trawline_fetcher.http.session import Request
from trawline_fetcher.login.destinations import check_destination
from trawline_fetcher.login.errors import NeedsBrowser, SignInError, Unanswered, Unreachable, shown
from trawline_fetcher.login.forms import Form, relay_form
from trawline_fetcher.login.page import Page
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.retries import describe, may_be_outage

MAX_PAGE_BYTES = 5 << 20
_MAX_HOPS = 20
_MAX_REFRESH_SECONDS = 5
# The site takes no plain form there, so a script is meant to send it.
_NOT_FOR_FORMS = (404, 405, 415, 501)


class HttpTab:
    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader

    async def open(self, url: str) -> Page:
        request = Request(request_url(url))
        return await self._follow(request, await self._send(request))

    async def submit(self, form: Form, extra: Mapping[str, str]) -> Page:
        request = form.as_request(extra)
        for _ in range(_MAX_HOPS):
            check_destination(self._downloader.session, form.page.url, request.url)
            answer = await self._send(request)
            if answer.status not in (307, 308) or not (target := _target(request, answer)):
                break
            request = request._replace(url=target)
        if form.asks_password:
            check_answered(request, answer)
        if answer.status in _NOT_FOR_FORMS:
            raise NeedsBrowser(f"{shown(request.url)} takes no plain form ({describe(answer)})")
        return await self._follow(request, answer)

    async def _follow(self, request: Request, answer: Answer) -> Page:
        for _ in range(_MAX_HOPS):
            if isinstance(answer, Failure) or may_be_outage(answer):
                raise error_for(request, answer)
            if target := _target(request, answer):
                keeps_body = answer.status in (307, 308)
                request = request._replace(url=target) if keeps_body else Request(target)
            elif onward := _onward(page := _page(request, answer)):
                request = onward
            else:
                return page
            answer = await self._send(request)
        raise SignInError(f"{shown(request.url)} redirects too often")

    async def _send(self, request: Request) -> Answer:
        return await send_step(self._downloader, request, html_limit)


async def send_step(downloader: Downloader, request: Request, limit_for: BodyLimit) -> Answer:
    """robots.txt is read for its Crawl-delay alone: the user has asked for these pages."""
    robots = await downloader.for_host_of(request.url).robots(origin_of(request.url))
    if isinstance(robots, Failure) and robots.reason != Reason.ROBOTS_UNREACHABLE:
        return robots
    send = downloader.send_with_retries if request.method == "GET" else downloader.send
    return await send(request, limit_for)


def error_for(request: Request, answer: Answer) -> SignInError:
    kind = Unreachable if may_be_outage(answer) else SignInError
    return kind(f"{shown(request.url)}: {describe(answer)}")


def check_answered(request: Request, answer: Answer) -> None:
    if isinstance(answer, Failure) or may_be_outage(answer) or answer.status > 501:
        raise Unanswered(f"sending the form to {shown(request.url)} gave: {describe(answer)}")


def html_limit(status: int, headers: Mapping[str, str]) -> int | None:
    is_html = "html" in headers.get("Content-Type", "html").lower()
    return MAX_PAGE_BYTES if is_html and status not in REDIRECTS else None


def _target(request: Request, answer: Answer) -> str | None:
    if isinstance(answer, Failure) or answer.status not in REDIRECTS:
        return None
    target = location(request.url, answer.headers)
    return target and request_url(target)


def _page(request: Request, response: Response) -> Page:
    content_type = response.headers.get("Content-Type", "")
    page = Page(request.url, response.body or b"", content_type, response.status)
    page.was_posted_to = request.method == "POST"
    return page


def _onward(page: Page) -> Request | None:
    """Where a page that is only a step on the way leads by itself."""
    if form := relay_form(page):
        request = form.as_request({})
        return None if action_in_url(request.url, False) else request
    seconds, target = page.document.meta_refresh(page.url) or (0, "")
    url = target and page.resolve(target)
    if not url or url == page.url or seconds > _MAX_REFRESH_SECONDS:
        return None
    is_fallback = page.document.select_one("noscript meta[http-equiv], input[type=password i]")
    return None if is_fallback or action_in_url(url, False) else Request(request_url(url))
