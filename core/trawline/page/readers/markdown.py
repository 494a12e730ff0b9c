"""Markdown, read as the HTML that it renders to."""

import re
from collections import Counter
from collections.abc import Iterator

from markdown_it import MarkdownIt
from turbohtml import Document

from trawline.page.characters import decode_text
from trawline.page.readers.html import parse_text
from trawline.page.tags import HEADINGS

_RENDERER = MarkdownIt().enable(["table", "strikethrough"])
# The renderer can take 300 bytes of memory for each character, so long files go in pieces.
_LONGEST_PIECE = 250_000
_DEFINITION = re.compile(r"^\[[^\]\n]{1,200}\]: \S+$", re.MULTILINE)
_NOT_IN_ANCHOR = re.compile(r"[^\w\- ]")


def parse(body: bytes, content_type: str) -> Document:
    text = decode_text(body, content_type).replace("\r\n", "\n")
    references: dict[str, object] = {}
    if len(text) > _LONGEST_PIECE:  # A link may be defined in a later piece.
        _RENDERER.parse("\n".join(_DEFINITION.findall(text))[:_LONGEST_PIECE], references)
    document = parse_text("".join(_RENDERER.render(piece, references) for piece in _pieces(text)))
    add_anchors(document)
    return document


def _pieces(text: str) -> Iterator[str]:
    """Cut between paragraphs and outside code, where there is such a place."""
    start = 0
    while len(text) - start > _LONGEST_PIECE:
        limit = start + _LONGEST_PIECE
        end = max(text.rfind("\n\n", start, limit), 0) or text.rfind("\n", start, limit)
        if text.count("\n```", start, end) % 2:
            end = text.rfind("\n```", start, end)
        end = end if end > start else limit
        yield text[start:end]
        start = end
    yield text[start:]


def add_anchors(document: Document) -> None:
    """Name each heading as GitHub does, which is what links to Markdown files expect."""
    used: Counter[str] = Counter()
    for heading in document.iter_elements(HEADINGS):
        name = _NOT_IN_ANCHOR.sub("", heading.text.strip().lower()).replace(" ", "-")
        if name and not heading.attr("id"):
            heading.attrs["id"] = f"{name}-{used[name]}" if used[name] else name
            used[name] += 1
