"""Reads as much of a response's body as is wanted."""

import asyncio
from contextlib import suppress

import aiohttp

from trawline.crawl.reasons import Reason
from trawline_fetcher.http import bot_checks
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.codings import CodingError, TooLarge, decode_body, is_compact_gzip
from trawline_fetcher.http.exchange import Head
from trawline_fetcher.http.headers import retry_after
from trawline_fetcher.http.peeking import IfDocument, document_start

# Reading a small unwanted body keeps the connection, which is cheaper than making a new one.
_DRAIN_BYTES = 16 << 10
_UNWANTED_BODY_SECONDS = 1


async def read_answer(response: Head, limit: int | IfDocument | None) -> Answer:
    status, headers, start = response.status, response.headers, b""
    body = gzipped = None
    if not (challenger := bot_checks.challenger_by_header(headers)):
        is_html = "html" in headers.get("Content-Type", "html").lower()
        if isinstance(limit, IfDocument):
            start = await document_start(response)
            limit = limit.limit if start else None
        if limit is None:
            seen = await _read_unwanted(response, is_html)
        else:
            body, gzipped = await _read(response, limit, start)
            seen = body
        challenger = bot_checks.challenger_by_markup(seen) if is_html and seen else ""
    if challenger:
        detail = f"a challenge from {challenger}, with HTTP {status}"
        return Failure(Reason.BOT_CHECK, detail, status, retry_after=retry_after(headers))
    return Response(status, headers, body, gzipped)


async def _read_unwanted(response: Head, is_html: bool) -> bytes:
    """The body, if it is small and comes at once. An error page may turn out to be a bot check."""
    if (is_html or response.length) and not response.content.at_eof():
        with suppress(aiohttp.ClientError, OSError, CodingError):
            async with asyncio.timeout(_UNWANTED_BODY_SECONDS):
                limit = bot_checks.MAX_CHALLENGE_BYTES if is_html else _DRAIN_BYTES
                return (await _read(response, limit))[0]
    return b""


async def _read(response: Head, limit: int, start: bytes = b"") -> tuple[bytes, bytes | None]:
    """The body, and its `gzipped` form."""
    if response.length > limit:
        raise TooLarge(f"its {response.length:,} bytes pass the limit of {limit:,}")
    coding = ",".join(response.headers.getall("Content-Encoding", ()))
    chunks, size = [start] if start else [], len(start)
    try:
        while chunk := await response.content.readany():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                raise TooLarge(f"it passes the limit of {limit:,} bytes")
    except aiohttp.ClientPayloadError:
        # Some servers give the length before compression. The coding knows if it is whole.
        chunks += response.content._buffer
        if not chunks or coding.strip().lower() in ("", "identity"):
            raise
    body = decode_body(raw := b"".join(chunks), coding, limit)
    return body, raw if is_compact_gzip(raw, coding, body) else None
