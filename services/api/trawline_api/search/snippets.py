"""The passages of a page that best show why it matched."""

import re
from bisect import bisect_left

from trawline.v1.api_pb2 import Snippet
from trawline_api.search.marks import Found, joined

_MAX_SNIPPETS = 3
_BEFORE, _LENGTH = 60, 200
_LONGEST_MARK = 400
_SPACE = re.compile(r"\s+")

Ranges = list[tuple[int, int]]


def best_passages(found: list[Found]) -> list[Ranges]:
    """Runs of marks that fit a snippet. Those with the rarest words come first."""
    passages: list[Ranges] = []
    for start, end in joined(found):
        if passages and end - passages[-1][0][0] <= _LENGTH - _BEFORE:
            passages[-1].append((start, end))
        else:
            passages.append([(start, end)])
    ends, scores = [passage[-1][1] for passage in passages], [0.0] * len(passages)
    for part in found:
        weights: dict[int, float] = {}
        for _, end, weight in part.marks:
            number = bisect_left(ends, end)
            weights[number] = max(weight, weights.get(number, 0))
        for number, weight in weights.items():
            scores[number] += part.rarity * weight
    best = sorted(range(len(passages)), key=lambda number: -scores[number])
    return [passages[number] for number in best[:_MAX_SNIPPETS]]


def snippets_of(text: str, found: list[Found], passages: list[Ranges]) -> list[Snippet]:
    """One for each passage, in the same order. They never overlap."""
    ranges, snippets, shown_to = joined(found), {}, 0
    for passage in sorted(passages):
        start, end = _window(text, passage, ranges)
        if any(part.is_cut_short for part in found) and passage[-1] == ranges[-1]:
            end = min(end, passage[-1][1])  # Further matches were not looked for.
        snippets[passage[0]] = _snippet(text, passage, max(start, shown_to), end)
        shown_to = end
    return [snippets[passage[0]] for passage in passages]


def opening(text: str) -> list[Snippet]:
    """For a text with no match."""
    text = text.lstrip()
    return [_snippet(text, [], *_window(text, [(0, 0)], []))] if text else []


def _window(text: str, marks: Ranges, all_marks: Ranges) -> tuple[int, int]:
    """The text around the marks, in whole words, and short of any other match."""
    first, last = marks[0][0], marks[-1][1]
    last = min(last, first + _LONGEST_MARK)
    earlier, later = bisect_left(all_marks, marks[0]), bisect_left(all_marks, (last, 0))
    start = max(first - _BEFORE, all_marks[earlier - 1][1] if earlier else 0)
    end = max(last, min([start + _LENGTH, *(a for a, _ in all_marks[later : later + 1])]))
    if start and (space := _SPACE.search(text, start, first)):
        start = space.end()
    if end < len(text):
        end = max(last, text.rfind(" ", last, end + 1)) if " " in text[last:end] else end
    return start, end


def _snippet(text: str, marks: Ranges, start: int, end: int) -> Snippet:
    snippet, shown, position = Snippet(), "", start
    for mark_start, mark_end in marks:
        between = _SPACE.sub(" ", text[position:mark_start])
        shown += between if shown else between.lstrip()
        position = min(mark_end, end)
        snippet.ranges.add(start=len(shown), end=len(shown) + position - mark_start)
        shown += text[mark_start:position].replace("\n", " ")
    snippet.text = shown + _SPACE.sub(" ", text[position:end]).rstrip()
    return snippet
