"""Where the parts of a query are in a page."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

from trawline.page.model import own_part
from trawline.search.analysis import fold, without_unspaced
from trawline.v1.page_pb2 import Content

# Its start, its end, and how much that form of the word counts.
Mark = tuple[int, int, float]


class Text:
    """A text, and its folded forms, which have the same length."""

    def __init__(self, original: str, language: str = "") -> None:
        self.original, self.language = original, language

    @cached_property
    def folded(self) -> str:
        return fold(self.original)

    @cached_property
    def spaced_words(self) -> str:
        return without_unspaced(self.folded)


class Found(NamedTuple):
    """One part of a query in one text."""

    rarity: float
    marks: list[Mark]
    # Whether the text may have more of them after the last.
    is_cut_short: bool = False


class Finder(Protocol):
    def find(self, text: Text) -> list[Found]: ...


class Span(NamedTuple):
    """A section's place in the page's text."""

    start: int
    heading_end: int
    end: int


def section_spans(content: Content, text: str) -> list[Span]:
    """One for each of `trawline.page.model.sections`. `text` is the page's."""
    numbers, frame = [0, 0, 0, *content.section_starts], content.frame[:]
    ends = [*numbers[3::3], len(text)]
    rows = zip(numbers[::3], numbers[1::3], numbers[2::3], ends, strict=True)
    return [
        Span(start, heading_end, end)
        for start, heading_end, level, end in rows
        if level or own_part(text, frame, heading_end, end)
    ]


def blank_frame(text: str, frame: Sequence[int]) -> str:
    """The text at the same length, with spaces in place of menus, sidebars and footers."""
    edges = [0, *frame, len(text)]
    pieces = (text[start:end] for start, end in pairwise(edges))
    return "".join(" " * len(piece) if n % 2 else piece for n, piece in enumerate(pieces))


def joined(found: Sequence[Found]) -> list[tuple[int, int]]:
    """All the marks in order, with those that overlap as one."""
    ranges: list[tuple[int, int]] = []
    for start, end, _ in sorted(mark for part in found for mark in part.marks):
        if ranges and start < ranges[-1][1]:
            ranges[-1] = ranges[-1][0], max(end, ranges[-1][1])
        else:
            ranges.append((start, end))
    return ranges
