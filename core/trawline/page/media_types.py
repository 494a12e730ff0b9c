"""The one table of the media types that Trawline reads.

Readers are named here and imported on first use, so the fetcher loads none of them.
"""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from trawline.page import signatures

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
    # A file that is no part of a site's layout: all of its tree is its own content.
    is_document: bool = False


MEDIA_TYPES = (
    MediaType(HTML, "html"),
    MediaType("application/xhtml+xml", "xhtml"),
    MediaType(TEXT, "text"),
    MediaType(
        *("text/markdown", "markdown", ("text/x-markdown",)),
        (".md", ".markdown", "/llms.txt", "/llms-full.txt", "/llms-small.txt"),
    ),
    MediaType(signatures.PDF, "pdf", ("application/x-pdf",), (".pdf",), is_document=True),
    MediaType(signatures.DOCX, "office.text", (), (".docx",), is_document=True),
    MediaType(signatures.XLSX, "office.sheets", (), (".xlsx",), is_document=True),
    MediaType(signatures.PPTX, "office.slides", (), (".pptx",), is_document=True),
    MediaType(signatures.ODT, "office.text", (), (".odt",), is_document=True),
    MediaType(signatures.ODS, "office.sheets", (), (".ods",), is_document=True),
    MediaType(signatures.ODP, "office.slides", (), (".odp",), is_document=True),
    MediaType(signatures.EPUB, "office.epub", (), (".epub",), is_document=True),
)
_BY_NAME = {name: kind for kind in MEDIA_TYPES for name in (kind.name, *kind.aliases)}

# Many servers have no type for Markdown, and file stores have none for anything.
_VAGUE = ("", TEXT, "application/octet-stream", "binary/octet-stream", "application/force-download")
_ARCHIVES = (signatures.ZIP_START, signatures.COMPOUND_FILE_START)
# No server labels a document so, and a stream of these kinds may never send a byte.
_NEVER_DOCUMENTS = ("image/", "audio/", "video/", "font/", "multipart/", "text/event-stream")


@cache
def reader_of(media_type: str) -> ModuleType:
    return import_module(f"trawline.page.readers.{_BY_NAME[media_type].module}")


def declared_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_document(media_type: str) -> bool:
    return _BY_NAME[media_type].is_document


def may_hide_document(content_type: str) -> bool:
    """Whether a response of a type that is not read deserves a look at its first bytes."""
    return not declared_type(content_type).startswith(_NEVER_DOCUMENTS)


def readable_type(content_type: str, url: str, body: bytes | None = None) -> str | None:
    """How to read a response, or None if it cannot be. Without `body`, a first opinion."""
    if body and (by_content := signatures.type_by_content(body)):
        return by_content
    named = _named_type(declared := declared_type(content_type), url)
    if body and body.startswith(_ARCHIVES) and not (named and is_document(named)):
        return None
    if named or declared:
        return named
    if body is None:
        return HTML
    return None if b"\0" in body[:512] else HTML if b"<" in body[:512] else TEXT


def _named_type(declared: str, url: str) -> str | None:
    if declared in _BY_NAME and declared != TEXT:
        return _BY_NAME[declared].name
    path = url.partition("?")[0].lower()
    for kind in MEDIA_TYPES:
        if path.endswith(kind.suffixes) and (kind.is_document or declared in _VAGUE):
            return kind.name
    return TEXT if declared == TEXT else None
