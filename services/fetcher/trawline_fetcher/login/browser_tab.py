"""Fills in a form whose page needs its scripts, and keeps watch over what they send."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from urllib.parse import unquote, unquote_plus, urlsplit

from trawline.crawl.reasons import Reason
from trawline.page.action_urls import action_in_url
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
from trawline_fetcher.render.errors import NoBrowser, RenderError, TabLost
from trawline_fetcher.render.form_tab import FormTab, form_tab
from trawline_fetcher.render.traffic import DATA, PageRequest
from trawline_fetcher.render.writes import why_not_a_read

_STEP_OF_SIGN_IN = re.compile(
    r"(?:log|sign)[-_]?(?:in|on)|auth(?!ors?\b)|token|session|sso|saml|oidc|id[px]|identi|csrf",
    re.I,
)
_BYTES_SEARCHED = 100


class _Traffic:
    """Lets writes, and anything that holds the password, go only where the form may be sent."""

    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._page_url = downloader.session.login.url
        self._passwords: list[str] = []
        self._has_sent_form = True
        self._has_sent_password = False
        # Since the last form was filled in.
        self.writes: list[tuple[Request, Answer]] = []
        self.blocked: SignInError | None = None
        self.writing = asyncio.Lock()

    def expect(self, form: Form) -> None:
        self._page_url, self._has_sent_form = form.page.url, False
        self._passwords += form.passwords()
        self.writes, self.blocked, self._has_sent_password = [], None, False

    async def send(self, request: Request, limit_for: BodyLimit) -> Answer:
        is_navigation = "html" in request.headers.get("accept", "")
        holds_password = self._holds_password(request)
        if holds_password and self._has_failed(request.url):
            return Failure(Reason.LOGIN_FAILED, "a script's retry could lock the account")
        is_past_form = self._has_sent_password and not (holds_password or is_navigation)
        if is_past_form and request.method != "GET" and (why := _why_harmful(request)):
            return Failure(Reason.ACTION, why)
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
        self._has_sent_password |= holds_password and request.method != "GET"
        async with self.writing:
            answer = await self._downloader.send(request, limit_for)
        self._has_sent_form = True
        self.writes.insert(0 if holds_password else len(self.writes), (request, answer))
        return answer

    def _has_failed(self, url: str) -> bool:
        answers = (answer for sent, answer in self.writes if sent.url == url)
        return any(isinstance(answer, Failure) or answer.status >= 400 for answer in answers)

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


def _why_harmful(request: Request) -> str:
    """The page that a login leads to may finish signing in, and otherwise only read."""
    body = request.body or b""
    named = urlsplit(request.url).path
    if body.lstrip().startswith(b"{") and b"mutation" in body:
        named += body[body.index(b"mutation") :][:_BYTES_SEARCHED].decode(errors="replace")
    if request.method == "POST" and _STEP_OF_SIGN_IN.search(named):
        return action_in_url(request.url, False)
    sent = PageRequest(DATA, request.method, request.url, dict(request.headers), request.body)
    return why_not_a_read(sent, False)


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
        if traffic.writes or isinstance(error, TabLost):
            raise Unanswered(f"in the browser, {error.detail}") from None
        is_outage = may_be_outage(Failure(error.reason, error.detail))
        raise (Unreachable if is_outage else SignInError)(error.detail) from None
