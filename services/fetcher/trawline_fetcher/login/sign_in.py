"""One sign-in: fills in the form of each step, over HTTP or in the browser."""

from collections.abc import Awaitable, Callable

from trawline.v1.crawl_pb2 import CrawlOptions
from trawline.v1.pipeline_pb2 import LoginState
from trawline_fetcher.login.browser_tab import BrowserTab, browser_tab
from trawline_fetcher.login.destinations import check_destination
from trawline_fetcher.login.errors import NeedsBrowser, SignInError, shown
from trawline_fetcher.login.forms import Form, login_form
from trawline_fetcher.login.http_tab import HttpTab
from trawline_fetcher.login.outcome import Outcome
from trawline_fetcher.login.page import Page
from trawline_fetcher.login.scripts import may_need_scripts
from trawline_fetcher.login.signs import looks_like_login
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.render.errors import NoBrowser

_MAX_STEPS = 5


class SignIn:
    """`count_attempt` is awaited before the password leaves, and may raise to stop that."""

    def __init__(
        self, downloader: Downloader, count_attempt: Callable[[], Awaitable[None]]
    ) -> None:
        self._downloader = downloader
        self._login = downloader.session.login
        self._fields = dict(self._login.fields)
        self._count_attempt = count_attempt
        self._render = downloader.session.options.render
        self._why_no_browser = "--render never" if self._render == CrawlOptions.NEVER else ""
        self._outcome = Outcome(downloader.signed_out())

    async def run(self) -> LoginState:
        """The new session, or a `SignInError`."""
        try:
            landing = await self._over_http()
        except NeedsBrowser as error:
            landing = await self._in_browser(error)
        return await self._outcome.session_after(landing)

    def _start_afresh(self) -> Downloader:
        self._outcome = Outcome(self._downloader.signed_out())
        return self._outcome.downloader

    async def _over_http(self) -> Page:
        return await self._fill_in(HttpTab(self._start_afresh()))

    async def _in_browser(self, why: NeedsBrowser) -> Page:
        if not self._has_browser():
            raise SignInError(f"{why}, and there is no browser to try: {self._why_no_browser}")
        try:
            async with browser_tab(self._start_afresh()) as tab:
                return await self._fill_in(tab)
        except NoBrowser as error:
            self._why_no_browser = error.detail
        try:
            return await self._over_http()
        except NeedsBrowser as error:
            return await self._in_browser(error)

    def _has_browser(self) -> bool:
        renderer = self._downloader.network.renderer
        self._why_no_browser = self._why_no_browser or renderer.why_unavailable()
        return not self._why_no_browser

    async def _fill_in(self, tab: HttpTab | BrowserTab) -> Page:
        """The page that the last step leads to."""
        page, unsent, is_counted = await tab.open(self._login.url), set(self._fields), False
        steps = self._outcome.forms
        while len(steps) < _MAX_STEPS and (form := self._next_form(page, unsent)):
            if isinstance(tab, HttpTab) and not is_counted:
                await self._check_is_plain(form)
            _check_is_complete(form, unsent)
            unsent -= form.filled.keys()
            if (form.asks_password or not unsent) and not is_counted:
                await self._count_attempt()
                is_counted = True
            self._outcome.note_step(form)
            page = await tab.submit(form, {k: self._fields[k] for k in unsent if is_counted})
        if not is_counted and not self._outcome.is_form_again(page):
            status = "" if page.status == 200 else f" (HTTP {page.status})"
            wanted = "asks for the password" if steps else "signs in"
            kind = NeedsBrowser if page.document.select_one("script") else SignInError
            raise kind(f"{shown(page.url)} has no form that {wanted}{status}")
        return page

    def _next_form(self, page: Page, unsent: set[str]) -> Form | None:
        form = login_form(page, self._fields)
        if form is None or self._outcome.is_form_again(page):
            return None
        if not any(seen.asks_password for seen in self._outcome.forms):
            return form
        is_question = form.typed_keys and form.typed_keys <= unsent and not form.lacks(unsent)
        return form if is_question and looks_like_login(f"{page.url} {page.title}") else None

    async def _check_is_plain(self, form: Form) -> None:
        is_always = self._render == CrawlOptions.ALWAYS
        if not form.can_be_posted() or (
            self._has_browser()
            and (is_always or await may_need_scripts(self._outcome.downloader, form))
        ):
            raise NeedsBrowser(f"the form at {shown(form.page.url)} is sent by a script")
        check_destination(self._downloader.session, form.page.url, form.action() or "")


def _check_is_complete(form: Form, unsent: set[str]) -> None:
    if lacking := form.lacks(unsent):
        raise SignInError(
            f"the form at {shown(form.page.url)} asks for {', '.join(lacking)}, which login.fields "
            f"lacks; its inputs are {', '.join(form.input_names())}"
        )
