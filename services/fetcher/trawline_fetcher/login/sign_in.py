"""One sign-in: fills in each step's form, and judges whether the site has let the job in."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol

from trawline.crawl.urls import origin_of
from trawline.v1.pipeline_pb2 import LoginState, SeenForm
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.login.destinations import check_destination
from trawline_fetcher.login.errors import NeedsBrowser, Refused, SignInError, shown
from trawline_fetcher.login.forms import Form, login_form
from trawline_fetcher.login.http_tab import HttpTab
from trawline_fetcher.login.page import Page, name_of
from trawline_fetcher.login.signs import looks_like_login
from trawline_fetcher.politeness.downloader import Downloader

_MAX_STEPS = 5


class Tab(Protocol):
    async def open(self, url: str) -> Page: ...

    async def submit(self, form: Form, extra: Mapping[str, str]) -> Page:
        """`extra` are values that the form has no input for."""


class SignIn:
    """`count_attempt` is awaited before the password leaves, and may raise to stop that."""

    def __init__(
        self,
        downloader: Downloader,
        count_attempt: Callable[[], Awaitable[None]],
    ) -> None:
        self._downloader = downloader.signed_out()
        self._session = self._downloader.session
        self._fields = dict(self._session.login.fields)
        self._seeds = self._session.first_seeds
        self._count_attempt = count_attempt
        self._forms: list[SeenForm] = []
        self._earlier_complaints: set[str] = set()

    async def run(self) -> LoginState:
        """The new session, or a `SignInError`."""
        try:
            landing = await self._over_http()
        except NeedsBrowser as error:
            landing = await self._in_browser(error)
        opened = await self._check(landing)
        return LoginState(
            jars={site: jar.dumps() for site, jar in self._session.jars.items()},
            browser_storage=self._session.browser_storage,
            forms=self._forms,
            open_urls=opened,
        )

    async def _over_http(self) -> Page:
        return await self._fill_in(HttpTab(self._downloader), self._check_plain)

    async def _in_browser(self, why: NeedsBrowser) -> Page:
        raise SignInError(str(why))

    def _check_plain(self, form: Form) -> None:
        if not form.can_be_posted():
            raise NeedsBrowser(f"the form at {shown(form.page.url)} is sent by a script")
        check_destination(self._session, form.page.url, form.action() or "")

    async def _fill_in(self, tab: Tab, check: Callable[[Form], None]) -> Page:
        """The page that the last step leads to."""
        page, unsent, is_counted = await tab.open(self._session.login.url), set(self._fields), False
        self._forms.clear()
        while len(self._forms) < _MAX_STEPS and (form := self._next_form(page, unsent)):
            check(form)
            unsent -= form.filled.keys()
            if (form.asks_password or not unsent) and not is_counted:
                await self._count_attempt()
                is_counted = True
            self._note(form)
            page = await tab.submit(form, {k: self._fields[k] for k in unsent if is_counted})
        if not is_counted and not self._is_form_again(page):
            status = "" if page.status == 200 else f" (HTTP {page.status})"
            wanted = "asks for the password" if self._forms else "signs in"
            raise NeedsBrowser(f"{shown(page.url)} has no form that {wanted}{status}")
        return page

    def _next_form(self, page: Page, unsent: set[str]) -> Form | None:
        form = login_form(page, self._fields)
        if form is None or self._is_form_again(page):
            return None
        if any(seen.asks_password for seen in self._forms):  # Only a further question may follow.
            is_question = form.typed_keys and form.typed_keys <= unsent and not form.lacks()
            return form if is_question and looks_like_login(f"{page.url} {page.title}") else None
        if lacking := form.lacks():
            raise SignInError(
                f"the form at {shown(page.url)} asks for {', '.join(lacking)}, which login.fields "
                f"lacks; its inputs are {', '.join(form.input_names())}"
            )
        return form

    def _note(self, form: Form) -> None:
        names = [name_of(form.filled[key]) for key in sorted(form.typed_keys)]
        self._forms.append(form.page.as_seen(names, form.asks_password))
        self._earlier_complaints.update(form.page.complaints())

    def _is_form_again(self, page: Page) -> bool:
        """A page that merely has a box for an address is not the step that asked for one."""
        return any(
            page.has_inputs(seen.names, seen.asks_password)
            and (seen.asks_password or page.title == seen.title)
            for seen in self._forms
        )

    async def _check(self, landing: Page) -> list[str]:
        """Raises unless the job is signed in. Returns URLs that open."""
        seed = await self._first_open_seed(self._downloader)
        if isinstance(seed, str) and not self._looks_refused(landing):
            # One with a query may be a step of the sign-in, which cannot be repeated.
            return [seed] if "?" in landing.url or landing.status != 200 else [seed, landing.url]
        if isinstance(seed, str) and await self._is_private(seed):
            return [seed]
        if seed is None and not self._looks_refused(landing):
            return []
        raise Refused(self._refusal(landing))

    async def _first_open_seed(self, downloader: Downloader) -> str | Page | None:
        """Else a page that stood in the way of each seed, or None if they fail for other reasons.

        Going there also completes a single sign-on that began at the provider.
        """
        walls = []
        for url in self._seeds:
            robots = await downloader.for_host_of(url).robots(origin_of(url))
            if isinstance(robots, Failure) or robots.forbidding_rule(url):
                continue
            try:
                page = await HttpTab(downloader).open(url)
            except SignInError:
                continue
            if self._is_wall(url, page):
                walls.append(page)
            elif page.status < 300:
                return page.url if "?" not in page.url else url
        return walls[0] if walls and len(walls) == len(self._seeds) else None

    def _is_wall(self, url: str, page: Page) -> bool:
        if page.status == 401:
            return True
        titles = [seen.title for seen in self._forms]
        if self._is_form_again(page) and page.title in titles:
            return not looks_like_login(url.split("/", 3)[3])  # The seed may be the form itself.
        return page.url != url and _asks_for_code(page)

    async def _is_private(self, seed: str) -> bool:
        try:
            page = await HttpTab(self._downloader.signed_out()).open(seed)
        except SignInError:
            return False
        return self._is_wall(seed, page) or page.status in (403, 404)

    def _looks_refused(self, landing: Page) -> bool:
        has_session = self._session.jars or self._session.browser_storage
        is_error = landing.status in (400, 401, 403, 419, 422, 423) and self._is_at_form(landing)
        complains = self._is_at_form(landing) and bool(self._complaint(landing))
        return self._is_form_again(landing) or is_error or complains or not has_session

    def _is_at_form(self, page: Page) -> bool:
        """Where the form was or was sent to, and not a page that a redirect has led on to."""
        return page.was_posted_to or shown(page.url) in (shown(f.page_url) for f in self._forms)

    def _complaint(self, page: Page) -> str:
        text = next((t for t in page.complaints() if t not in self._earlier_complaints), "")
        for value in sorted(self._fields.values(), key=len, reverse=True):
            text = text.replace(" ".join(value.split()) or "…", "…")
        return text[:200]

    def _refusal(self, landing: Page) -> str:
        if complaint := self._complaint(landing):
            how = f'it says "{complaint}"'
        elif self._is_form_again(landing):
            how = "it showed the form again"
        elif _asks_for_code(landing):
            how = "it then asks for a one-time code"
        elif landing.status >= 400:
            how = f"it answered HTTP {landing.status}"
        else:
            how = "it did not let the crawl in"
        return f"{shown(self._forms[-1].page_url)} refused the login: {how}"


def _asks_for_code(page: Page) -> bool:
    code = "input[autocomplete=one-time-code], input[name*=otp i], input[name*=mfa i]"
    return page.document.select_one(code) is not None
