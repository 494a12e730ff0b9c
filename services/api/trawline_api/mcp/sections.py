"""The sections of a page that an agent asked for, as text or as an outline."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from trawline.errors import NotFound, quoted
from trawline.page.markdown.sections import HEADING_KEY
from trawline.v1.api_pb2 import Page
from trawline_api.mcp.paging import LABEL_LENGTH, Part
from trawline_api.mcp.text import one_line

Headings = tuple[str, ...]


class Section(NamedTuple):
    anchor: str
    headings: Headings
    pieces: list[str]


def anchor_of(url: str, page: Page) -> str:
    """An app's `#/route` belongs to the page's own URL."""
    route, key, name = url.strip().partition("#")[2].partition(HEADING_KEY)
    if key and HEADING_KEY not in page.url.partition("#")[2]:
        return unquote(f"{key}{name}" if "#" in page.url else f"#{route}{key}{name}")
    fragments = url.strip().split("#")[1 + page.url.count("#") :]
    return unquote(f"#{fragments[0]}") if any(fragments[:1]) else ""


def sections_of(page: Page) -> list[Section]:
    return [
        Section(url.removeprefix(page.url), headings, [chunk.markdown for chunk in chunks])
        for (url, headings), chunks in groupby(page.chunks, lambda c: (c.url, tuple(c.headings)))
    ]


def with_anchor(page: Page, sections: Sequence[Section], anchor: str) -> list[Section]:
    for number, section in enumerate(sections):
        if unquote(section.anchor) == anchor:
            return [section, *_under(section.headings, sections[number + 1 :])]
    for bare in page.sections:  # A heading with nothing but subsections has no chunk.
        if unquote(bare.url.removeprefix(page.url)) == anchor:
            return _within(tuple(bare.headings), sections)
    return []


def with_heading(sections: Sequence[Section], wanted: str) -> list[Section]:
    """`wanted` may be the end of a path, as search shows it: `Install > Linux`."""
    wanted = re.sub(r"^#+ ", "", wanted)
    for section in sections:
        for depth in range(1, len(section.headings) + 1):
            path = _folded(" > ".join(("", *section.headings[:depth])))
            if path.endswith(_folded(f" > {wanted}")):
                return _within(section.headings[:depth], sections)
    raise NotFound(f"No section has the heading {quoted(wanted)}. outline=true lists them.")


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("`", "").split())


def _within(headings: Headings, sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if section.headings[: len(headings)] == headings]


def _under(headings: Headings, following: Sequence[Section]) -> list[Section]:
    def is_below(section: Section) -> bool:
        return bool(headings) and section.headings[:-1][: len(headings)] == headings

    return list(takewhile(is_below, following))


def text_of(sections: Sequence[Section]) -> list[Part]:
    """A label gives the anchor to cite, and the headings above that the text leaves out."""
    parts, shown = [], Headings()
    for section in sections:
        above = section.headings[:-1]
        is_news = shown[: len(above)] != above
        anchor = section.anchor if len(section.anchor) < LABEL_LENGTH - 2 else ""
        label = " ".join(filter(None, (anchor, f"in {' > '.join(above)}" if is_news else "")))
        parts.append(Part(label and f"[{one_line(label, LABEL_LENGTH - 2)}]", section.pieces))
        shown = section.headings
    return parts


def outline_of(sections: Sequence[Section], size: int) -> list[Part]:
    """A line for each heading, with its section's anchor and length."""
    lines, shown = [], Headings()
    for section in sections:
        path = section.headings or ("(no heading)",)
        new = [depth for depth in range(len(path) - 1) if shown[: depth + 1] != path[: depth + 1]]
        lines += [
            f"{'  ' * depth}- {one_line(path[depth], 120)}" for depth in [*new, len(path) - 1]
        ]
        lines[-1] += (
            f" {section.anchor}".rstrip() + f" ({sum(map(len, section.pieces)):,} characters)"
        )
        shown = path
    return [Part("", [line[:size]], gap="\n") for line in lines]
