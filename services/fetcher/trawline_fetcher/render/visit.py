"""One page's visit to the browser, from its shell to the answer that is stored in its place."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from multidict import CIMultiDict, CIMultiDictProxy

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import join, origin_of, page_url
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.session import Session
from trawline_fetcher.login.watch import Watch
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.retries import describe, may_be_outage
from trawline_fetcher.render.applications import Facts, folder_of
from trawline_fetcher.render.errors import NoBrowser, RenderError, TabLost
from trawline_fetcher.render.page_requests import Miss, PageLeft, PageRequests
from trawline_fetcher.render.settling import Settling
from trawline_fetcher.render.shells import Look, look_at
from trawline_fetcher.render.storage import restore_storage
from trawline_fetcher.render.tab import Snapshot, Tab
from trawline_fetcher.render.traffic import DATA

# A tab may be lost to its last page, to a kill, or with the whole browser.
_ATTEMPTS = 6
_NOT_FOUND = re.compile(r"\b404\b|not found", re.IGNORECASE)


class Rendered(NamedTuple):
    answer: Answer
    # Set if it is still a shell.
    why_empty: str = ""
    # Set if it has content.
    facts: Facts | None = None


class Visit:
    def __init__(self, downloader: Downloader, url: str, shell: Response) -> None:
        self._downloader, self._session = downloader, downloader.session
        self._renderer = downloader.network.renderer
        self._url = url
        self._shell = shell
        self._is_shell_fresh = True

    async def render(self) -> Rendered:
        """Raises NoBrowser."""
        result = await self._downloader.signed_in(self._url, self._in_any_tab)
        return Rendered(result) if isinstance(result, Failure) else result

    async def _in_any_tab(self, watch: Watch) -> Rendered:
        # A second call follows a new sign-in, and the shell may name the old one.
        shell, self._is_shell_fresh = self._shell if self._is_shell_fresh else None, False
        session = self._session
        for attempt in range(_ATTEMPTS):
            owner = None if attempt else (session.id, session.sign_ins)
            try:
                async with self._renderer.tab(session.id, owner) as tab:
                    return await self._in_tab(tab, watch, shell)
            except NoBrowser:
                raise
            except RenderError as error:
                failure = Failure(error.reason, error.detail, self._shell.status)
                if not isinstance(error, TabLost):
                    break
        return Rendered(failure)

    async def _in_tab(self, tab: Tab, watch: Watch, shell: Response | None) -> Rendered:
        name = shell and (self._session.id, origin_of(self._url), hash(shell.body))
        place = name and (name, folder_of(self._url))
        application = self._renderer.application(name) if place and place == tab.place else None
        show, tab.place = partial(self._show, tab, watch, shell), place
        if not (application and application.is_worth_moving_in()):
            return await show(tab.load, with_facts=False)
        try:
            moved = await show(tab.move, with_facts=True)
        except RenderError as error:
            raise TabLost(error.detail) from None
        if moved.facts and application.accepts(moved.facts):
            return moved
        loaded = await show(tab.load, with_facts=True)
        application.compare(moved.facts, loaded.facts)
        return loaded

    async def _show(
        self,
        tab: Tab,
        watch: Watch,
        shell: Response | None,
        go: Callable[[str], Awaitable[None]],
        with_facts: bool,
    ) -> Rendered:
        requests = PageRequests(self._downloader, self._renderer.cache, watch, self._url, shell)
        settling = Settling(tab, self._downloader, with_facts)
        try:
            with tab.serving(requests.serve, self._session.options.timeout_seconds):
                await _prepare(tab, self._session, self._url)
                await go(self._url)
                snapshot = await settling.loaded()
                if _is_elsewhere(snapshot.url, self._url):
                    raise PageLeft(snapshot.url)
                requests.may_leave = False
                unscrolled, snapshot = snapshot, await settling.scrolled(snapshot)
                if snapshot is not unscrolled:  # The next list might go on where this one ended.
                    tab.place = None
        except PageLeft as left:
            tab.place = None
            watch.note_page(left.url, b"")
            return Rendered(redirect_to(left.url))
        watch.note_page(self._url, snapshot.html)
        return self._judge(snapshot, requests)

    def _judge(self, snapshot: Snapshot, requests: PageRequests) -> Rendered:
        look = look_at(snapshot.html)
        if failure := _failure(look, requests):
            return Rendered(failure)
        headers = CIMultiDict(self._shell.headers)
        headers["Content-Type"] = "text/html; charset=utf-8"
        response = Response(self._shell.status, CIMultiDictProxy(headers), snapshot.html)
        if not look.is_shell:
            return Rendered(response, facts=snapshot.facts)
        cause = f": {_describe(requests.misses[0])}" if requests.misses else ""
        return Rendered(response, f"its scripts gave no content{cause}")


async def _prepare(tab: Tab, session: Session, url: str) -> None:
    if tab.pages == 1:
        restore_storage(tab, session.browser_storage)
    if cookies := session.script_cookies(url):
        await tab.set_cookies(url, cookies)


def _is_elsewhere(shown: str, asked: str) -> bool:
    """Applications also write their settings into the query, which moves nobody."""
    if not (href := join(None, shown)):
        return False
    return re.sub(r"\?[^#]*", "", page_url(href)) != re.sub(r"\?[^#]*", "", page_url(asked))


def redirect_to(url: str) -> Response:
    return Response(302, CIMultiDictProxy(CIMultiDict(Location=url)), None)


def _failure(look: Look, requests: PageRequests) -> Failure | None:
    """A page with next to no text, whose data did not come, shows an error and not its content."""
    if look.short_text is None:
        return None
    own = [miss for miss in requests.own_misses() if miss.request.kind == DATA]
    for miss in requests.misses if look.is_shell else own:
        if may_be_outage(answer := miss.answer) or _is_kept_out(answer):
            reason = answer.reason if isinstance(answer, Failure) else Reason.HTTP_ERROR
            return Failure(reason, _describe(miss), answer.status)
    for miss in own:
        if miss.answer.status in (404, 410) and _NOT_FOUND.search(look.short_text):
            return Failure(Reason.SOFT_404, _describe(miss), 200)
    return None


def _is_kept_out(answer: Answer) -> bool:
    outages = (Reason.HOST_DOWN, Reason.RATE_LIMITED, Reason.BOT_CHECK)
    return isinstance(answer, Failure) and answer.reason in outages


def _describe(miss: Miss) -> str:
    """The query is left out, since it may hold a token."""
    return f"{miss.request.url.partition('?')[0][:200]}: {describe(miss.answer)}"
