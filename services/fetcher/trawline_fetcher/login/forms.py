"""Finds the form to sign in with among a page's forms, and fills it in."""

import re
from collections.abc import Mapping
from urllib.parse import urlencode

from turbohtml import Element

from trawline.crawl.urls import origin_of, request_url
from trawline_fetcher.http.session import Request
from trawline_fetcher.login.page import Page, is_hidden, is_password, name_of, type_of
from trawline_fetcher.login.signs import looks_like_login

_TYPED = ("text", "email", "password", "tel", "number")
_BUTTONS = ("submit", "image")
_MAKES_ACCOUNT = re.compile(r"(?<![a-z])(?:regist(?!ry)|sign[-_ ]?up|reset)", re.I)
_OTHER_PURPOSE = re.compile(
    r"subscri|newsletter|(?<!re)search|forgot|recover|contact|comment", re.I
)


class Form:
    """A form, or a page's loose inputs, with the user's values for it."""

    def __init__(self, page: Page, element: Element, fields: Mapping[str, str]) -> None:
        self.page = page
        self._element = element
        self._controls = _controls_of(page, element)
        found = {key: self._control_named(key) for key in sorted(fields)}
        # By the key in `fields`.
        self.filled = {key: control for key, control in found.items() if control is not None}
        self._fields = fields
        self._button = self._button_to_press()
        self.typed_keys = {key for key, c in self.filled.items() if type_of(c) in _TYPED}
        self.asks_password = any(map(is_password, self._controls))

    def _control_named(self, key: str) -> Element | None:
        named = [c for c in self._controls if key in (name_of(c), c.attr("id"))]
        exact = [c for c in named if c.attr("name") == key]
        # A checkbox often follows a hidden input of the same name.
        return min(exact or named, key=lambda c: type_of(c) == "hidden", default=None)

    def _button_to_press(self) -> Element | None:
        """The user's choice, or the first after the inputs: one form may hold a whole page."""
        filled, controls = self.filled.values(), self._controls
        last = max((controls.index(c) for c in filled if type_of(c) in _TYPED), default=0)
        return next(
            (c for c in (*filled, *controls[last:], *controls) if type_of(c) in _BUTTONS), None
        )

    def input_names(self) -> list[str]:
        return [name_of(c) for c in self._controls if type_of(c) in _TYPED]

    def left_empty(self) -> list[Element]:
        empty = (c for c in self._controls if type_of(c) in _TYPED and not c.attr("value"))
        return [c for c in empty if c not in self.filled.values() and not is_hidden(c)]

    def lacks(self, unsent: set[str]) -> list[str]:
        """The inputs without which sending it would only count as a failed attempt."""
        has_spare_values = not unsent <= self.filled.keys()
        return [
            name_of(control)
            for control in self.left_empty()
            if is_password(control) or control.attr("required") is not None or has_spare_values
        ]

    def _setting(self, name: str) -> str:
        own = self._button.attr(f"form{name}") if self._button is not None else None
        return own or self._element.attr(name) or ""

    def action(self) -> str | None:
        return self.page.resolve(self._setting("action"))

    def can_be_posted(self) -> bool:
        has_names = all(control.attr("name") for control in self.filled.values())
        return self._setting("method").lower() == "post" and has_names and bool(self.action())

    def shows_need_of_scripts(self) -> bool:
        """It has a handler, or on a page with scripts no button or a token left blank."""
        if self._element.attr("onsubmit"):
            return True
        if self._button is not None and self._button.attr("onclick"):
            return True
        has_blank = any(type_of(c) == "hidden" and not c.attr("value") for c in self._controls)
        has_script = self.page.document.select_one("script") is not None
        return has_script and (self._button is None or has_blank)

    def passwords(self) -> list[str]:
        return [self._fields[key] for key, control in self.filled.items() if is_password(control)]

    def _labels(self) -> str:
        button = self._button
        label = "" if button is None else f"{button.attr('value') or ''} {button.text}"
        names = (self._element.attr(name) or "" for name in ("id", "name", "role"))
        return " ".join((self._setting("action").partition("?")[0], label, *names))

    def is_for_signing_in(self) -> bool:
        """Sending any other form could change something on the site."""
        labels = self._labels()
        is_for_other = not self.asks_password and _OTHER_PURPOSE.search(labels)
        if (is_for_other or _MAKES_ACCOUNT.search(labels)) and not looks_like_login(labels):
            return False
        if not self.asks_password:
            return bool(self.typed_keys) and not self._element.closest("footer")
        shown = [c for c in self._controls if is_password(c) and not is_hidden(c)]
        return len(shown) <= max(1, len(self.passwords()))

    def rank(self) -> tuple[int, ...]:
        labels = self._labels()
        return (
            bool(self.typed_keys) and not all(map(is_hidden, self.filled.values())),
            self.asks_password,
            not _MAKES_ACCOUNT.search(labels),
            not any(c.attr("autocomplete") == "new-password" for c in self._controls),
            -len(self.left_empty()),
            len(self.filled),
            looks_like_login(labels),
            (self.action() or "").partition("?")[0] == self.page.url.partition("?")[0],
        )

    def as_request(self, extra: Mapping[str, str]) -> Request:
        """As a browser sends it when Enter is pressed."""
        given = {name_of(control): self._fields[key] for key, control in self.filled.items()}
        given |= extra
        own = [*self._element.form_data(), *self._outside_values()]
        if self._button is not None and (name := self._button.attr("name")):
            clicked = [(f"{name}.x", "0"), (f"{name}.y", "0")]
            is_image = type_of(self._button) == "image"
            own += clicked if is_image else [(name, self._button.attr("value") or "")]
        pairs = [*((name, value) for name, value in own if name not in given), *given.items()]
        body = urlencode(pairs, encoding=self._encoding(), errors="xmlcharrefreplace")
        url, origin = request_url(self.action() or ""), origin_of(self.page.url)
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Origin": origin,
            "Referer": request_url(self.page.url) if origin_of(url) == origin else f"{origin}/",
        }
        return Request(url, "POST", headers, body.encode())

    def _outside_values(self) -> list[tuple[str, str]]:
        outside = (c for c in self._controls if c.closest("form") != self._element)
        return [(name_of(c), c.attr("value") or "") for c in outside if type_of(c) == "hidden"]

    def _encoding(self) -> str:
        asked = (self._element.attr("accept-charset") or "").lower()
        own = (self.page.document.encoding or "").lower()
        # A page of plain ASCII that declares nothing is far more often from a UTF-8 site.
        is_declared = self.page.document.encoding_confidence == "certain"
        return own if is_declared and "utf" not in asked + own else "utf-8"

    def by_selector(self) -> dict[str, str]:
        """The values to type in a browser."""
        shown = ((key, c) for key, c in self.filled.items() if type_of(c) not in _BUTTONS)
        return {self._selector_for(control): self._fields[key] for key, control in shown}

    def _selector_for(self, control: Element) -> str:
        for attribute in ("id", "name", "type"):
            if re.fullmatch(r"[^\"\\\n]+", value := control.attr(attribute) or ""):
                selector = f'{control.tag}[{attribute}="{value}"]'
                if len(self.page.document.select(selector)) == 1:
                    return selector
        return control.css_path()


def login_form(page: Page, fields: Mapping[str, str]) -> Form | None:
    """The likeliest of the page's forms that take a password, or the user's other values."""
    loose = page.document.select_one("input:not(form input, [form])")
    elements = page.document.select("form" if loose is None else "form, body")
    forms = (Form(page, element, fields) for element in elements)
    return max(filter(Form.is_for_signing_in, forms), key=Form.rank, default=None)


def relay_form(page: Page) -> Form | None:
    """The form of a page that only passes a token on to another, as single sign-on does."""
    forms = page.document.select("form")
    if len(forms) != 1 or page.document.select_one("a[href]:not(noscript a)"):
        return None
    form = Form(page, forms[0], {})
    sends_itself = ".submit(" in page.document.html or "SAMLResponse" in forms[0].html
    return form if sends_itself and form.can_be_posted() and not form.input_names() else None


def _controls_of(page: Page, element: Element) -> list[Element]:
    def belongs(control: Element) -> bool:
        if owner := control.attr("form"):
            return owner == element.attr("id")
        return control.closest("form, body") == element

    controls = page.document.select("input, select, textarea, button")
    return [c for c in controls if c.attr("disabled") is None and belongs(c)]
