"""Decides whether a downloaded page is rendered, and gives the answer to store."""

from multidict import CIMultiDict, CIMultiDictProxy

from trawline.crawl.urls import request_url
from trawline.page.media_types import HTML, readable_type
from trawline.v1.crawl_pb2 import CrawlOptions
from trawline.v1.pipeline_pb2 import Fetched
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.render.errors import NoBrowser
from trawline_fetcher.render.gaps import gaps_of
from trawline_fetcher.render.shells import Look, has_script, look_at
from trawline_fetcher.render.visit import Visit, redirect_to


def known_shell(downloader: Downloader, url: str) -> Response | None:
    """All the routes of an application have one document, which the job downloads once."""
    return downloader.network.renderer.cache.get(_key(downloader, url)) if "#" in url else None


def _key(downloader: Downloader, url: str) -> tuple[str, int, str]:
    return downloader.session.id, downloader.session.sign_ins, request_url(url)


async def render_if_needed(
    downloader: Downloader, fetched: Fetched, url: str, response: Response
) -> Answer:
    """`url` has the page's route, if any. Notes on the result why a shell stayed empty."""
    mode, is_route = downloader.session.options.render, "#" in url
    body, content_type = response.body or b"", response.headers.get("Content-Type", "")
    is_html = readable_type(content_type, url, body) == HTML
    look = look_at(body, content_type) if is_html else Look()
    is_asked_for = is_html and (mode == CrawlOptions.ALWAYS or (is_route and has_script(body)))
    if not (look.needs_scripts or is_asked_for):
        if is_route:
            return _without_route(url)
        # Looking for gaps reads a page's scripts, and a link check asks for each of them only once.
        is_as_served = mode == CrawlOptions.NEVER or downloader.session.is_check
        return (
            response if is_as_served else await _with_gaps_filled(downloader, url, response, look)
        )
    response, why = _without_validators(response), "--render never"
    if mode != CrawlOptions.NEVER:
        try:
            return await _render(downloader, fetched, url, response)
        except NoBrowser as error:
            if mode == CrawlOptions.ALWAYS:
                return Failure(error.reason, error.detail, response.status)
            why = error.detail
    fetched.why_empty = why if look.is_shell else ""
    return _without_route(url) if is_route else response


async def _render(downloader: Downloader, fetched: Fetched, url: str, shell: Response) -> Answer:
    if "#" in url:
        downloader.network.renderer.cache.put(_key(downloader, url), shell)
    answer, fetched.why_empty, _ = await Visit(downloader, url, shell).render()
    return answer


async def _with_gaps_filled(
    downloader: Downloader, url: str, served: Response, look: Look
) -> Answer:
    """If its scripts add nothing, the page is stored as if it had not been tried."""
    gaps, body = gaps_of(downloader, url), served.body or b""
    if not (found := await gaps.find(downloader, url, body, look)):
        return served
    response = _without_validators(served)
    try:
        answer = (await Visit(downloader, url, response).render()).answer
    except NoBrowser:
        return response
    if isinstance(answer, Failure) or not answer.body:
        return answer
    return answer if gaps.were_filled(found, body, answer.body) else response


def _without_validators(response: Response) -> Response:
    """A 304 for the document would say nothing about what its scripts load."""
    headers = CIMultiDict(response.headers)
    for name in ("ETag", "Last-Modified"):
        headers.popall(name, None)
    return Response(response.status, CIMultiDictProxy(headers), response.body)


def _without_route(url: str) -> Response:
    """Where no script runs, a route is only a place in its document."""
    return redirect_to(request_url(url))
