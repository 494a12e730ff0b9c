"""Rules: named CSS and XPath fields, run by parsel, and selectors for content and frame.

parsel and lxml are imported on first use, because most crawls have no rules.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import turbohtml
from turbohtml import Document

from trawline.crawl.globs import Globs
from trawline.errors import InvalidInput, OverLimit, one_line, quoted
from trawline.page.readers.reading import NO_SELECTORS, Selectors
from trawline.page.tags import BLOCKS
from trawline.v1.crawl_pb2 import Field, Rule

if TYPE_CHECKING:
    from parsel import Selector

MAX_RULES = 100
MAX_FIELDS = 500  # In all rules together, those of records included.
MAX_NESTING = 4
MAX_REMOVE_SELECTORS = 100  # In one rule.
MAX_NAME_LENGTH = 100
MAX_PATTERN_LENGTH = 2_000
# Nested matches repeat their text, so a page can give far more than it holds.
MAX_CHARACTERS_A_PAGE = 5_000_000

_LITERAL = re.compile(r"\"[^\"]*\"|'[^']*'")
_CALL = re.compile(r"(?<![\w.-])([A-Za-z_][\w.-]*(?::[A-Za-z_][\w.-]*)?)\s*\(")
_OPERATORS = frozenset({"and", "or", "div", "mod"})
_UNKNOWN_FUNCTION = re.compile(r"Unregistered function|Undefined namespace")
_TEXT_SELECTOR = re.compile(r"::(?:text|attr\()")
_UNSEEN = frozenset({"script", "style", "template"})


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
        raise InvalidInput(f"{key}.remove may have {MAX_REMOVE_SELECTORS} selectors")
    content = [("content", rule.content)] if rule.content else []
    for name, selector in content + [("remove", selector) for selector in rule.remove]:
        if len(selector) > MAX_PATTERN_LENGTH:
            raise InvalidInput(f"{key}.{name} is longer than {MAX_PATTERN_LENGTH} characters")
        if _TEXT_SELECTOR.search(_LITERAL.sub("", selector)):
            raise InvalidInput(f"{key}.{name} must select elements, not ::text or ::attr()")
        try:
            turbohtml.parse("<p>").select(selector)
        except (ValueError, RecursionError) as error:
            mistake = f"{quoted(selector)} is not valid CSS ({one_line(error)})"
            raise InvalidInput(f"{key}.{name}: {mistake}") from None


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
    if len(pattern) > MAX_PATTERN_LENGTH:
        return f"the {kind} is longer than {MAX_PATTERN_LENGTH} characters"
    if field.fields and _TEXT_SELECTOR.search(_LITERAL.sub("", field.css)):
        return "a field with fields of its own must select elements, not ::text or ::attr()"
    sample = Selector(text="<p></p>", type="html")
    try:
        _select(sample, field)
        _check_names(sample, field.xpath)
    except ValueError as error:
        is_xpath = field.css.startswith(("/", "./"))
        hint = '; for XPath, write {xpath = "..."}' if is_xpath else ""
        return f"{quoted(pattern)} is not valid {kind} ({one_line(error)}){hint}"
    return None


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


def _select(scope: "Selector", field: Field) -> "Sequence[Selector]":
    from cssselect import SelectorError

    try:
        return scope.css(field.css) if field.css else scope.xpath(field.xpath)
    except (SelectorError, re.error, TypeError, RecursionError) as error:
        raise ValueError(one_line(error)) from error


class Extractor:
    """Applies rules that have passed `check_rules`."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = [(Globs([rule.match or "*"]), rule) for rule in rules]

    def selectors(self, url: str) -> Selectors:
        """Of the matching rules, the last `content` and every `remove`."""
        if not (rules := self._matching(url)):
            return NO_SELECTORS
        content = next((rule.content for rule in reversed(rules) if rule.content), "")
        return Selectors(content, tuple(selector for rule in rules for selector in rule.remove))

    def prepare(self, document: Document, url: str) -> Callable[[], dict[str, object]] | None:
        """Copy the page as it is now, for a later `extract`. None if no rule has fields for it."""
        rules = [rule for rule in self._matching(url) if rule.fields]
        return partial(_extract, _selector(document), rules) if rules else None

    def extract(self, document: Document, url: str) -> dict[str, object]:
        """The fields of every matching rule. Of two with one name, the later wins if it matched.

        Raises InvalidInput or OverLimit, naming the field, when a rule fails on this page.
        """
        prepared = self.prepare(document, url)
        return prepared() if prepared else {}

    def _matching(self, url: str) -> list[Rule]:
        return [rule for globs, rule in self._rules if globs.first_match(url)]


def _extract(page: "Selector", rules: list[Rule]) -> dict[str, object]:
    values: dict[str, object] = {}
    reader = _FieldReader()
    for rule in rules:
        for name, value in reader.record(page, rule.fields).items():
            if name not in values or value not in (None, []):
                values[name] = value
    return values


def _selector(document: Document) -> "Selector":
    """The tree is copied, not parsed again, so selectors meet what a browser would build."""
    from parsel import Selector
    from turbohtml.etree import ElementView, to_lxml_html

    assert document.root is not None  # The HTML parser always makes one.
    return Selector(root=to_lxml_html(ElementView(document.root)), type="html")


class _FieldReader:
    """The values of one page, and how many more characters it may give."""

    def __init__(self) -> None:
        self._room = MAX_CHARACTERS_A_PAGE

    def record(self, scope: "Selector", fields: Sequence[Field]) -> dict[str, object]:
        return {field.name: self._value(scope, field) for field in fields}

    def _value(self, scope: "Selector", field: Field) -> object:
        self._spend(field, len(field.name))
        try:
            matches = _select(scope, field)
        except ValueError as error:
            raise InvalidInput(f"the field {field.name} failed: {one_line(error)}") from None
        if field.fields:
            return [self.record(match, field.fields) for match in matches]
        if field.many:
            return [self._text(match, field) for match in matches]
        return self._text(matches[0], field) if matches else None

    def _text(self, match: "Selector", field: Field) -> str:
        text = _visible_text(match.root) if hasattr(match.root, "tag") else match.get()
        self._spend(field, len(text))
        return text

    def _spend(self, field: Field, characters: int) -> None:
        self._room -= characters + len('"",')
        if self._room < 0:
            raise OverLimit(
                f"the field {field.name} takes this page's values "
                f"past {MAX_CHARACTERS_A_PAGE:,} characters"
            )


def _visible_text(root: Any) -> str:
    """Blocks are kept apart. A script counts only when it is itself the match."""
    parts: list[str] = []
    stack = [*reversed(root), root.text]
    while stack:
        node = stack.pop()
        if node is None or isinstance(node, str):
            parts.append(node or "")
            continue
        stack.append(node.tail)
        if node.tag not in _UNSEEN:
            gap = " " if node.tag in BLOCKS or node.tag == "br" else ""
            stack += [gap, *reversed(node), node.text, gap]
    return " ".join("".join(parts).split())
