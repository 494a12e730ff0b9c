"""Carries a page's frame and sections over to the text that a processor made of it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from trawline.page.readers.reading import Reading, SectionStart

# Comparing takes quadratic time at worst.
_MAX_COMPARED_LINES = 6_000
_MAX_LINES = 100_000


class _Stretch(NamedTuple):
    """Lines of the old text, and what became of them."""

    start: int
    end: int
    new_start: int
    new_end: int
    is_same: bool


def with_text(reading: Reading, text: str) -> Reading:
    """Where it is unclear what became of a part, it counts as the page's own.

    Anchors are dropped unless their heading is unchanged, since they often spell its words.
    """
    stretches = list(_compare(reading.text, text))
    starts = [stretch.start for stretch in stretches]

    def moved(position: int, *, forward: bool) -> int:
        stretch = stretches[bisect_right(starts, position) - 1]
        if stretch.is_same:
            return stretch.new_start + position - stretch.start
        at_edge = {stretch.end: stretch.new_end, stretch.start: stretch.new_start}
        return at_edge.get(position, stretch.new_end if forward else stretch.new_start)

    frame: list[int] = []
    for start, end in zip(reading.frame[::2], reading.frame[1::2], strict=True):
        low, high = moved(start, forward=True), moved(end, forward=False)
        frame += (low, high) if low < high else ()
    sections = []
    for old in reading.sections:
        low, high = moved(old.start, forward=True), moved(old.heading_end, forward=False)
        if low < high or not old.level:
            is_same = text[low:high] == reading.text[old.start : old.heading_end]
            anchor = old.anchor if is_same or not old.level else ""
            sections.append(SectionStart(low, max(low, high), old.level, anchor))
    return replace(reading, text=text, frame=frame, sections=sections, other_spellings=[])


def _compare(old_text: str, new_text: str) -> Iterator[_Stretch]:
    """Covers the old text in order. A stretch ends before its last line break."""
    if max(old_text.count("\n"), new_text.count("\n")) > _MAX_LINES:
        yield _Stretch(0, len(old_text), 0, len(new_text), False)
        return
    old, new = old_text.split("\n"), new_text.split("\n")
    old_at, new_at = (
        list(accumulate((len(line) + 1 for line in lines), initial=0)) for lines in (old, new)
    )
    for i, end_i, j, end_j in _pair_lines(old, new):
        new_start = min(new_at[j], len(new_text))
        new_end = max(new_start, new_at[end_j] - 1)
        yield _Stretch(
            old_at[i], old_at[end_i] - 1, new_start, new_end, old[i:end_i] == new[j:end_j]
        )


def _pair_lines(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Ranges of old and new lines that match: single lines, where they were edited in place."""
    in_place = len(old) == len(new) and all(
        bool(a) == bool(b) for a, b in zip(old, new, strict=True)
    )
    blocks = [(0, len(old), 0, len(new))]
    if not in_place and len(old) + len(new) <= _MAX_COMPARED_LINES:
        # Blank lines alone must not pair up unrelated places.
        matcher = SequenceMatcher(lambda line: not line, old, new)
        blocks = [opcode[1:] for opcode in matcher.get_opcodes()]
    for i, end_i, j, end_j in blocks:
        if end_i - i == end_j - j:
            yield from ((i + n, i + n + 1, j + n, j + n + 1) for n in range(end_i - i))
        elif i < end_i:
            yield i, end_i, j, end_j
