"""Runs fields' selectors on a page. parsel and lxml are imported on first use."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from turbohtml import Document

from trawline.crawl.urls import join
from trawline.errors import InvalidInput, OverLimit, one_line
from trawline.page.fields.element_text import visible_text
from trawline.page.fields.typed import PageContext, value_of
from trawline.v1.crawl_pb2 import Field, Rule

if TYPE_CHECKING:
    from parsel import Selector

# Nested matches repeat their text, so a page can give far more than it holds.
MAX_CHARACTERS_A_PAGE = 5_000_000


def select(scope: "Selector", field: Field) -> "Sequence[Selector]":
    from cssselect import SelectorError

    try:
        return scope.css(field.css) if field.css else scope.xpath(field.xpath)
    except (SelectorError, re.error, TypeError, RecursionError) as error:
        raise ValueError(one_line(error)) from error


def read_fields(page: "Selector", rules: list[Rule], url: str, language: str) -> dict[str, object]:
    values: dict[str, object] = {}
    base = join(url, page.xpath("string(//base/@href)").get() or "") or url
    reader = _FieldReader(PageContext(base, language))
    for rule in rules:
        for name, value in reader.record(page, rule.fields).items():
            if name not in values or value not in (None, []):
                values[name] = value
    return values


def copy_of(document: Document) -> "Selector":
    """The tree is copied, not parsed again, so selectors meet what a browser would build."""
    from parsel import Selector
    from turbohtml.etree import ElementView, to_lxml_html

    assert document.root is not None  # The HTML parser always makes one.
    return Selector(root=to_lxml_html(ElementView(document.root)), type="html")


class _FieldReader:
    """The values of one page, and how many more characters it may give."""

    def __init__(self, page: PageContext) -> None:
        self._page = page
        self._room = MAX_CHARACTERS_A_PAGE

    def record(self, scope: "Selector", fields: Sequence[Field]) -> dict[str, object]:
        return {field.name: self._value(scope, field) for field in fields}

    def _value(self, scope: "Selector", field: Field) -> object:
        self._spend(field, len(field.name))
        try:
            matches = select(scope, field)
        except ValueError as error:
            raise InvalidInput(f"the field {field.name} failed: {one_line(error)}") from None
        if field.fields:
            return [self.record(match, field.fields) for match in matches]
        if field.many:
            values = (self._one(match, field) for match in matches)
            return [value for value in values if value is not None]
        return self._one(matches[0], field) if matches else None

    def _one(self, match: "Selector", field: Field) -> object:
        element = match.root if hasattr(match.root, "tag") else None
        text = match.get() if element is None else visible_text(element)
        if isinstance(match.root, float) and field.type:  # XPath has done the reading.
            field = Field(name=field.name, type=field.type, decimal=".")
        value = value_of(field, text, element, self._page)
        self._spend(field, max(len(text), len(value) if isinstance(value, str) else 0))
        return value

    def _spend(self, field: Field, characters: int) -> None:
        self._room -= characters + len('"",')
        if self._room < 0:
            raise OverLimit(
                f"the field {field.name} takes this page's values "
                f"past {MAX_CHARACTERS_A_PAGE:,} characters"
            )
