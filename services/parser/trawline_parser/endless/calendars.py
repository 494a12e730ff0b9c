"""Takes out of a page's text what would make each empty page of a calendar look new."""

import re
from collections.abc import Sequence

from trawline_parser.endless.dates import is_beyond_archives, is_dated, without_dates

# A calendar's empty page is shorter, so longer texts are spared these searches.
_LONGEST_TEXT = 3000
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
# Wherever its weeks begin, a month's grid has one of these within a row.
_EMPTY_DAYS = re.compile(r"11\s+12\s+13\s+14|15\s+16\s+17\s+18")
# A time with its seconds, a duration, and a long code or number.
_LIKELY_PER_REQUEST = re.compile(
    r"\d:\d\d:\d\d(?:[.,]\d+)?|(?<![\d.,])[\d.,]+ ?(?:m?s\b|[Ss]e[ckg])"
    r"|(?<![\w-])(?=[\w-]*?(?:\d|[a-z][A-Z]))[\w-]{8,}|\d{6,}",
    re.ASCII,
)
# Any word that has a digit, mixes cases or is very long.
_POSSIBLY_PER_REQUEST = re.compile(
    r"(?<![\w-])(?=[\w-]*?(?:\d|[a-z][A-Z])|[\w-]{14})[\w-]+", re.ASCII
)


def lasting_text(text: str, url: str, links: Sequence[str]) -> tuple[str, list[int]]:
    """Without dates, whose years are returned too, and without a calendar's tokens and clocks."""
    is_short = len(text) < _LONGEST_TEXT
    if is_short and not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    rest, years = without_dates(text, [url, *links])
    if not (years and is_short):
        return rest, years
    is_calendar = _EMPTY_DAYS.search(text) or is_beyond_archives(url, years)
    if is_calendar or is_dated(url, links):
        # From the start again, since a token may hold what looks like a year.
        rest, true_years = without_dates(_LIKELY_PER_REQUEST.sub("", text), [url, *links])
        years = true_years or years
    return _POSSIBLY_PER_REQUEST.sub("", rest) if is_calendar else rest, years
