"""Divides a page's sections into passages that are short enough for one vector each."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from trawline.page.model import Section, sections
from trawline.v1.page_pb2 import Content

# About 150 tokens in any script.
_PASSAGE_BYTES = 700
_CONTEXT_CHARACTERS = 150
# Bounds the time that one page takes, and the size of its record.
MAX_PASSAGES = 1000
# Best first.
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class Passage(NamedTuple):
    # In the order of `sections`.
    section: int
    text: str

    @property
    def hash(self) -> int:
        return int.from_bytes(blake2b(self.text.encode(), digest_size=8).digest())


def passages_of(content: Content) -> list[Passage]:
    """Over the limit, every section keeps its first passages."""
    found = [
        (place, number, passage)
        for number, section in enumerate(sections(content))
        for place, passage in enumerate(islice(_passages(content.title, section), MAX_PASSAGES))
    ]
    kept = [Passage(number, text) for _, number, text in sorted(found)[:MAX_PASSAGES]]
    about = f"{content.title}\n{content.description}".strip()[:_PASSAGE_BYTES]
    return kept or ([Passage(0, about)] if about else [])


def _passages(title: str, section: Section) -> Iterator[str]:
    context = _context(title, section.headings)
    return (f"{context}\n{' '.join(part.split())}" for part in _split(section.text))


def _context(title: str, headings: Sequence[str]) -> str:
    """A main heading says what the title does, and without the site's name."""
    repeats_title = headings and (headings[0] in title or title in headings[0])
    path = headings if repeats_title else filter(None, (title, *headings))
    return ": ".join(path)[-_CONTEXT_CHARACTERS:]


def _split(text: str) -> Iterator[str]:
    size, start = _PASSAGE_BYTES * len(text) // max(1, len(text.encode())), 0
    while start < len(text):
        end = start + size
        if end + size // 4 >= len(text):  # A few last words would mean little by themselves.
            end = len(text)
        else:
            cuts = (text.rfind(mark, start + size // 2, end) + 1 for mark in _BREAKS)
            end = next(filter(None, cuts), end)
        if part := text[start:end].strip():
            yield part
        start = end
