"""A page that is met while signing in."""

import re
from collections.abc import Iterable
from functools import cached_property

from turbohtml import Element

from trawline.crawl.urls import join
from trawline.page.readers.html import parse
from trawline.v1.pipeline_pb2 import SeenForm

_WORD = re.compile(r"[^\W\d]{2,30}")
_MAX_WORDS = 5000
_COMPLAINTS = "[role=alert], [class*=error i], [id*=error i], [class*=danger i]"


class Page:
    def __init__(self, url: str, body: bytes, content_type: str, status: int = 200) -> None:
        self.url = url
        self.status = status
        self.body = body
        self.content_type = content_type
        # It is the very answer to a form, with no redirect between.
        self.was_posted_to = False
        self.document = parse(body, content_type)

    @cached_property
    def title(self) -> str:
        title = self.document.select_one("title")
        return _line(title.text) if title else ""

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall(self.document.to_text()))

    def resolve(self, reference: str) -> str | None:
        return join(self.document.base_url(self.url) if reference else self.url, reference)

    def has_form(self, seen: SeenForm) -> bool:
        """A form that registers a user, or changes a password, has further password inputs."""
        for form in self.document.select("form, body"):
            inputs = [c for c in form.select("input") if c.closest("form, body") == form]
            passwords = {name_of(c) for c in inputs if is_password(c) and not is_hidden(c)}
            is_same_step = seen.asks_password == any(map(is_password, inputs))
            if is_same_step and passwords <= set(seen.names) <= set(map(name_of, inputs)):
                return True
        return False

    def complaints(self) -> list[str]:
        """The texts that are marked as errors."""
        texts = (_line(element.to_text()) for element in self.document.select(_COMPLAINTS))
        return [text for text in texts if 0 < len(text) <= 500]

    def as_seen(self, names: Iterable[str], asks_password: bool) -> SeenForm:
        return SeenForm(
            page_url=self.url,
            title=self.title,
            names=names,
            words=sorted(self.words)[:_MAX_WORDS],
            asks_password=asks_password,
        )


def name_of(control: Element) -> str:
    """What `login.fields` calls it. Forms that a script sends often have no names."""
    return control.attr("name") or control.attr("id") or type_of(control)


def type_of(control: Element) -> str:
    default = {"input": "text", "button": "submit"}.get(control.tag, control.tag)
    return (control.attr("type") or default).lower()


def is_password(control: Element) -> bool:
    return type_of(control) == "password"


def is_hidden(control: Element) -> bool:
    hiding = "[hidden], [aria-hidden=true], [style*='display:none'], [style*='display: none']"
    return control.closest(hiding) is not None or control.attr("tabindex") == "-1"


def _line(text: str) -> str:
    return " ".join(text.split())
