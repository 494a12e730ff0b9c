"""Judges whether the forms that were sent have signed the job in."""

import re

from trawline.crawl.urls import origin_of, target_of
from trawline.v1.pipeline_pb2 import LoginState, SeenForm
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.login.errors import Refused, SentBack, SignInError, Unanswered, shown
from trawline_fetcher.login.forms import Form
from trawline_fetcher.login.http_tab import HttpTab
from trawline_fetcher.login.page import Page, name_of
from trawline_fetcher.login.signs import Signs, looks_like_login
from trawline_fetcher.politeness.downloader import Downloader

_REFUSING_STATUSES = (400, 401, 403, 419, 422, 423)
_CODE_INPUTS = "input[autocomplete=one-time-code], input[name*=otp i], input[name*=mfa i]"


class Outcome:
    """`downloader` is the one that signs in, with cookies of its own."""

    def __init__(self, downloader: Downloader) -> None:
        self.downloader = downloader
        self.forms: list[SeenForm] = []
        self._session = downloader.session
        self._seeds = downloader.session.first_seeds
        self._earlier_complaints: set[str] = set()

    def note_step(self, form: Form) -> None:
        names = [name_of(form.filled[key]) for key in sorted(form.typed_keys)]
        self.forms.append(form.page.as_seen(names, form.asks_password))
        self._earlier_complaints.update(form.page.complaints())

    def is_form_again(self, page: Page) -> bool:
        """A page that merely has a box for an address is not the step that asked for one."""
        return any(
            page.has_form(seen) and (seen.asks_password or page.title == seen.title)
            for seen in self.forms
        )

    async def session_after(self, landing: Page) -> LoginState:
        """`landing` is the page that the last form led to. Raises `Refused`."""
        looks_refused = self._looks_refused(landing)
        seed, are_all_walled = await self._first_open_seed()
        if are_all_walled and not looks_refused and await self._was_let_in(landing):
            raise Unanswered("the site took the login, but its session ended at once")
        if are_all_walled or (looks_refused and not (seed and await self._is_private(seed.url))):
            how = self._how_refused(landing)
            kind = Refused if landing.was_posted_to or self._complaint(landing) else SentBack
            raise kind(f"{shown(self.forms[-1].page_url)} refused the login: {how}")
        signs = Signs(self._session.login.url, self.forms)
        opened = [page for page in (seed, landing) if page and self._is_open(page, signs)]
        return LoginState(
            jars={site: jar.dumps() for site, jar in self._session.jars.items()},
            browser_storage=self._session.browser_storage,
            forms=self.forms,
            open_urls=[page.url.partition("#")[0] for page in opened],
            hides_login_link=not any(signs.links_to_login(page.body) for page in opened),
        )

    def _is_open(self, page: Page, signs: Signs) -> bool:
        """One with a query may be a step of the sign-in, which cannot be repeated."""
        is_step = page.was_posted_to or ("?" in page.url and page.url not in self._seeds)
        return page.status == 200 and not (is_step or signs.of_page(page.body, page.content_type))

    async def _first_open_seed(self) -> tuple[Page | None, bool]:
        """Also whether a login stands before every one.

        Going there completes a single sign-on that began at the provider.
        """
        walls = 0
        for url in self._seeds:
            if (page := await _open(self.downloader, url)) is None:
                continue
            if self._is_wall(url, page):
                walls += 1
            elif page.status < 300:
                return page, False
        return None, walls == len(self._seeds)

    def _is_wall(self, url: str, page: Page) -> bool:
        if self.is_form_again(page) and any(page.title == seen.title for seen in self.forms):
            return not looks_like_login(target_of(url))  # The seed may be the form itself.
        return page.status == 401 or (page.url != url and _asks_for_code(page))

    async def _was_let_in(self, landing: Page) -> bool:
        is_plain = landing.status == 200 and not (landing.was_posted_to or _asks_for_code(landing))
        return is_plain and await self._is_private(landing.url)

    async def _is_private(self, url: str) -> bool:
        page = await _open(self.downloader.signed_out(), url)
        return page is not None and (self._is_wall(url, page) or page.status in (403, 404))

    def _looks_refused(self, landing: Page) -> bool:
        form_pages = [shown(seen.page_url) for seen in self.forms]
        has_stayed = landing.was_posted_to or shown(landing.url) in form_pages
        objects = landing.status in _REFUSING_STATUSES or bool(self._complaint(landing))
        return self.is_form_again(landing) or (has_stayed and objects) or not self._has_session()

    def _has_session(self) -> bool:
        return bool(self._session.jars or self._session.browser_storage)

    def _complaint(self, page: Page) -> str:
        text = next((t for t in page.complaints() if t not in self._earlier_complaints), "")
        for value in sorted(self._session.login.fields.values(), key=len, reverse=True):
            written = re.escape(" ".join(value.split()) or "…")
            text = re.sub(written if len(value) > 5 else rf"(?<!\w){written}(?!\w)", "…", text)
        return text[:200].rstrip(".")

    def _how_refused(self, landing: Page) -> str:
        if complaint := self._complaint(landing):
            return f'it says "{complaint}"'
        if self.is_form_again(landing):
            return "it showed the form again"
        if _asks_for_code(landing):
            return "it then asks for a one-time code"
        if landing.status >= 400:
            return f"it answered HTTP {landing.status}"
        return "the seeds still ask for one" if self._has_session() else "it set no cookie or token"


async def _open(downloader: Downloader, url: str) -> Page | None:
    robots = await downloader.for_host_of(url).robots(origin_of(url))
    if isinstance(robots, Failure) or robots.forbidding_rule(url):
        return None
    try:
        return await HttpTab(downloader).open(url)
    except SignInError:
        return None


def _asks_for_code(page: Page) -> bool:
    return page.document.select_one(_CODE_INPUTS) is not None
