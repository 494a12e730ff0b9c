"""One HTTP request, with every way that it can go wrong turned into a reason."""

import asyncio
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import aiohttp
from aiohttp.client_proto import ResponseHandler
from multidict import CIMultiDictProxy
from yarl import URL

from trawline.crawl.reasons import Reason
from trawline_fetcher.http import bot_checks
from trawline_fetcher.http.answers import CONNECT_SECONDS, Answer, Failure, Response, failure_for
from trawline_fetcher.http.codings import CodingError, TooLarge, decode_body
from trawline_fetcher.http.headers import retry_after
from trawline_fetcher.http.network import Network
from trawline_fetcher.http.peeking import IfDocument, document_start
from trawline_fetcher.http.resolver import Resolver

_MAX_HEADER_BYTES = 128 << 10
_MAX_HEADERS = 500
# Reading a small unwanted body keeps the connection, which is cheaper than making a new one.
_DRAIN_BYTES = 16 << 10
_UNWANTED_BODY_SECONDS = 1

# Given the status and headers, the most bytes to accept, or None to drop the body.
BodyLimit = Callable[[int, CIMultiDictProxy[str]], int | IfDocument | None]


class Connections:
    """A pool of about `size` connections to one origin. `trusted` lifts the address guard."""

    def __init__(self, network: Network, origin: str, trusted: bool, size: int) -> None:
        self._network = network
        self._origin = URL(origin, encoded=True)
        self._size = size
        self._keeps_alive = False
        self._proxy = network.proxy_for(self._origin)
        self._check_by_name = bool(self._proxy) and not trusted
        guard = None if trusted or self._proxy else network.guard
        secure = origin.startswith("https") or (self._proxy or "").startswith("https")
        self._connector = aiohttp.TCPConnector(
            limit=0,
            ssl=network.tls if secure else True,
            resolver=Resolver(network.lookups, guard),
            ttl_dns_cache=300,
            socket_factory=guard.open_socket if guard else None,
        )
        self._session = _client_session(self._connector)

    async def get(
        self,
        url: str,
        headers: Mapping[str, str],
        seconds: float,
        limit_for: BodyLimit,
        method: str = "GET",
        body: bytes | None = None,
    ) -> Answer:
        status = 0
        try:
            async with asyncio.timeout(seconds):
                if self._check_by_name:
                    await self._check_address()
                async with self._session.request(
                    method,
                    URL(url, encoded=True),
                    data=body,
                    headers=headers,
                    allow_redirects=False,
                    proxy=self._proxy,
                ) as response:
                    status = response.status
                    return await _answer(response, limit_for(status, response.headers))
        except (aiohttp.ClientError, OSError, CodingError, ValueError) as error:
            self._connector.clear_dns_cache()  # The host may come back at another address.
            return replace(failure_for(error, seconds), status=status)
        finally:
            if not self._keeps_alive:
                self._keep_alive_if_room()

    def _keep_alive_if_room(self) -> None:
        if self._network.keep_alive_room >= self._size and not self._session.closed:
            self._network.keep_alive_room -= self._size
            self._keeps_alive = True
        else:
            self.close_idle(self.idle())

    async def _check_address(self) -> None:
        """A proxy makes the connection, so the best that can be checked is what the name gives."""
        with suppress(socket.gaierror):  # Behind some proxies, only they resolve outside names.
            for _, address in await self._network.lookups.addresses(self._origin.raw_host or "", 0):
                self._network.guard.check(address)
        self._check_by_name = False

    def idle(self) -> int:
        return len(self._idle_connections())

    def close_idle(self, count: int) -> None:
        for connection in self._idle_connections()[: max(0, count)]:
            connection.abort()

    def _idle_connections(self) -> list[ResponseHandler]:
        pooled = self._connector._conns.values()  # aiohttp has no public view of them.
        return [connection for own in pooled for connection, _ in own if connection.is_connected()]

    async def close(self) -> None:
        if self._keeps_alive:
            self._network.keep_alive_room += self._size
            self._keeps_alive = False
        await self._session.close()


def _client_session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        max_line_size=_MAX_HEADER_BYTES,
        max_field_size=_MAX_HEADER_BYTES,
        max_headers=_MAX_HEADERS,
        read_bufsize=1 << 20,
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
    )
    # aiohttp would resend at once after a dropped connection, past the host's rate limit.
    session._retry_connection = False
    return session


async def _answer(response: aiohttp.ClientResponse, limit: int | IfDocument | None) -> Answer:
    status, headers, body, start = response.status, response.headers, None, b""
    if not (challenger := bot_checks.challenger_by_header(headers)):
        is_html = "html" in headers.get("Content-Type", "html").lower()
        if isinstance(limit, IfDocument):
            start = await document_start(response)
            limit = limit.limit if start else None
        if limit is None:
            seen = await _read_unwanted(response, is_html)
        else:
            seen = body = await _read(response, limit, start)
        challenger = bot_checks.challenger_by_markup(seen) if is_html and seen else ""
    if challenger:
        detail = f"a challenge from {challenger}, with HTTP {status}"
        return Failure(Reason.BOT_CHECK, detail, status, retry_after=retry_after(headers))
    return Response(status, headers, body)


async def _read_unwanted(response: aiohttp.ClientResponse, is_html: bool) -> bytes:
    """The body, if it is small and comes at once. An error page may turn out to be a bot check."""
    if (is_html or response.content_length) and not response.content.at_eof():
        with suppress(aiohttp.ClientError, OSError, CodingError):
            async with asyncio.timeout(_UNWANTED_BODY_SECONDS):
                limit = bot_checks.MAX_CHALLENGE_BYTES if is_html else _DRAIN_BYTES
                return await _read(response, limit)
    return b""


async def _read(response: aiohttp.ClientResponse, limit: int, start: bytes = b"") -> bytes:
    length = response.content_length if response.method != "HEAD" else 0
    if length and length > limit:
        raise TooLarge(f"its {length:,} bytes pass the limit of {limit:,}")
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
    return decode_body(b"".join(chunks), coding, limit)
