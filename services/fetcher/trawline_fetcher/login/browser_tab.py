"""Fills in a form whose page needs its scripts, and keeps watch over what they send."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from urllib.parse import unquote, unquote_plus

from trawline.crawl.reasons import Reason
from trawline_fetcher.http.answers import Answer, Failure
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.session import Request
from trawline_fetcher.login.destinations import check_destination
from trawline_fetcher.login.errors import SignInError, Unanswered, Unreachable
from trawline_fetcher.login.forms import Form
from trawline_fetcher.login.http_tab import check_answered, send_step
from trawline_fetcher.login.page import Page
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.retries import may_be_outage
from trawline_fetcher.render.errors import NoBrowser, RenderError
from trawline_fetcher.render.form_tab import FormTab, form_tab


class _Traffic:
    """Lets writes, and anything that holds the password, go only where the form may be sent."""

    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._page_url = downloader.session.login.url
        self._passwords: list[str] = []
        self._has_sent_form = True
        # Since the last form was filled in.
        self.writes: list[tuple[Request, Answer]] = []
        self.blocked: SignInError | None = None
        self.writing = asyncio.Lock()

    def expect(self, form: Form) -> None:
        self._page_url, self._has_sent_form = form.page.url, False
        self._passwords += form.passwords()
        self.writes, self.blocked = [], None

    async def send(self, request: Request, limit_for: BodyLimit) -> Answer:
        is_navigation = "html" in request.headers.get("accept", "")
        holds_password = self._holds_password(request)
        if request.method == "GET" and not holds_password:
            if is_navigation and not self._passwords:
                self._page_url = request.url
            return await send_step(self._downloader, request, limit_for)
        # Single sign-on passes its token on in a form, to a host that the user need not know of.
        if holds_password or not (is_navigation and self._has_sent_form):
            try:
                check_destination(self._downloader.session, self._page_url, request.url)
            except SignInError as error:
                self.blocked = error if holds_password else self.blocked or error
                return Failure(Reason.LOGIN_FAILED, str(error))
        async with self.writing:
            answer = await self._downloader.send(request, limit_for)
        self._has_sent_form = True
        self.writes.insert(0 if holds_password else len(self.writes), (request, answer))
        return answer

    def _holds_password(self, request: Request) -> bool:
        body = (request.body or b"").decode(errors="replace")
        text = " ".join((request.url, body, *request.headers.values()))
        spellings = (text, unquote(text), unquote_plus(text))
        return any(
            written in spelling
            for password in self._passwords
            for written in (password, json.dumps(password, ensure_ascii=False)[1:-1])
            for spelling in spellings
        )


class BrowserTab:
    def __init__(self, tab: FormTab, traffic: _Traffic) -> None:
        self._tab = tab
        self._traffic = traffic

    async def open(self, url: str) -> Page:
        await self._tab.open(url)
        return await self._page()

    async def submit(self, form: Form, extra: Mapping[str, str]) -> Page:
        traffic = self._traffic
        traffic.expect(form)
        await self._tab.submit(form.by_selector())
        if traffic.writing.locked():  # The site is slower than a page is waited for.
            async with traffic.writing:
                pass
            await self._tab.settle()
        if form.asks_password and traffic.writes:
            check_answered(*traffic.writes[0])
        page = await self._page()
        if form.asks_password and not traffic.writes:
            raise traffic.blocked or SignInError("the page's scripts did not send the form")
        return page

    async def _page(self) -> Page:
        return Page(self._tab.url, await self._tab.html(), "text/html; charset=utf-8")


@asynccontextmanager
async def browser_tab(downloader: Downloader) -> AsyncIterator[BrowserTab]:
    """What the browser holds at the end goes to the downloader's session. Raises NoBrowser."""
    session, traffic = downloader.session, _Traffic(downloader)
    try:
        async with form_tab(downloader, traffic.send) as tab:
            yield BrowserTab(tab, traffic)
            session.browser_storage = await tab.storage()
            for url, cookie in await tab.cookies():
                session.keep_cookies(url, [cookie])
    except NoBrowser:
        raise
    except RenderError as error:
        if traffic.writes:
            raise Unanswered(f"in the browser, {error.detail}") from None
        is_outage = may_be_outage(Failure(error.reason, error.detail))
        raise (Unreachable if is_outage else SignInError)(error.detail) from None
