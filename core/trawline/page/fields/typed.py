"""Reads what a selector has matched as the type that its field asks for."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import can_ada

from trawline.crawl.urls import MAX_URL_LENGTH
from trawline.errors import one_line, quoted
from trawline.page.fields.dates import gives_whole_dates, read_date
from trawline.page.fields.element_text import number_text
from trawline.page.fields.notation import DoesNotFit, Notation, locale_of
from trawline.page.fields.numbers import SPLIT, read_number
from trawline.v1.crawl_pb2 import Field

_NUMERIC = (Field.NUMBER, Field.INTEGER)
_LONGEST_TEXT = 500
_MACHINE_VALUE = "@content | @datetime | self::data/@value | self::meter/@value"
_LINK = "(descendant-or-self::*/@*[name()='href' or name()='src' or name()='content'])[1]"
_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:")
_SELECTS_ATTRIBUTE = re.compile(r"(?:::attr\([^()]*\)|@[\w:-]+\)?(?:\[\w+\])?)\s*$")


class Misfit(NamedTuple):
    """Stands among a page's values for one that does not fit its type."""

    text: str
    problem: str


class PageContext(NamedTuple):
    base_url: str
    language: str


def type_mistake(field: Field) -> str | None:
    """What is wrong with a field's type and the settings that go with it."""
    if field.type not in Field.Type.values():
        return "the type is unknown"
    if field.fields and (field.type or field.regex):
        return "a field with fields of its own has no type or regex; give them to its fields"
    if field.decimal and (field.type not in _NUMERIC or field.decimal not in (".", ",")):
        return 'decimal is "." or ",", and needs the type number or integer'
    if field.format and (field.type != Field.DATE or not gives_whole_dates(field.format)):
        return 'format needs the type date, and a day, month and year, as in "%d/%m/%Y"'
    if field.locale and field.type not in (*_NUMERIC, Field.DATE):
        return "locale needs the type number, integer or date"
    if field.locale and locale_of(field.locale) is None:
        return f'the locale {quoted(field.locale)} is unknown; write one such as "de" or "en-GB"'
    return _regex_mistake(field.regex) if field.regex else None


def _regex_mistake(pattern: str) -> str | None:
    import re2

    try:
        _compiled(pattern)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        return f"{quoted(pattern)} is not a valid regular expression ({one_line(Exception(why))})"
    return None


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


def value_of(field: Field, text: str, element: Any, page: PageContext) -> object:
    """None where there is nothing to read. `element` is None for an attribute or a text node."""
    if field.regex:
        if (match := _compiled(field.regex).search(text)) is None:
            return None
        text = (match.group(1) if match.groups() else match.group()) or ""
    if field.type == Field.TEXT:
        return text
    if element is not None and not field.regex:
        with suppress(DoesNotFit):
            if field.type != Field.URL and (given := element.xpath(_MACHINE_VALUE)):
                return _read(Field(type=field.type), given[0], Notation())
    try:
        return _shown_value(field, text.strip(), element, page)
    except DoesNotFit as error:
        return Misfit(text.strip(), str(error))


def _shown_value(field: Field, text: str, element: Any, page: PageContext) -> object:
    is_whole_element = element is not None and not field.regex
    if field.type == Field.URL:
        return _url(text, element if is_whole_element else None, page.base_url)
    if not text and element is not None:
        text = "".join(element.xpath(_MACHINE_VALUE)[:1])
    elif is_whole_element and field.type in _NUMERIC:
        text = number_text(element)
    if not text.strip(SPLIT + " "):
        return None
    return _read(field, text, _notation(field, element, page))


def _notation(field: Field, element: Any, page: PageContext) -> Notation:
    if field.locale:
        return Notation(field.locale, is_binding=True)
    if element is not None:
        own = element.xpath("string(ancestor-or-self::*[@lang != ''][1]/@lang)")
        return Notation(str(own or page.language)[:35])
    # A number in an attribute may be for programs, whatever the page's language.
    is_attribute = field.type in _NUMERIC and _SELECTS_ATTRIBUTE.search(field.css or field.xpath)
    return Notation("" if is_attribute else page.language[:35])


def _read(field: Field, text: str, notation: Notation) -> object:
    if len(text) > _LONGEST_TEXT:
        raise DoesNotFit("is too long to be one value; narrow the selector, or give a regex")
    if field.type == Field.DATE:
        return read_date(text, notation, field.format)
    number = read_number(text, notation, field.decimal)
    if field.type == Field.INTEGER and number != int(number):
        raise DoesNotFit("is not a whole number")
    return int(number) if field.type == Field.INTEGER else number


def _url(text: str, element: Any, base: str) -> str | None:
    if element is not None and (link := element.xpath(_LINK)):
        text = link[0].strip()
    elif element is not None and text and not text.lower().startswith((*_SCHEMES, "/")):
        raise DoesNotFit("has no href or src, and its text is not a URL")
    if not text:
        return None
    try:
        url: str = (can_ada.parse(base) + text).href
    except ValueError:
        raise DoesNotFit("is not a valid URL") from None
    if not url.startswith(_SCHEMES) or len(url) > 4 * MAX_URL_LENGTH:
        raise DoesNotFit("is not a web, mail or telephone address")
    return url
