"""One HTTP request, with every way that it can go wrong turned into a reason."""

import asyncio
import socket
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from multidict import CIMultiDictProxy
from yarl import URL

from trawline.crawl.reasons import Reason
from trawline.errors import InvalidInput, one_line
from trawline.net.address_guard import AddressRefused, Guard, tls_context
from trawline.settings import Settings
from trawline_fetcher.http.codings import CodingError, TooLarge, Truncated, decode_body

_MAX_HEADER_BYTES = 128 << 10
_MAX_HEADERS = 500
_CONNECT_SECONDS = 10
# Reading a small unwanted body keeps the connection, which is cheaper than making a new one.
_DRAIN_BYTES = 16 << 10


@dataclass(slots=True)
class Response:
    status: int
    headers: CIMultiDictProxy[str]
    # None when it was not wanted.
    body: bytes | None


@dataclass(slots=True)
class Failure:
    reason: Reason
    detail: str
    status: int = 0
    # Whether the same request might work in a moment.
    passing: bool = False


# Given the status and headers, the most bytes to accept, or None to drop the body.
BodyLimit = Callable[[int, CIMultiDictProxy[str]], int | None]


class Network:
    """What all of a fetcher's connections share."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.guard = Guard(settings.allowed_networks())
        proxies = (
            dict.fromkeys(("http", "https"), settings.proxy) if settings.proxy else getproxies()
        )
        self._proxies = {s: p if "://" in p else f"http://{p}" for s, p in proxies.items()}
        if any(not self._proxies.get(s, "http").startswith("http") for s in ("http", "https")):
            raise InvalidInput("the proxy (TRAWLINE_PROXY) must be an http:// or https:// URL")
        if settings.ca_file:
            self.tls  # noqa: B018 (a bad file stops the service now)

    @cached_property
    def tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)

    def proxy_for(self, url: URL) -> str | None:
        proxy = self._proxies.get(url.scheme)
        return None if not proxy or proxy_bypass(url.raw_host or "") else proxy


class Connections:
    """The pooled connections to one origin. `trusted` lifts the address guard."""

    def __init__(self, network: Network, origin: str, trusted: bool) -> None:
        self._network = network
        self._origin = URL(origin, encoded=True)
        self._proxy = network.proxy_for(self._origin)
        self._check_by_name = bool(self._proxy) and not trusted
        secure = origin.startswith("https") or (self._proxy or "").startswith("https")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                ssl=network.tls if secure else True,
                ttl_dns_cache=300,
                socket_factory=None if trusted or self._proxy else network.guard.open_socket,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
            read_bufsize=1 << 20,
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        )
        # aiohttp would resend at once after a dropped connection, past the host's rate limit.
        self._session._retry_connection = False

    async def get(
        self, url: str, headers: Mapping[str, str], seconds: float, limit_for: BodyLimit
    ) -> Response | Failure:
        status = 0
        try:
            async with asyncio.timeout(seconds):
                if self._check_by_name:
                    await self._check_address()
                async with self._session.get(
                    URL(url, encoded=True),
                    headers=headers,
                    allow_redirects=False,
                    proxy=self._proxy,
                ) as response:
                    status = response.status
                    body = await _read(response, limit_for(status, response.headers))
                    return Response(status, response.headers, body)
        except (aiohttp.ClientError, OSError, CodingError, ValueError) as error:
            failure = _failure(error, seconds)
            failure.status = status
            return failure

    async def _check_address(self) -> None:
        """A proxy makes the connection, so the best that can be checked is what the name gives."""
        try:
            found = await asyncio.get_running_loop().getaddrinfo(self._origin.raw_host, None)
        except socket.gaierror:
            found = []  # Behind some proxies, only the proxy can resolve outside names.
        for *_, address in found:
            self._network.guard.check(str(address[0]))
        self._check_by_name = False

    async def close(self) -> None:
        await self._session.close()


async def _read(response: aiohttp.ClientResponse, limit: int | None) -> bytes | None:
    length = response.content_length
    if limit is None:
        if length and length <= _DRAIN_BYTES and not response.content.is_eof():
            with suppress(aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(1):
                    await response.content.readany()
        return None
    if length and length > limit:
        raise TooLarge(f"its {length:,} bytes pass the limit of {limit:,}")
    coding = ",".join(response.headers.getall("Content-Encoding", ()))
    chunks, size = [], 0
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


def _failure(error: Exception, seconds: float) -> Failure:
    cause: Any = getattr(error, "os_error", error)
    if isinstance(cause, AddressRefused) or "TRAWLINE_ALLOW_NETWORKS" in str(cause):
        return Failure(Reason.PRIVATE_ADDRESS, one_line(cause))
    match error:
        case aiohttp.ConnectionTimeoutError():
            return Failure(
                Reason.CONNECTION, f"no connection in {_CONNECT_SECONDS} s", passing=True
            )
        case TimeoutError():
            return Failure(Reason.TIMEOUT, f"not complete in {seconds:g} s", passing=True)
        case TooLarge():
            return Failure(Reason.TOO_LARGE, str(error))
        case Truncated() | aiohttp.ClientPayloadError():
            return Failure(Reason.BAD_RESPONSE, "the body is cut short", passing=True)
        case CodingError():
            return Failure(Reason.BAD_RESPONSE, str(error))
        case aiohttp.ClientConnectorCertificateError():
            return Failure(Reason.TLS, one_line(error.certificate_error))
        case aiohttp.ClientSSLError():
            return Failure(Reason.TLS, one_line(cause))
        case aiohttp.ClientConnectorDNSError():
            return Failure(Reason.DNS, one_line(cause), passing=cause.errno == socket.EAI_AGAIN)
        case aiohttp.ClientHttpProxyError():
            return Failure(Reason.CONNECTION, f"the proxy answered {error.status}")
        case aiohttp.ClientResponseError():  # Its status is the library's invention.
            return Failure(Reason.BAD_RESPONSE, " ".join(error.message.split())[:200])
        case ValueError():
            return Failure(Reason.DNS, f"not a usable host name: {one_line(error)}")
        case aiohttp.ServerDisconnectedError():
            return Failure(Reason.CONNECTION, "the server closed the connection", passing=True)
    return Failure(Reason.CONNECTION, one_line(cause), passing=True)
