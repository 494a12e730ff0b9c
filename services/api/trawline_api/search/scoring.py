"""Scores a page for a query from its title, its own content and its best section."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from trawline.search.analysis import terms_of
from trawline.v1.page_pb2 import Content
from trawline_api.search.default_query import DefaultQuery
from trawline_api.search.marks import Found, Mark, Span, Text, blank_frame, section_spans
from trawline_api.search.ranked import Ranked


class Signals(NamedTuple):
    """Each is about 1 for a page that has every word of the query once in that way."""

    content: float
    as_typed: float
    title: float
    section: float
    heading: float
    together: float
    # How much of the title's name, such as `os` in "os — Operating system", the query covers.
    name_covered: float
    is_name: float
    is_title: float


WEIGHTS = Signals(
    content=0.7,
    as_typed=0.1,
    title=0.3,
    section=0.5,
    heading=0.1,
    together=0.55,
    name_covered=0.4,
    is_name=1.0,
    is_title=1.0,
)
# BM25's k1 and b.
_SATURATION, _LENGTH_EFFECT = 1.5, 0.75
_USUAL_PAGE, _PASSAGE = 5000, 400
# Characters between two words that still stand together, as in "list of files".
_NEAR = 6
# The rest of a longer page is left to the engine's score.
_LONGEST_TEXT = 400_000
_NAME = re.compile(r"(?:[A-Z]?[\d.]+\.\s+)?(.*?)(?:\s[-–—|·:»]+\s|\s*\(|:\s|$)", re.DOTALL)


def rescore(query: DefaultQuery, candidates: list[Ranked]) -> list[Ranked]:
    """Best first."""
    for each in candidates:
        page = PageMatch(query, each.content, each.document.language)
        each.score = sum(map(mul, WEIGHTS, page.signals())) or min(each.score, 1) / 1000
        each.section = page.section
        each.parts_found = sum(bool(part.marks) for part in page.everywhere)
    return sorted(candidates, key=lambda each: (-each.score, each.document.url))


class PageMatch:
    """Where a query's parts are in one page's title and own content."""

    def __init__(self, query: DefaultQuery, content: Content, language: str) -> None:
        text, frame, title = content.text, content.frame[:], Text(content.title, language)
        self._in_text = query.find(Text(blank_frame(text, frame)[:_LONGEST_TEXT], language))
        self._in_title, self._title_words = query.find(title), query.find_in_title(title)
        both = zip(self._in_text, self._in_title, strict=True)
        self.everywhere = [Found(a.rarity, a.marks + b.marks) for a, b in both]
        length = len(content.title) + len(text) - sum(frame[1::2]) + sum(frame[::2])
        self._length = length / (query.usual_length or _USUAL_PAGE)
        self._name = _name_in(content.title)
        self._is_name = terms_of(self._name[1]) == terms_of(query.text)
        self._is_title = content.title.casefold().split() == query.text.casefold().split()
        best, self._passage, self._heading = _best_section(
            self._in_text, section_spans(content, text)
        )
        # A page that is asked for by name is wanted from its top.
        self.section = 0 if best and (self._is_name or self._is_title) else best

    def signals(self) -> Signals:
        parts, length = self.everywhere, self._length
        total = sum(part.rarity for part in parts)
        return Signals(
            content=sum(p.rarity * _saturated(_count(p.marks), length) for p in parts) / total,
            as_typed=sum(p.rarity for p in parts if any(m[2] == 1 for m in p.marks)) / total,
            title=_covered(self._title_words) / total,
            section=self._passage / total,
            heading=self._heading / total,
            together=(_together(self._in_text, length) + _together(self._in_title, 1)) / total,
            name_covered=_name_covered(self._title_words, self._name) / total,
            is_name=self._is_name,
            is_title=self._is_title,
        )


def _name_in(title: str) -> re.Match[str]:
    """Its group is what comes after any numbering, and before a dash, a colon or a bracket."""
    name = _NAME.match(title)
    assert name
    return name


def _count(marks: Sequence[Mark]) -> float:
    return sum([mark[2] for mark in marks])


def _saturated(count: float, relative_length: float = 1) -> float:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    return count * (_SATURATION + 1) / (count + damping)


def _covered(found: Sequence[Found]) -> float:
    return sum(part.rarity * max(mark[2] for mark in part.marks) for part in found if part.marks)


def _best_section(found: list[Found], spans: list[Span]) -> tuple[int | None, float, float]:
    """The section whose heading and best passage score most, and those two scores."""
    starts = [span.start for span in spans]
    passages: dict[tuple[int, int], float] = defaultdict(float)
    headings: dict[int, float] = defaultdict(float)
    for rarity, marks, _ in found if spans else ():
        counts: dict[tuple[int, int], float] = defaultdict(float)
        in_heading: dict[int, float] = {}
        for start, _, weight in marks:
            number = max(bisect_right(starts, start) - 1, 0)
            if start < spans[number].heading_end:
                in_heading[number] = max(weight, in_heading.get(number, 0))
            # Passages overlap by half, so that words near each other always share one.
            half = (start - starts[number]) // (_PASSAGE // 2)
            counts[number, half] += weight
            counts[number, half - 1] += weight
        for passage, count in counts.items():
            passages[passage] += rarity * _saturated(count)
        for number, weight in in_heading.items():
            headings[number] += rarity * weight
    if not passages:
        return None, 0, 0
    ratio = WEIGHTS.heading / WEIGHTS.section
    best = max(passages, key=lambda p: (passages[p] + ratio * headings.get(p[0], 0), -p[0]))
    return best[0], passages[best], max(headings.values(), default=0)


def _together(found: list[Found], relative_length: float) -> float:
    """For neighbours in the query that follow each other in the text."""
    score = 0.0
    for first, second in pairwise(found):
        if first.marks and second.marks:
            starts = [mark[0] for mark in second.marks]
            places = ((end, bisect_left(starts, end)) for _, end, _ in first.marks)
            count = sum(at < len(starts) and starts[at] - end <= _NEAR for end, at in places)
            score += (first.rarity + second.rarity) / 2 * _saturated(count, relative_length)
    return score


def _name_covered(in_title: list[Found], name: re.Match[str]) -> float:
    start, end = name.span(1)
    within = [Found(p.rarity, [m for m in p.marks if start <= m[0] < end]) for p in in_title]
    marked = len({mark[0] for part in within for mark in part.marks})
    return _covered(within) * min(1, marked / max(len(terms_of(name[1])), 1))
