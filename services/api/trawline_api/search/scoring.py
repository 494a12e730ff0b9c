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
    content=1.0,
    as_typed=0.15,
    title=0.2,
    section=0.5,
    heading=0.15,
    together=0.2,
    name_covered=0.2,
    is_name=1.0,
    is_title=1.0,
)
# BM25's k1 and b.
_SATURATION, _LENGTH_EFFECT = 1.5, 0.7
_USUAL_PAGE, _PASSAGE = 5000, 600
# Characters between two words that still stand together, as in "list of files".
_NEAR = 6
# The rest of a longer page is left to the engine's score.
_LONGEST_TEXT = 400_000
_NAME = re.compile(r"(?:[A-Z]?[\d.]+\.\s+)?(.*?)(?:\s[-–—|·:»]+\s|\s*\(|:\s|$)", re.DOTALL)


def rescore(query: DefaultQuery, candidates: list[Ranked]) -> list[Ranked]:
    """Best first."""
    for each in candidates:
        signals, each.section = read_signals(query, each.content, each.document.language)
        each.score = sum(map(mul, WEIGHTS, signals)) or min(each.score, 1) / 1000
    return sorted(candidates, key=lambda each: (-each.score, each.document.url))


def read_signals(
    query: DefaultQuery, content: Content, language: str
) -> tuple[Signals, int | None]:
    """Also returns the best section, if any has a word of the query."""
    text, frame = content.text, content.frame[:]
    in_text = query.find(Text(blank_frame(text, frame)[:_LONGEST_TEXT], language))
    in_title = query.find(Text(content.title, language))
    length = len(content.title) + len(text) - sum(frame[1::2]) + sum(frame[::2])
    relative = length / (query.usual_length or _USUAL_PAGE)
    everywhere = [
        Found(a.rarity, a.marks + b.marks) for a, b in zip(in_text, in_title, strict=True)
    ]
    total = sum(part.rarity for part in in_text)
    section, passage, heading = _best_section(in_text, section_spans(content, text))
    name = _NAME.match(content.title)
    assert name
    is_name = terms_of(name[1]) == terms_of(query.text)
    is_title = content.title.casefold().split() == query.text.casefold().split()
    if (is_name or is_title) and section:  # The page as a whole is what was asked for.
        section = 0
    return Signals(
        content=sum(p.rarity * _saturated(_count(p.marks), relative) for p in everywhere) / total,
        as_typed=sum(p.rarity for p in everywhere if any(m[2] == 1 for m in p.marks)) / total,
        title=_covered(in_title) / total,
        section=passage / total,
        heading=heading / total,
        together=(_together(in_text, relative) + _together(in_title, 1)) / total,
        name_covered=_name_covered(in_title, content.title, name.span(1)) / total,
        is_name=is_name,
        is_title=is_title,
    ), section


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


def _name_covered(in_title: list[Found], title: str, name: tuple[int, int]) -> float:
    start, end = name
    within = [Found(p.rarity, [m for m in p.marks if start <= m[0] < end]) for p in in_title]
    marked = len({mark[0] for part in within for mark in part.marks})
    return _covered(within) * min(1, marked / max(len(terms_of(title[start:end])), 1))
