"""Reads what a selector has matched as the type that its field asks for."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from trawline.errors import one_line, quoted
from trawline.page.fields.addresses import read_url
from trawline.page.fields.dates import gives_whole_dates, read_date
from trawline.page.fields.element_text import number_text, visible_text
from trawline.page.fields.notation import DoesNotFit, Notation, locale_of
from trawline.page.fields.numbers import SPLIT, read_number
from trawline.v1.crawl_pb2 import Field

_NUMERIC = (Field.NUMBER, Field.INTEGER)
_LONGEST_TEXT = 500
_MACHINE_NUMBER = "@content | (self::data | self::meter | self::input)/@value"
_MACHINE_VALUE = f"@datetime | {_MACHINE_NUMBER}"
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
    whole = None if field.regex else element
    try:
        if field.type == Field.URL:
            return read_url(text.strip(), whole, page.base_url, _is_prose(field))
        notation = _notation(field, element, page)
        if whole is None:
            return _read(field, text, notation)
        return (_date_of if field.type == Field.DATE else _number_of)(field, text, whole, notation)
    except DoesNotFit as error:
        given = element.xpath(_MACHINE_VALUE) if whole is not None else ()
        return Misfit(text.strip() or "".join(given[:1]), str(error))


def _is_prose(field: Field) -> bool:
    """Unlike an attribute or a part that a regex picks, words on a page are no relative URL."""
    written = field.css or field.xpath
    return not (field.regex or "@" in written or "::attr(" in written)


def _date_of(field: Field, text: str, element: Any, notation: Notation) -> object:
    """A date for programs comes first: the element's own, or that of the one `time` in it."""
    given, times = element.xpath(_MACHINE_VALUE), element.findall(".//time")
    if len(times) == 1 and not any(map(str.isdecimal, text.replace(visible_text(times[0]), ""))):
        given += times[0].xpath("@datetime")
    with suppress(DoesNotFit):
        if given and given[0].strip():
            return _read(Field(type=Field.DATE), given[0], Notation())
    return _read(field, text or "".join(given[:1]), notation)


def _number_of(field: Field, text: str, element: Any, notation: Notation) -> object:
    """A number for programs comes first, unless the page plainly shows another."""
    given, text = "".join(element.xpath(_MACHINE_NUMBER)[:1]), number_text(element)
    if (exact := _number_or_none(given, Notation())) is None:
        if text.strip(SPLIT + " "):
            return _read(field, text, notation)
        return _read(field, given, notation if notation.is_binding else Notation())
    shown = _number_or_none(text, notation, field.decimal)
    if shown is not None and abs(shown - exact) >= 1:  # More than rounding: cents, or an id.
        raise DoesNotFit("differs from the number in its attribute; select ::text or ::attr()")
    return _read(Field(type=field.type), given, Notation())


def _number_or_none(text: str, notation: Notation, decimal: str = "") -> Any:
    with suppress(DoesNotFit):
        return _read(Field(type=Field.NUMBER, decimal=decimal), text, notation)
    return None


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
    if not (text := text.strip()):
        return None
    if len(text) > _LONGEST_TEXT:
        raise DoesNotFit("is too long to be one value; narrow the selector, or give a regex")
    if field.type == Field.DATE:
        return read_date(text, notation, field.format)
    number = read_number(text, notation, field.decimal)
    if field.type == Field.INTEGER and number != int(number):
        raise DoesNotFit("is not a whole number")
    return int(number) if field.type == Field.INTEGER else number
