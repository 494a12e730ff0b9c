"""Endless URL spaces: repeating paths, calendars, counters and facets."""

import calendar
import re
import time
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from zlib import crc32

from trawline.crawl.urls import target_of
from trawline.v1.pipeline_pb2 import Link, Trail

MAX_SEGMENTS = 30
MAX_SEGMENT_REPEATS = 3
MAX_YEARS_AHEAD = 5
MAX_ALIKE_DATED = 36
MAX_ALIKE = 1000
MAX_FILTERS = 2
MAX_ECHOES = 3

_LOWER_CASE = bytes(range(256)).lower()
_FIRST_YEAR = 1995
_DIGIT = re.compile(r"\d")
_BETWEEN_VALUES = re.compile(r"[,|]|%2C|%7C")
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


def text_checksums(url: str, text: str) -> int:
    """Two checksums in one: of the text as it is, and of its words without numbers and dates."""
    exact = crc32(text[:4000].encode(), len(text)) << 32
    if not _DIGIT.search(target_of(url)):
        return exact
    middle = max(0, len(text) // 2 - 1000) if len(text) > 50_000 else 0
    words = text[middle : middle + 50_000].encode().translate(_LOWER_CASE, b"0123456789,.").split()
    # A sum needs no order, and sorting a page's words costs as much as parsing it.
    return exact | sum(map(crc32, set(words) - _DATE_WORDS)) % (1 << 32)


class Trails:
    """The trails that one page's links carry on."""

    def __init__(self, page: Link, links: Sequence[str], checksums: int) -> None:
        self._url, self._before, self._links = page.url, page.trail, links
        self._exact, self._loose = divmod(checksums, 1 << 32)
        self._path, _, self._query = page.url.partition("?")
        self._folder = self._path[: self._path.rfind("/") + 1]

    def extend(self, link: Link) -> None:
        before, (path, _, query) = self._before, link.url.partition("?")
        if self._loose:
            link.trail.CopyFrom(self._alike)
        if self._is_below(path):
            link.trail.echo = self._echo
            link.trail.echoes = before.echoes + 1 if self._echo == before.echo else 0
        elif query and path == self._path:
            link.trail.refined.extend(self._refined(query))
            link.trail.offered = self._offered

    @cached_property
    def _alike(self) -> Trail:
        before, checksum = self._before, self._loose
        date = _DATE.search(target_of(self._url))
        if _FIRST_YEAR <= _year_of(date) <= time.gmtime().tm_year:
            # The past is finite, and an archive's pages each lead to something of their own.
            checksum = crc32(" ".join(sorted(set(map(_undated, self._links)))).encode(), checksum)
        # A calendar in another language comes back to the same words only after a year.
        remembered = 16 if date else 4
        recent = [checksum, *(old for old in before.looks if old != checksum)][:remembered]
        return Trail(looks=recent, repeats=before.repeats + 1 if checksum in before.looks else 0)

    def _is_below(self, path: str) -> bool:
        return path.startswith(self._folder) and "/" in path[len(self._folder) :]

    @cached_property
    def _echo(self) -> int:
        paths = (url.partition("?")[0] for url in self._links)
        below = [path[len(self._folder) :] for path in paths if self._is_below(path)]
        return crc32(" ".join(below).encode(), self._exact)

    def _changed(self, query: str) -> set[str]:
        differences = set(query.split("&")) ^ set(self._query.split("&"))
        names = {difference.partition("=")[0] for difference in differences if difference}
        return {name for name in names if name.lower() not in _PAGING}

    @cached_property
    def _offered(self) -> int:
        start = f"{self._path}?"
        changes = (self._changed(url[len(start) :]) for url in self._links if url.startswith(start))
        return sum({_bit(*names) for names in changes if len(names) == 1})

    def _refined(self, query: str) -> list[str]:
        """The parameters that the route has changed one at a time, if this link goes on so."""
        names, refined = self._changed(query), list(self._before.refined)
        if len(names) != 1:
            return [] if names else refined
        [name] = names
        # Filters can be chosen in any order. A step that the last page lacked is a step down
        # a hierarchy, as from a forum to a thread.
        if not self._before.offered & _bit(name):
            return [name]
        # Ticking a second value of one filter narrows as much as a new filter does.
        grew = _values(query, name) > _values(self._query, name)
        return [*refined, name] if grew or name not in refined else refined


def _year_of(date: re.Match[str] | None) -> int:
    return int(next(filter(None, date.groups()), 0)) if date else 0


def _undated(url: str) -> str:
    """What a link's path names after its date; all of a link that has none."""
    date = _DATE.search(url)
    return url.partition("?")[0][date.end() :].lstrip("0123456789/-_") if date else url


def _bit(name: str) -> int:
    return 1 << crc32(name.encode()) % 64


def _values(query: str, name: str) -> int:
    pairs = (pair for pair in query.split("&") if pair.partition("=")[0] == name)
    return sum(len(_BETWEEN_VALUES.split(pair)) for pair in pairs)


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
    if trail.echoes + 1 >= MAX_ECHOES:
        return f"the {MAX_ECHOES} folders above it gave the same page with the same relative links"
    if len(trail.refined) > MAX_FILTERS:
        return f"it combines more than {MAX_FILTERS} filters ({', '.join(trail.refined)})"
    if not trail.repeats:
        return ""
    date = _DATE.search(target)
    if _year_of(date) > time.gmtime().tm_year + MAX_YEARS_AHEAD:
        return f"it is a calendar page more than {MAX_YEARS_AHEAD} years ahead"
    limit = MAX_ALIKE_DATED if date else MAX_ALIKE
    if trail.repeats >= limit and _DIGIT.search(target):
        return f"the {limit} pages before it differed only in numbers and dates"
    return ""
