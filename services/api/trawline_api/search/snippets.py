"""The passages of a page that best show why it matched."""

import re
from itertools import islice

from trawline.v1.api_pb2 import Snippet
from trawline.v1.page_pb2 import Content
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
    text, ranges = _first_ranges(content.text, matcher)
    if not ranges:
        # The description is not searched, so a match in it would go unmarked.
        has_no_match = content.description and not any(matcher.ranges(content.description))
        lead = content.description if has_no_match else text
        return [_snippet(lead, [], *_window(lead, [(0, 0)], []))] if lead else []
    passages: list[Ranges] = []
    for start, end in ranges:
        if passages and end - passages[-1][0][0] <= _LENGTH - _BEFORE:
            passages[-1].append((start, end))
        else:
            passages.append([(start, end)])
    passages.sort(key=lambda passage: -len({text[a:b].lower() for a, b in passage}))
    snippets, shown_to = [], 0
    for passage in sorted(passages[:_MAX_SNIPPETS]):
        start, end = _window(text, passage, ranges)
        snippets.append(_snippet(text, passage, max(start, shown_to), end))
        shown_to = end
    return snippets


def _first_ranges(text: str, matcher: Matcher) -> tuple[str, Ranges]:
    """As much of the text as was searched, and the first matches in it."""
    for size in (*_HEADS, len(text)):
        cut = text.find("\n", size)
        head = text if cut < 0 else text[:cut]
        ranges = list(islice(matcher.ranges(head), _RANGES_CONSIDERED + 1))
        if ranges or cut < 0:
            break
    return head, ranges


def _window(text: str, marks: Ranges, all_marks: Ranges) -> tuple[int, int]:
    """The text around the marks, in whole words, and short of any other match."""
    first, last = marks[0][0], marks[-1][1]
    last = min(last, first + _LONGEST_MARK)
    start = max([first - _BEFORE, 0, *(b for _, b in all_marks if b <= first)])
    end = max(last, min([start + _LENGTH, *(a for a, _ in all_marks if a >= last)]))
    if len(all_marks) > _RANGES_CONSIDERED and last >= all_marks[-1][1]:
        end = last  # Further matches were not looked for.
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
