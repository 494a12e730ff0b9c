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

    def has_inputs(self, names: Iterable[str], with_password: bool) -> bool:
        """A form that registers a user, or changes a password, has several password inputs."""
        for form in self.document.select("form") or self.document.select("body"):
            inputs = form.select("input, select, textarea")
            has_all = set(names) <= set(map(name_of, inputs))
            if has_all and sum(map(is_password, inputs)) == with_password:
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


def _line(text: str) -> str:
    return " ".join(text.split())
