"""Finds dates in any language, by the year that is in them."""

import re
import time
from collections.abc import Sequence
from functools import cache, lru_cache

from trawline.crawl.urls import target_of

# Also those of the Persian, Islamic and Thai calendars.
_YEARS = r"(?:14|19|20|21|25)\d\d"
_YEAR = re.compile(rf"(?<!\d){_YEARS}(?!\d)")
_NUMERIC_DATE = re.compile(
    rf"(?<!\d)(?:{_YEARS}[-/_.,]W?\d\d?|\d\d?[-/_.]{_YEARS}"
    rf"|{_YEARS}(?:0[1-9]|1[0-2])(?:[0-3]\d)?|[12]\d{{9}}(?:000)?)(?!\d)"
)
# Patterns that start with a literal are searched for many times faster.
_FOUR_DIGITS = re.compile(r"1[0-9]{3}"), re.compile(r"2[0-9]{3}")
# A date that is spelt out has up to two names, among numbers and short words such as "de".
_FILLERS = r"(?: (?:\S{1,2}|\S{0,6}\d\S{0,6})(?!\S)){0,3}"
_WORDS_BEFORE = re.compile(rf"\S{{0,12}}(?:{_FILLERS} \S{{1,15}}){{0,2}}{_FILLERS}")
# Where the year comes first, as in Hungarian or Japanese, no space follows it.
_WORDS_AFTER = re.compile(r"(?:[^\s,:;)]\S{0,12}(?: \S{1,15}){0,3})?")
# Among those words: a number with a fraction, or one above any week's that is not a year.
_NO_PART_OF_A_DATE = re.compile(
    rf"(?<![\d.,:])(?!{_YEARS}(?!\d))(?:\d+[.,]\d+|5[4-9]|[6-9]\d|\d{{3,5}})(?![\d:]|[.,]\d)"
)
_REST_OF_NUMBERS = re.compile(r"[\d/.:TWZ+-]*")
_SMALL_NUMBER = re.compile(r"[0-9](?<![0-9]{2})[0-9]?(?![0-9])")
# A month's grid has all of these, and differs from another's in its other small numbers.
_DAYS = [str(day) for day in range(28, 9, -1)]
_NEGATIVE = re.compile(r"[=,/]-\d")
_LAST_YEAR = 2200
# A page that names more is a list of things, and no calendar.
_MAX_YEARS = 200


def may_be_dated(url: str) -> bool:
    """A quick test that spares most URLs the others."""
    return any(each.search(url, url.index("/", 8)) for each in _FOUR_DIGITS)


@lru_cache(maxsize=4096)
def has_numeric_date(url: str) -> bool:
    return may_be_dated(url) and bool(_NUMERIC_DATE.search(target_of(url)))


def has_year(url: str) -> bool:
    return bool(_YEAR.search(target_of(url)))


def is_dated(url: str, links: Sequence[str]) -> bool:
    years = _YEAR.findall(target_of(url)) if may_be_dated(url) else []
    return has_numeric_date(url) or any(not _is_id(year, [url, *links]) for year in years)


def without_dates(text: str, urls: Sequence[str]) -> tuple[str, list[int]]:
    """Also the dates' years. `urls` are the page's own and those that it links to."""
    is_id = cache(lambda year: _is_id(year, urls))
    kept, years, position = [], [], 0
    for start in sorted(found.start() for each in _FOUR_DIGITS for found in each.finditer(text)):
        year = text[start : start + 4]
        if start < position:
            continue
        if _NUMERIC_DATE.search(text, max(0, start - 3), start + 14):
            before = after = _REST_OF_NUMBERS
        elif _YEAR.match(text, start) and not is_id(year):
            before, after = _WORDS_BEFORE, _WORDS_AFTER
        else:
            continue
        backwards = text[max(position, start - 100) : start][::-1]
        first, last = start - _end_of(before, backwards, 0), _end_of(after, text, start + 4)
        around = f"{text[first:start]} {text[start + 4 : last]}" if before is _WORDS_BEFORE else ""
        kept.append(" ".join([text[position:first], *_NO_PART_OF_A_DATE.findall(around), ""]))
        years.append(int(year))
        position = last
        if len(kept) > _MAX_YEARS:
            break
    if not kept:
        return text, years
    rest = "".join(kept) + text[position:]
    is_grid = all(day in rest for day in _DAYS) and set(_DAYS) <= set(_SMALL_NUMBER.findall(rest))
    return _SMALL_NUMBER.sub("", rest) if is_grid else rest, years


def is_beyond_archives(url: str, years: Sequence[int]) -> bool:
    """Only a calendar has pages for years to come, or numbers its pages below zero."""
    is_ahead = time.gmtime().tm_year + 1 < min(years, default=0) < _LAST_YEAR
    return is_ahead or bool(years and _NEGATIVE.search(target_of(url)))


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _is_id(year: str, urls: Sequence[str]) -> bool:
    """It names a single page, with those below it, as in `/item/2027`."""
    having = [url for url in urls if year in url and year in _YEAR.findall(target_of(url))]
    shortest = min(having, key=len, default="")
    return bool(having) and all(
        url.startswith(shortest) and not has_numeric_date(url) for url in having
    )
