"""Reads the one date in a text, and refuses what could be read in two ways."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from trawline.page.fields.notation import DoesNotFit, Notation, locale_of

_YEAR = r"(?P<year>\d{4})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|°)?"
_MONTH = r"(?P<month>[^\s\d.,/()–-]+)"
_GAP = r"(?:[ .,/-]{1,3}(?:(?:de|del|of) )?)"
_YEAR_FIRST = re.compile(rf"(?<!\d){_YEAR} ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NAMED = [
    re.compile(rf"(?<![\d:]){_GAP.join(order)}(?![\d:])", re.IGNORECASE)
    for order in ((_DAY, _MONTH, _YEAR), (_MONTH, _DAY, _YEAR), (_YEAR, _MONTH, _DAY))
]
# As `3–` in `3–5 March 2026`.
_START_OF_RANGE = re.compile(
    r"(?<![\d:])\d\d?[^\s\d:]{0,2}(?: [^\s\d]+)? ?"
    r"(?:[-–—/&]| (?:to|and|or|through|thru|until|till?|bis|und|au|et|al?|y|e|tot|do|по)) ?$"
)
# Thai years are past 2500, and Persian and Hijri ones are below 1500.
_YEARS = range(1500, 2400)
_USES = ("format", "stand-alone")
_ADVICE = "give the field a locale or format"


def read_date(text: str, notation: Notation, format: str = "") -> str:
    """The day as it is written, in ISO 8601. `format` is the rule's own, for strptime."""
    text = " ".join(text.split())
    if format:
        try:
            return datetime.strptime(text, format).date().isoformat()
        except ValueError:
            raise DoesNotFit(f"is not a date in the format {format}") from None
    found = list(_dates_in(text, notation))
    if not found:
        raise DoesNotFit("holds no date with a day, a known month and a year")
    if len({day for _, day in found}) > 1 or _START_OF_RANGE.search(text, 0, found[0][0]):
        raise DoesNotFit("holds several dates; narrow the selector, or give a regex")
    if (day := found[0][1]).year not in _YEARS:
        raise DoesNotFit("has a year that may be of another calendar; give the field a format")
    return day.isoformat()


def gives_whole_dates(format: str) -> bool:
    with suppress(ValueError, re.error):
        sample = datetime.fromisoformat("2026-11-23T00:00Z")
        return datetime.strptime(sample.strftime(format), format).date() == sample.date()
    return False


def _dates_in(text: str, notation: Notation) -> Iterator[tuple[int, date]]:
    """Each with its position."""
    for match in _YEAR_FIRST.finditer(text):
        yield match.start(), _date(*map(int, match.groups()))
    for match in _YEAR_LAST.finditer(_YEAR_FIRST.sub(lambda m: " " * len(m[0]), text)):
        if len(match[4]) == 2:
            raise DoesNotFit("has a year of two digits; give the field a format")
        yield match.start(), _in_order(match, notation)
    languages = notation.tag, "en", "en-GB"
    for pattern in _NAMED:
        for match in pattern.finditer(text):
            known = (_months(tag).get(match["month"].casefold()) for tag in languages)
            if month := next(filter(None, known), 0):
                yield match.start(), _date(int(match["year"]), month, int(match["day"]))


def _in_order(match: re.Match[str], notation: Notation) -> date:
    first, second, year = map(int, match.group(1, 3, 4))
    day_first = _day_comes_first(notation)
    if match[2] == "." and not (day_first or notation.is_binding):
        day_first = None  # Dots are not American, so the page's `en-US` is a template's default.
    is_plain = first == second or max(first, second) > 12
    if is_plain and (day_first is None or not notation.is_binding):
        day_first = first > 12
    if day_first is None:
        raise DoesNotFit(f"is ambiguous, as the day or the month may come first; {_ADVICE}")
    return _date(year, second, first) if day_first else _date(year, first, second)


def _day_comes_first(notation: Notation) -> bool | None:
    locale = notation.locale
    if locale is None or str(locale) == "en":  # English with no country has both orders.
        return None
    pattern = locale.date_formats["short"].pattern
    day, month, year = map(pattern.find, "dMy")
    return day < month if year > max(day, month) else None


@lru_cache(maxsize=256)
def _months(tag: str) -> dict[str, int]:
    """Each name and abbreviation of a month in a language, with its number."""
    if (locale := locale_of(tag)) is None:
        return {}
    lists = (locale.months[use][width] for use in _USES for width in ("abbreviated", "wide"))
    return {
        name.casefold().rstrip(".").rpartition(" ")[2]: number
        for names in lists
        for number, name in names.items()
    }


def _date(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise DoesNotFit("is not a day of the calendar") from None
