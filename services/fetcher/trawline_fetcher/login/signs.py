"""What in an answer suggests that it was given to someone who is not signed in."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from trawline.crawl.urls import origin_of, target_of
from trawline.v1.pipeline_pb2 import SeenForm
from trawline_fetcher.http.answers import Response
from trawline_fetcher.http.headers import REDIRECTS, location

LOGIN_URL = re.compile(r"(?<![a-z])(?:log|sign)[-_]?(?:in|on)(?![a-z])|\b(?:sso|o?auth)\b", re.I)
PASSWORD_FIELD = re.compile(rb"type=[\"']?password", re.I)
LOGIN_TITLE = re.compile(rb"<title[^<]{0,200}?(?:log|sign)[- ]?(?:in|on)\b", re.I)
_LEAVES_AT_ONCE = re.compile(
    rb"(?:http-equiv=.?refresh|location(?:\.href)?\s*=(?!=)|location\.(?:replace|assign)\()[^;>]*"
    rb"(?:;\s*url=[^>]*)?|SAMLRequest",
    re.I,
)
_GRAPHQL_REFUSAL = re.compile(rb'.{0,200}?"errors".{0,1000}?unauth(?:enticated|ori)', re.I | re.S)
_SMALL_PAGE_BYTES = 4096
# 419 and 440 are what Laravel and IIS say of an ended session.
_MAYBE_SIGNED_OUT = (403, 419, 440)
# A form's page differs from one time to the next by a notice, and little more.
_MAX_NEW_WORDS = 40


class Doubt(IntEnum):
    NONE = 0
    # Some sites answer so when signed out, and all do for other reasons: a 404, any redirect, a
    # link to the form.
    SLIGHT = 1
    # A 403, a redirect to what looks like a login, a page with a login box.
    FAIR = 2
    # A 401, or the very form that the job signs in with.
    STRONG = 3


class Look(NamedTuple):
    doubt: Doubt
    status: int = 0
    # Where it redirects to, without the query.
    target: str = ""


class Signs:
    def __init__(
        self, login_url: str, forms: Sequence[SeenForm] = (), hides_link: bool = False
    ) -> None:
        self._hides_link = hides_link
        self._forms = forms
        self._login_urls = [login_url, *(form.page_url for form in forms)]

    def links_to_login(self, body: bytes) -> bool:
        return any(path in body and link.search(body) for path, link in self._links)

    @cached_property
    def _links(self) -> list[tuple[bytes, re.Pattern[bytes]]]:
        paths = {target_of(url).partition("?")[0].rstrip("/").encode() for url in self._login_urls}
        link = rb"href=[\"']?(?:https?://[^/\s]+)?%b/?[?\"'\s>]"
        return [(path, re.compile(link % re.escape(path))) for path in paths if path]

    def is_login_page(self, url: str) -> bool:
        return any(_is_same_page(url, known) for known in self._login_urls)

    def leads_to_provider(self, url: str, look: Look) -> bool:
        """Whether a redirect may start a single sign-on, with the form on another host."""
        if not look.target or look.doubt < Doubt.FAIR:
            return False
        providers = self._providers_for(url)
        return bool(providers) and origin_of(look.target) in (*providers, origin_of(url))

    def _providers_for(self, url: str) -> set[str]:
        return {origin_of(form.page_url) for form in self._forms} - {origin_of(url)}

    def look_of(self, url: str, response: Response) -> Look:
        status = response.status
        if status in REDIRECTS and (target := location(url, response.headers)):
            return Look(self._of_redirect(url, target, status), status, target.partition("?")[0])
        if status == 401:
            return Look(Doubt.STRONG, status)
        if status in _MAYBE_SIGNED_OUT:
            return Look(Doubt.FAIR, status)
        if status == 404:
            return Look(Doubt.SLIGHT, status)
        content_type = response.headers.get("Content-Type", "html")
        if response.body and "html" in content_type.lower():
            return Look(self.of_page(response.body, content_type), status)
        is_refusal = "json" in content_type and _GRAPHQL_REFUSAL.match(response.body or b"")
        return Look(Doubt.FAIR if is_refusal else Doubt.NONE, status)

    def _of_redirect(self, url: str, target: str, status: int) -> Doubt:
        if self.is_login_page(target):
            # The form may stand on the home page, which is a fair target for any redirect.
            is_home = target.partition("?")[0] == f"{origin_of(url)}/"
            return Doubt.FAIR if is_home else Doubt.STRONG
        if status in (301, 308):
            return Doubt.NONE
        is_likely = looks_like_login(target) or origin_of(target) in self._providers_for(url)
        return Doubt.FAIR if is_likely else Doubt.SLIGHT

    def of_page(self, body: bytes, content_type: str) -> Doubt:
        # The cheap signs come first, since every page passes here.
        has_password = bool(PASSWORD_FIELD.search(body))
        likely = [
            form
            for form in self._forms
            if (has_password if form.asks_password else form.title.encode() in body)
            and all(name.encode() in body for name in form.names)
        ]
        if likely and (doubt := _compared(likely, body, content_type)):
            return doubt
        if has_password and LOGIN_TITLE.match(body, body.find(b"<title")):
            return Doubt.FAIR
        ways_out = _LEAVES_AT_ONCE.findall(body) if len(body) < _SMALL_PAGE_BYTES else ()
        leaves = any(looks_like_login(way.decode("latin-1")) for way in ways_out)
        if leaves:
            return Doubt.FAIR
        return Doubt.SLIGHT if self._hides_link and self.links_to_login(body) else Doubt.NONE


def looks_like_login(text: str) -> bool:
    return bool(LOGIN_URL.search(text)) or "SAMLRequest" in text or "redirect_uri=" in text


def _compared(forms: Sequence[SeenForm], body: bytes, content_type: str) -> Doubt:
    from trawline_fetcher.login.page import Page  # The HTML parser is slow to import.

    page = Page("", body, content_type)
    shown = [form for form in forms if page.has_form(form)]
    for form in shown:
        if page.title == form.title and len(page.words - set(form.words)) <= _MAX_NEW_WORDS:
            return Doubt.STRONG
    return Doubt.FAIR if any(form.asks_password for form in shown) else Doubt.NONE


def _is_same_page(url: str, known: str) -> bool:
    """Later parameters say where to go next, but the first may pick the page."""
    (path, _, query), (known_path, _, known_query) = url.partition("?"), known.partition("?")
    if path != known_path:
        return False
    first = query.partition("&")[0]
    is_named_by_path = bool(LOGIN_URL.search(path.split("/", 3)[3]))
    is_return_address = not known_query and ("/" in first or "%2f" in first.lower())
    return is_named_by_path or is_return_address or first == known_query.partition("&")[0]
