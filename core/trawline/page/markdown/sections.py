"""Markdown divided at its headings into whole blocks."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from turbohtml import Element, Text

# Where a route has used up the fragment, a heading may be named as in `#/guide?id=usage`.
HEADING_KEY = "?id="
_HEADING_MARK = re.compile(r"\0h(\d+)\0 ?")
_MARKED_HEADING = re.compile(r"(#{1,6}) \0h(\d+)\0")
_BLOCK_END = re.compile(r"\n\n(?=[^ \n])")
_ITEM = re.compile(r"(?:\d{1,9}(?=[.)]))?([-*+.)])(?: |$)")


class MarkdownSection(NamedTuple):
    """A part of the page's Markdown, up to the next heading or the next page of a PDF."""

    # In plain text, from the outermost heading down to its own.
    headings: tuple[str, ...]
    # Such as `#install` or `#page=3`; empty where it has none.
    anchor: str
    # Of its own heading, which is then its first block; 0 if it has none.
    level: int
    # Whole paragraphs, code blocks, tables, quotes and lists. A blank line goes between them.
    blocks: list[str]


def joined(sections: list[MarkdownSection]) -> str:
    return "\n".join([f"{block}\n" for section in sections for block in section.blocks])


def mark_headings(headings: list[Element]) -> None:
    """Number them in a way that the draft keeps."""
    for number, heading in enumerate(headings):
        heading.insert(0, Text(f"\0h{number}\0 "))


def without_heading_marks(markdown: str) -> str:
    return _HEADING_MARK.sub("", markdown)


def divide(
    marked: str, words: list[str], anchors: list[str], finish: Callable[[str], str]
) -> list[MarkdownSection]:
    """`finish` makes the final form of a block."""
    sections = [MarkdownSection((), "", 0, [])]
    path: dict[int, str] = {}
    for block in _blocks(marked):
        if heading := _MARKED_HEADING.match(block):
            level, number = len(heading[1]), int(heading[2])
            path = {outer: name for outer, name in path.items() if outer < level}
            path[level] = words[number]
            sections.append(MarkdownSection(tuple(path.values()), anchors[number], level, []))
        sections[-1].blocks.append(finish(block))
    return [section for section in sections if section.blocks]


def _blocks(markdown: str) -> Iterator[str]:
    """Code is still a placeholder, so only a list goes on after a blank line."""
    parts: list[str] = []
    open_list = None
    for part in _BLOCK_END.split(markdown) if markdown else ():
        item = _ITEM.match(part)
        if parts and not (item and item[1] == open_list):
            yield "\n\n".join(parts)
            parts = []
        parts.append(part)
        open_list = item and item[1]
    if parts:
        yield "\n\n".join(parts)
