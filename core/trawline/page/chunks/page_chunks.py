"""A page's chunks, with ids that do not depend on their place in the page."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from trawline.crawl.urls import fingerprint
from trawline.errors import InvalidInput
from trawline.page.chunks.cuts import OPENING_LENGTH, cut_section, distinct_names, number_of
from trawline.page.chunks.pieces import pieces_of
from trawline.page.markdown.sections import MarkdownSection
from trawline.v1.api_pb2 import Chunk

_DEFAULT_SIZE = 8000
_SIZES = range(100, 1_000_001)
_KEY_DIGITS = 8


def checked_size(size: int) -> int:
    if size and size not in _SIZES:
        raise InvalidInput(f"the chunk size must be from {_SIZES[0]} to {_SIZES[-1]:,} characters")
    return size or _DEFAULT_SIZE


def chunk_id(url: str, key: int) -> str:
    """32 hexadecimal digits, which stores that want a UUID accept."""
    return f"{fingerprint(url)}{key:0{_KEY_DIGITS}x}"


def key_of(chunk: Chunk) -> int:
    """Tells it from the other chunks of its page."""
    return int(chunk.id[-_KEY_DIGITS:], 16)


def chunks_of(
    url: str, title: str, sections: Sequence[MarkdownSection], size: int = 0
) -> Iterator[Chunk]:
    size, keys = checked_size(size), set[int]()
    kept = [s for s, after in zip_longest(sections, sections[1:]) if not _is_only_path(s, after)]
    for section, section_name in zip(kept, _section_names(kept), strict=True):
        for name, markdown in _parts(section, size):
            key = number_of(f"{section_name}\0\0{name}")
            while key in keys:
                key = (key + 1) % 16**_KEY_DIGITS
            keys.add(key)
            place, headings = url + section.anchor, section.headings
            yield Chunk(
                id=chunk_id(url, key),
                url=place,
                page_url=url,
                title=title,
                headings=headings,
                markdown=markdown,
                hash=_hash(place, title, *headings, markdown),
            )


def _is_only_path(section: MarkdownSection, following: MarkdownSection | None) -> bool:
    """A heading with no text or link of its own is in the `headings` of what follows."""
    if section.level and len(section.blocks) == 1 and "](" not in section.blocks[0]:
        return following is not None and not 0 < following.level <= section.level
    return not section.blocks


def _section_names(sections: Sequence[MarkdownSection]) -> list[str]:
    places = ["\0".join([*section.headings, section.anchor]) for section in sections]
    if len(set(places)) == len(places):
        return places
    return distinct_names(list(map(_names, sections, places)))


def _names(section: MarkdownSection, place: str) -> tuple[str, ...]:
    """Sections with the same headings and anchor are told apart by their text."""
    text = "\n\n".join(section.blocks[bool(section.level) :])
    return place, f"{place}\0{text[:OPENING_LENGTH]}", f"{place}\0{text}"


def _parts(section: MarkdownSection, size: int) -> Iterator[tuple[str, str]]:
    if len(whole := "\n\n".join(section.blocks)) <= size:
        return iter([("", whole)])
    pieces = [piece for block in section.blocks for piece in pieces_of(block, size)]
    return cut_section(pieces, size, bool(section.level))


def _hash(*covered: str) -> str:
    return hashlib.sha256("\0".join(covered).encode()).hexdigest()[:32]
