"""The passages of a page that best show why it matched."""

import re
from itertools import islice

from trawline.v1.api_pb2 import Snippet
from trawline.v1.pipeline_pb2 import Content

from trawline_api.search.matcher import Matcher

_MAX_SNIPPETS = 3
_BEFORE, _LENGTH = 60, 200
_LONGEST_MARK = 400
_RANGES_CONSIDERED = 60
# Most pages match early, and folding the whole of a long one would be most of a search's time.
_HEADS = (16_000, 128_000)
_SPACE = re.compile(r"\s+")

Ranges = list[tuple[int, int]]


def snippets_of(content: Content, matcher: Matcher) -> list[Snippet]:
    text = content.text
    if not (ranges := _first_ranges(text, matcher)):
        lead = content.description or text
        return [_snippet(lead, [])] if lead else []
    passages: list[Ranges] = []
    for start, end in ranges:
        if passages and end - passages[-1][0][0] <= _LENGTH - _BEFORE:
            passages[-1].append((start, end))
        else:
            passages.append([(start, end)])
    passages.sort(key=lambda passage: -len({text[a:b].lower() for a, b in passage}))
    return [_snippet(text, passage, ranges) for passage in sorted(passages[:_MAX_SNIPPETS])]


def _first_ranges(text: str, matcher: Matcher) -> Ranges:
    for size in (*_HEADS, len(text)):
        cut = text.find("\n", size)
        ranges = list(
            islice(matcher.ranges(text if cut < 0 else text[:cut]), _RANGES_CONSIDERED + 1)
        )
        if ranges or cut < 0:
            break
    return ranges


def _snippet(text: str, marks: Ranges, all_marks: Ranges | None = None) -> Snippet:
    """Shows no match that it does not mark."""
    first, last = (marks[0][0], marks[-1][1]) if marks else (0, 0)
    last = min(last, first + _LONGEST_MARK)
    start = max([first - _BEFORE, 0, *(b for _, b in all_marks or () if b <= first)])
    end = max(last, min([start + _LENGTH, *(a for a, _ in all_marks or () if a >= last)]))
    if all_marks and len(all_marks) > _RANGES_CONSIDERED and last >= all_marks[-1][1]:
        end = last  # Further matches were not looked for.
    if start and (space := _SPACE.search(text, start, first)):
        start = space.end()
    if end < len(text):
        end = max(last, text.rfind(" ", last, end + 1)) if " " in text[last:end] else end
    snippet, shown, position = Snippet(), "", start
    for mark_start, mark_end in marks:
        shown += _SPACE.sub(" ", text[position:mark_start])
        position = min(mark_end, end)
        snippet.ranges.add(start=len(shown), end=len(shown) + position - mark_start)
        shown += text[mark_start:position].replace("\n", " ")
    snippet.text = shown + _SPACE.sub(" ", text[position:end]).rstrip()
    return snippet
