"""The one table of the media types that Trawline reads.

Readers are named here and imported on first use, so the fetcher loads none of them.
"""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

HTML = "text/html"
TEXT = "text/plain"


class MediaType(NamedTuple):
    """`module` is in `trawline.page.readers`, and has one of two functions.

    A format that maps to HTML has `parse(body, content_type) -> turbohtml.Document`, and then
    selectors, Markdown and the saved copy work on that tree. Any other format has
    `read(body, content_type) -> Reading`, and those are made from its sections. If it has links,
    it also has `read_links(body, url) -> PageLinks`.
    """

    name: str
    module: str
    aliases: tuple[str, ...] = ()
    # Ends of URL paths, trusted where the server names no useful type.
    suffixes: tuple[str, ...] = ()
    # First bytes that give the format away, whatever the server says.
    signature: bytes = b""


MEDIA_TYPES = (
    MediaType(HTML, "html"),
    MediaType("application/xhtml+xml", "xhtml"),
    MediaType(TEXT, "text"),
    MediaType("text/markdown", "markdown", ("text/x-markdown",), (".md", ".markdown")),
    MediaType("application/pdf", "pdf", ("application/x-pdf",), (".pdf",), b"%PDF-"),
)
_BY_NAME = {name: kind for kind in MEDIA_TYPES for name in (kind.name, *kind.aliases)}

_SIGNED = [kind for kind in MEDIA_TYPES if kind.signature]
# Many servers have no type for Markdown, and file stores have none for anything.
_VAGUE = ("", TEXT, "application/octet-stream", "binary/octet-stream", "application/force-download")


@cache
def reader_of(media_type: str) -> ModuleType:
    return import_module(f"trawline.page.readers.{_BY_NAME[media_type].module}")


def declared_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def readable_type(content_type: str, url: str, body: bytes | None = None) -> str | None:
    """How to read a response, or None if it cannot be. Without `body`, a first opinion."""
    for kind in _SIGNED:
        if body and body.startswith(kind.signature):
            return kind.name
    declared = declared_type(content_type)
    if declared in _VAGUE and (by_suffix := _type_by_suffix(url)):
        return by_suffix
    if declared:
        return _BY_NAME[declared].name if declared in _BY_NAME else None
    if body is None:
        return HTML
    return None if b"\0" in body[:512] else HTML if b"<" in body[:512] else TEXT


def _type_by_suffix(url: str) -> str | None:
    path = url.partition("?")[0].lower()
    return next((kind.name for kind in MEDIA_TYPES if path.endswith(kind.suffixes)), None)
