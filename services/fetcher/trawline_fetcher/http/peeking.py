"""Looks at the first bytes of a body, so that only a document is downloaded whole."""

from typing import NamedTuple

from trawline.page.signatures import START_BYTES, starts_like_document
from trawline_fetcher.http.codings import decode_start
from trawline_fetcher.http.exchange import Head

# A compressed stream may give nothing until a whole block of it has come.
_CODED_START_BYTES = 256 << 10


class IfDocument(NamedTuple):
    """A body limit that applies if the body starts like a document. Any other is dropped."""

    limit: int


async def document_start(response: Head) -> bytes:
    """The bytes that were taken from the response, or none if it is not a document."""
    coding = response.headers.get("Content-Encoding", "")
    raw = start = b""
    while len(start) < START_BYTES and len(raw) < _CODED_START_BYTES:
        if not (chunk := await response.content.readany()):
            break
        start = decode_start(raw := raw + chunk, coding, START_BYTES)
    return raw if starts_like_document(start) else b""
