"""Rules: named CSS and XPath fields, run by parsel, and selectors for content and frame.

parsel and lxml are imported on first use, because most crawls have no rules.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import turbohtml
from turbohtml import Document

from trawline.crawl.globs import Globs
from trawline.errors import InvalidField, InvalidInput, one_line, quoted
from trawline.page.fields.reader import copy_of, read_fields, select
from trawline.page.fields.typed import type_mistake
from trawline.page.readers.reading import NO_SELECTORS, Selectors
from trawline.v1.crawl_pb2 import Field, Rule

if TYPE_CHECKING:
    from parsel import Selector

MAX_RULES = 100
MAX_FIELDS = 500  # In all rules together, those of records included.
MAX_NESTING = 4
MAX_REMOVE_SELECTORS = 100  # In one rule.
MAX_NAME_LENGTH = 100
MAX_PATTERN_LENGTH = 2_000

_LITERAL = re.compile(r"\"[^\"]*\"|'[^']*'")
_CALL = re.compile(r"(?<![\w.-])([A-Za-z_][\w.-]*(?::[A-Za-z_][\w.-]*)?)\s*\(")
_OPERATORS = frozenset({"and", "or", "div", "mod"})
_UNKNOWN_FUNCTION = re.compile(r"Unregistered function|Undefined namespace")
_TEXT_SELECTOR = re.compile(r"::(?:text|attr\()")


def check_rules(rules: Sequence[Rule]) -> None:
    """Raise InvalidInput for the first mistake, naming its rule and field."""
    if len(rules) > MAX_RULES:
        raise InvalidInput(f"there are {len(rules)} rules; the limit is {MAX_RULES}")
    count = 0
    for number, rule in enumerate(rules, 1):
        key = f"rules[{number}]"
        if not (rule.fields or rule.content or rule.remove):
            raise InvalidInput(f"{key} has no fields, content or remove")
        _check_selectors(rule, key)
        if len(rule.match) > MAX_PATTERN_LENGTH:
            raise InvalidInput(f"{key}.match is longer than {MAX_PATTERN_LENGTH} characters")
        for field_key, field in _named_fields(rule.fields, key, depth=1):
            if (count := count + 1) > MAX_FIELDS:
                raise InvalidInput(f"{field_key}: rules may have {MAX_FIELDS} fields in all")
            if mistake := _mistake(field):
                raise InvalidInput(f"{field_key}: {mistake}")


def _check_selectors(rule: Rule, key: str) -> None:
    if len(rule.remove) > MAX_REMOVE_SELECTORS:
        raise InvalidField(f"{key}.remove", f"may have {MAX_REMOVE_SELECTORS} selectors")
    content = [("content", rule.content)] if rule.content else []
    for name, selector in content + [("remove", selector) for selector in rule.remove]:
        if len(selector) > MAX_PATTERN_LENGTH:
            raise InvalidField(f"{key}.{name}", f"is longer than {MAX_PATTERN_LENGTH} characters")
        if _TEXT_SELECTOR.search(_LITERAL.sub("", selector)):
            raise InvalidField(f"{key}.{name}", "must select elements, not ::text or ::attr()")
        try:
            turbohtml.parse("<p>").select(selector)
        except (ValueError, RecursionError) as error:
            mistake = f"is not valid CSS: {quoted(selector)} ({one_line(error)})"
            raise InvalidField(f"{key}.{name}", mistake) from None


def _named_fields(fields: Sequence[Field], parent: str, depth: int) -> Iterator[tuple[str, Field]]:
    if fields and depth > MAX_NESTING:
        raise InvalidInput(f"{parent}: fields may nest {MAX_NESTING} levels deep")
    names = set()
    for field in fields:
        if not (0 < len(field.name) <= MAX_NAME_LENGTH and field.name.isprintable()):
            raise InvalidInput(
                f"{parent}: the field name {quoted(field.name)} must be "
                f"1 to {MAX_NAME_LENGTH} printable characters"
            )
        key = f"{parent}.fields.{field.name}"
        if field.name in names:
            raise InvalidInput(f"{key}: the name is used twice")
        names.add(field.name)
        yield key, field
        yield from _named_fields(field.fields, key, depth + 1)


def _mistake(field: Field) -> str | None:
    from parsel import Selector

    if bool(field.css) == bool(field.xpath):
        return "give either css or xpath" + (", not both" if field.css else "")
    kind, pattern = ("CSS", field.css) if field.css else ("XPath", field.xpath)
    for name, written in ((kind, pattern), ("regex", field.regex), ("format", field.format)):
        if len(written) > MAX_PATTERN_LENGTH:
            return f"the {name} is longer than {MAX_PATTERN_LENGTH} characters"
    if field.fields and _TEXT_SELECTOR.search(_LITERAL.sub("", field.css)):
        return "a field with fields of its own must select elements, not ::text or ::attr()"
    sample = Selector(text="<p></p>", type="html")
    try:
        select(sample, field)
        _check_names(sample, field.xpath)
    except ValueError as error:
        is_xpath = field.css.startswith(("/", "./"))
        hint = '; for XPath, write {xpath = "..."}' if is_xpath else ""
        return f"{quoted(pattern)} is not valid {kind} ({one_line(error)}){hint}"
    return type_mistake(field)


def _check_names(sample: "Selector", xpath: str) -> None:
    """Names in a predicate are looked up only when a page reaches it, so each is tried alone."""
    code = _LITERAL.sub("''", xpath)
    if "$" in code:
        raise ValueError("there are no variables")
    for name in sorted(set(_CALL.findall(code)) - _OPERATORS):
        try:
            sample.xpath(f"{name}()")
        except (ValueError, TypeError) as error:
            if _UNKNOWN_FUNCTION.search(str(error)):
                raise ValueError(f"XPath 1.0 has no function {name}") from None


class Extractor:
    """Applies rules that have passed `check_rules`."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = [(Globs([rule.match or "*"]), rule) for rule in rules]
        _load_libraries([field for rule in rules for field in rule.fields])

    def selectors(self, url: str) -> Selectors:
        """Of the matching rules, the last `content` and every `remove`."""
        if not (rules := self._matching(url)):
            return NO_SELECTORS
        content = next((rule.content for rule in reversed(rules) if rule.content), "")
        return Selectors(content, tuple(selector for rule in rules for selector in rule.remove))

    def prepare(self, document: Document, url: str) -> Callable[[str], dict[str, object]] | None:
        """Copy the page as it is now. None if no rule has fields for it.

        The result takes the page's language, and gives what `extract` does.
        """
        rules = [rule for rule in self._matching(url) if rule.fields]
        return partial(read_fields, copy_of(document), rules, url) if rules else None

    def extract(self, document: Document, url: str) -> dict[str, object]:
        """The fields of every matching rule. Of two with one name, the later wins if it matched.

        A value that does not fit its type is a Misfit.
        Raises InvalidInput or OverLimit, naming the field, when a rule fails on this page.
        """
        prepared = self.prepare(document, url)
        return prepared("") if prepared else {}

    def types(self, url: str) -> dict[str, object]:
        """The fields' types, in the shape of their values."""
        return _types([field for rule in self._matching(url) for field in rule.fields])

    def _matching(self, url: str) -> list[Rule]:
        return [rule for globs, rule in self._rules if globs.first_match(url)]


def _load_libraries(fields: Sequence[Field]) -> None:
    """Now, so that the first page's time limit is not spent on imports."""
    for field in fields:
        import_module("parsel")
        import_module("turbohtml.etree")
        if field.regex:
            import_module("re2")
        if field.type:
            import_module("babel")
        _load_libraries(field.fields)


def _types(fields: Sequence[Field]) -> dict[str, object]:
    types: dict[str, object] = {}
    for field in fields:
        one = _types(field.fields) if field.fields else Field.Type.Name(field.type).lower()
        types[field.name] = [one] if field.fields or field.many else one
    return types
