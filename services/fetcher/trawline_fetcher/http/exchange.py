"""A request and the head of its response, on one of aiohttp's connections.

Its `ClientSession` would double the cost of a request, for redirects, cookies, retries and
decompression that the fetcher must do itself.
"""

import asyncio
from typing import NamedTuple

from aiohttp import StreamReader
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import StreamWriter
from multidict import CIMultiDict, CIMultiDictProxy

_MAX_HEADER_BYTES = 128 << 10
_MAX_HEADERS = 500
_BUFFER_BYTES = 1 << 20
_WITHOUT_BODY = ("GET", "HEAD", "OPTIONS")


class Head(NamedTuple):
    status: int
    headers: CIMultiDictProxy[str]
    # The body, as it arrives, and its length if that is given.
    content: StreamReader
    length: int


async def exchange(
    protocol: ResponseHandler,
    method: str,
    target: str,
    headers: CIMultiDict[str],
    body: bytes | None,
) -> Head:
    protocol.set_response_params(
        skip_payload=method == "HEAD",
        read_until_eof=True,
        auto_decompress=False,
        read_bufsize=_BUFFER_BYTES,
        max_line_size=_MAX_HEADER_BYTES,
        max_field_size=_MAX_HEADER_BYTES,
        max_headers=_MAX_HEADERS,
    )
    if body or method not in _WITHOUT_BODY:
        headers["Content-Length"] = str(len(body or b""))
        headers.setdefault("Content-Type", "application/octet-stream")
    writer = StreamWriter(protocol, asyncio.get_running_loop())
    await writer.write_headers(f"{method} {target} HTTP/1.1", headers)
    if body:
        await writer.write(body, drain=False)
    writer.set_eof()
    while True:
        message, content = await protocol.read()
        if not 100 <= message.code < 200 or message.code == 101:  # The others precede the answer.
            length = 0 if method == "HEAD" else int(message.headers.get("Content-Length", 0))
            return Head(message.code, message.headers, content, length)
