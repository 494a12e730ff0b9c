"""Stored bytes as an HTML tree."""

from turbohtml import Document

from trawline.page.media_types import reader_of


def parse_markup(body: bytes, media_type: str, content_type: str) -> Document | None:
    """None for a media type that has no such tree."""
    reader = reader_of(media_type)
    return reader.parse(body, content_type) if hasattr(reader, "parse") else None
