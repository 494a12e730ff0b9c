"""Endless URL spaces: repeating paths, calendars, counters and facets."""

import calendar
import re
import time
from collections import Counter
from zlib import crc32

from trawline.urls import target_of
from trawline.v1.pipeline_pb2 import Trail

MAX_SEGMENTS = 30
MAX_SEGMENT_REPEATS = 3
MAX_YEARS_AHEAD = 5
MAX_ALIKE_DATED = 36
MAX_ALIKE = 1000
MAX_FILTERS = 2

_DIGIT = re.compile(r"\d")
_DATE_WORDS = {
    name.lower().encode()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
}
_YEAR = r"(?<![\d.])((?:19|20)\d\d)"
_DATE = re.compile(
    rf"{_YEAR}[-/_](?:0?[1-9]|1[0-2])(?![\d.]\d|\d)|\b(?:year|y|yr)={_YEAR}\b"
    rf"|\b(?:date|day|month|week)={_YEAR}|calendar[^#]*\d",
    re.IGNORECASE,
)
_PAGING = frozenset(("page", "p", "pg", "paged", "start", "offset", "from", "cursor", "after"))


def look_of(url: str, text: str) -> int:
    """Equal for pages that differ only in numbers and dates; 0 if the URL has no number."""
    if not _DIGIT.search(target_of(url)):
        return 0
    middle = max(0, len(text) // 2 - 1000) if len(text) > 50_000 else 0
    words = set(text[middle : middle + 50_000].encode().translate(None, b"0123456789").split())
    return crc32(b" ".join(sorted(w for w in words if w.lower().strip(b",.") not in _DATE_WORDS)))


def follow(trail: Trail, look: int) -> Trail | None:
    """The trail after a page with this look."""
    if not look:
        return None
    repeats = trail.repeats + 1 if look in trail.looks else 0
    return Trail(looks=[look, *(old for old in trail.looks if old != look)][:4], repeats=repeats)


def refined_by(page: str, link: str, before: Trail) -> list[str]:
    """The query parameters that the route has changed one at a time, if this link goes on so."""
    path, _, query = link.partition("?")
    page_path, _, page_query = page.partition("?")
    if not query or path != page_path:
        return []
    differences = set(query.split("&")) ^ set(page_query.split("&"))
    names = {difference.partition("=")[0] for difference in differences if difference}
    names = {name for name in names if name.lower() not in _PAGING}
    if len(names) > 1:
        return []
    # Ticking a second value of one filter narrows as much as a new filter does.
    added = [d for d in differences if d and d.partition("=")[0] in names]
    grew = len(added) == 1 and query.count("&") > page_query.count("&")
    return [*before.refined, *(name for name in names if grew or name not in before.refined)]


def trap_in(url: str, trail: Trail) -> str:
    """The rule that this link breaks, if any."""
    target = target_of(url)
    segments = [segment for segment in target.partition("?")[0].split("/") if segment]
    if len(segments) > MAX_SEGMENTS:
        return f"its path has more than {MAX_SEGMENTS} segments"
    if len(segments) - len(set(segments)) >= MAX_SEGMENT_REPEATS:
        [(segment, count)] = Counter(segments).most_common(1)
        if count > MAX_SEGMENT_REPEATS and not segment.isdigit():
            return f"its path repeats {segment!r} more than {MAX_SEGMENT_REPEATS} times"
    if len(trail.refined) > MAX_FILTERS:
        return f"it combines more than {MAX_FILTERS} filters ({', '.join(trail.refined)})"
    if not trail.repeats:
        return ""
    date = _DATE.search(target)
    year = next(filter(None, date.groups()), 0) if date else 0
    if int(year) > time.gmtime().tm_year + MAX_YEARS_AHEAD:
        return f"it is a calendar page more than {MAX_YEARS_AHEAD} years ahead"
    limit = MAX_ALIKE_DATED if date else MAX_ALIKE
    if trail.repeats >= limit and _DIGIT.search(target):
        return f"the {limit} pages before it differed only in numbers and dates"
    return ""
