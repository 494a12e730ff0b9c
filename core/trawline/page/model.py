"""A page's stored content, and what is asked of it: its own text, its sections and its hash."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from trawline.page.characters import line
from trawline.page.readers.reading import Reading, SectionStart, Selectors
from trawline.page.structured_data import lasting_part
from trawline.v1.page_pb2 import Content


class Section(NamedTuple):
    """A part of the page's own content, up to the next heading or the next page of a PDF."""

    # From the outermost heading down to its own.
    headings: tuple[str, ...]
    # Such as `#install` or `#page=3`; empty where it has none.
    anchor: str
    # Without its heading.
    text: str
    # Of its own heading; 0 if it has none.
    level: int = 0


def content_from(reading: Reading) -> Content:
    """What is stored of a page that no rule or processor has changed."""
    return Content(
        title=reading.title,
        description=reading.description,
        headings=reading.headings,
        text=reading.text,
        frame=reading.frame,
        section_starts=[number for section in reading.sections for number in section[:3]],
        section_anchors=[section.anchor for section in reading.sections],
        metadata=reading.metadata,
        other_spellings=reading.other_spellings,
        content_selector=reading.selectors.content,
        remove_selectors=reading.selectors.remove,
    )


def selectors_of(content: Content) -> Selectors:
    """With these, the stored page divides into content and frame as it did when it was read."""
    return Selectors(content.content_selector, tuple(content.remove_selectors))


def own_text(content: Content) -> str:
    """The visible text without the site's frame."""
    text = content.text
    return own_part(text, content.frame[:], 0, len(text))


def frame_text(content: Content) -> str:
    """The menus, sidebars and footers."""
    text, frame = content.text, content.frame
    parts = (text[start:end].strip() for start, end in zip(frame[::2], frame[1::2], strict=True))
    return "\n\n".join(filter(None, parts))


def sections(content: Content) -> Iterator[Section]:
    """The page's own content, in order."""
    text, frame, numbers = content.text, list(content.frame), content.section_starts
    stored = map(SectionStart, numbers[::3], numbers[1::3], numbers[2::3], content.section_anchors)
    starts = [SectionStart(0, 0, 0), *stored]
    ends = [*(section.start for section in starts[1:]), len(text)]
    path: dict[int, str] = {}
    for (start, heading_end, level, anchor), end in zip(starts, ends, strict=True):
        if level:
            path = {outer: words for outer, words in path.items() if outer < level}
            path[level] = line(own_part(text, frame, start, min(heading_end, end)))
        if (body := own_part(text, frame, heading_end, end)) or level:
            yield Section(tuple(filter(None, path.values())), anchor, body, level)


def words_hash(content: Content, reading: Reading) -> bytes:
    """Changes with the page's own text, sections and data, and not with its frame or markup."""
    text, frame, starts = content.text, content.frame[:], content.section_starts[:]
    cuts = pairwise([0, *starts[::3], len(text)])
    parts = [own_part(text, frame, start, end) for start, end in cuts]
    parts += [content.title, content.description, reading.language, reading.canonical]
    parts += [content.fields_json, lasting_part(content.metadata), str(starts[2::3])]
    parts += [*content.headings, *content.section_anchors]
    # These decide how Markdown is made from the same body and words.
    parts += [content.content_selector, *content.remove_selectors, str(content.rewritten)]
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).digest()[:12]


def own_part(text: str, frame: Sequence[int], start: int, end: int) -> str:
    """`text[start:end]` without the frame and without white space at its ends."""
    first = bisect_right(frame, start)
    last = bisect_right(frame, end, first)
    if first == last:
        return "" if first % 2 else text[start:end].strip()
    # An odd number of edges up to `start` means that it lies in the frame.
    edges = [start, *frame[first:last], end][first % 2 :]
    parts: list[str] = []
    previous_end = start
    for low, high in zip(edges[::2], edges[1::2], strict=False):
        if words := text[low:high].strip():
            words_start = text.index(words[0], low)
            parts += ("\n\n" if "\n" in text[previous_end:words_start] else " ", words)
            previous_end = words_start + len(words)
    return "".join(parts[1:])
