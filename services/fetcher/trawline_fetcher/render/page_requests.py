"""Answers the requests of one page, within all the rules that the job's own requests keep."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from multidict import CIMultiDict, CIMultiDictProxy

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import origin_of, request_url
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.session import Request, site_of
from trawline_fetcher.login.watch import Watch
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.render.cache import Cache
from trawline_fetcher.render.traffic import DATA, DOCUMENT, STYLE, Ignored, PageRequest
from trawline_fetcher.render.writes import why_not_a_read

_MAX_REQUESTS = 2000
# A page that asks again and again is polling.
_MAX_REPEATS = 5
# Applications are often larger than any page.
MAX_FILE_BYTES = 32 << 20
# They differ from page to page, and seldom change the answer.
_NOT_IN_KEY = ("referer", "cookie")
_MAX_MISSES = 20


class PageLeft(Exception):
    """A script sent the browser to another page."""

    def __init__(self, url: str) -> None:
        self.url = url


class Miss(NamedTuple):
    """A script, or data, that the page asked for and did not get."""

    request: PageRequest
    answer: Answer


class PageRequests:
    def __init__(
        self, downloader: Downloader, cache: Cache, watch: Watch, url: str, shell: Response | None
    ) -> None:
        self._downloader, self._session = downloader, downloader.session
        self._cache = cache
        self._watch = watch
        self._url = request_url(url)
        self._shell = shell
        self._asked: Counter[tuple[str, bytes | None]] = Counter()
        self._documents = 0
        self.may_leave = True
        self.misses: list[Miss] = []

    async def serve(self, request: PageRequest) -> Response | None:
        if request.kind == DOCUMENT:
            return await self._document(request)
        if preflight := preflight_answer(request):
            return preflight
        self._asked[request.url, request.body] += 1
        if (
            len(self._asked) > _MAX_REQUESTS
            or self._asked[request.url, request.body] > _MAX_REPEATS
        ):
            raise Ignored
        answer = self._refusal(request) or await self._get(request)
        is_missed = isinstance(answer, Failure) or answer.status >= 400
        if is_missed and request.kind != STYLE and len(self.misses) < _MAX_MISSES:
            self.misses.append(Miss(request, answer))
        if isinstance(answer, Failure):
            # Applications that load their styles as they go would stop at an error.
            return _no_styles() if request.kind == STYLE else None
        return answer if request.kind == DATA or is_missed else _kept_by_browser(answer)

    async def _document(self, request: PageRequest) -> Response | None:
        """The page itself, and one reload, as after a script has set a cookie."""
        if request.method != "GET" or not self.may_leave:
            return None
        if request_url(request.url) != self._url:
            raise PageLeft(request.url)
        self._documents += 1
        if self._documents == 1 and self._shell:
            return self._shell
        if self._documents > 2:
            return None
        answer = await self._send(request._replace(url=self._url))
        return answer if isinstance(answer, Response) and answer.status < 400 else None

    def _refusal(self, request: PageRequest) -> Failure | None:
        session = self._session
        if why := why_not_a_read(request, session.is_signed_in):
            return Failure(Reason.ACTION, why)
        is_foreign = not session.is_privileged(origin_of(self._url))
        if is_foreign and session.is_privileged(origin_of(request.url)):
            return Failure(Reason.PRIVATE_ADDRESS, "it is closed to other sites' scripts")
        return None

    async def _get(self, request: PageRequest) -> Answer:
        is_repeat = request.kind == DATA and self._asked[request.url, request.body] > 1
        if request.method != "GET" or is_repeat:
            return await self._send(request)
        headers = sorted(item for item in request.headers.items() if item[0] not in _NOT_IN_KEY)
        key = self._session.id, self._session.sign_ins, request.url, *headers
        return await self._cache.get_or_load(key, request.kind, partial(self._send, request))

    async def _send(self, request: PageRequest) -> Answer:
        sent = Request(request.url, request.method, request.headers, request.body)
        limit = max(MAX_FILE_BYTES, self._session.options.max_page_bytes)
        answer = await self._downloader.get_for_script(sent, lambda *_: limit)
        if request.kind in (DOCUMENT, DATA):
            self._watch.note_request(sent, answer)
        return answer

    def own_misses(self) -> list[Miss]:
        """Those on the page's own site."""
        return [miss for miss in self.misses if site_of(miss.request.url) == site_of(self._url)]


def preflight_answer(request: PageRequest) -> Response | None:
    """It costs the site no request. The browser still checks the real answer's headers."""
    asked = request.headers.get
    if request.method != "OPTIONS" or not asked("access-control-request-method"):
        return None
    allowed = {
        "Access-Control-Allow-Origin": asked("origin", "*"),
        "Access-Control-Allow-Methods": asked("access-control-request-method", "GET"),
        "Access-Control-Allow-Headers": asked("access-control-request-headers", "accept"),
        "Access-Control-Allow-Credentials": "true",
    }
    return Response(204, CIMultiDictProxy(CIMultiDict(allowed)), b"")


def _no_styles() -> Response:
    headers = CIMultiDict({"Content-Type": "text/css", "Access-Control-Allow-Origin": "*"})
    return Response(200, CIMultiDictProxy(headers), b"")


def _kept_by_browser(response: Response) -> Response:
    """The tab's next page then needs neither the file's bytes nor a second compilation."""
    headers = CIMultiDict(response.headers)
    for name in ("Vary", "Pragma", "Age", "Date"):
        headers.popall(name, None)
    headers["Cache-Control"] = "max-age=86400"
    return Response(response.status, CIMultiDictProxy(headers), response.body)
