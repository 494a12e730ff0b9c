"""One HTTP request, with every way that it can go wrong turned into a reason."""

import asyncio
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDictProxy
from yarl import URL

from trawline_fetcher.http.answers import CONNECT_SECONDS, Answer, failure_for
from trawline_fetcher.http.bodies import read_answer
from trawline_fetcher.http.codings import CodingError
from trawline_fetcher.http.exchange import exchange
from trawline_fetcher.http.network import Network
from trawline_fetcher.http.peeking import IfDocument
from trawline_fetcher.http.resolver import Resolver

_TIMEOUT = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS)
_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError, CodingError, ValueError)

# Given the status and headers, the most bytes to accept, or None to drop the body.
BodyLimit = Callable[[int, CIMultiDictProxy[str]], int | IfDocument | None]


class Connections:
    """A pool of connections to one origin. `trusted` lifts the address guard."""

    def __init__(self, network: Network, origin: str, trusted: bool) -> None:
        self._network = network
        self._origin = URL(origin, encoded=True)
        # No more connections are open than the greater of these.
        self._in_flight = self._kept_alive = 0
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
        # Only plain HTTP asks a proxy for the whole URL. HTTPS goes through a tunnel.
        self._target_start = 0 if self._proxy and origin.startswith("http:") else len(origin)

    @cached_property
    def _template(self) -> aiohttp.ClientRequest:
        """It tells the connector where to connect, and has the headers for the host and proxy."""
        return aiohttp.ClientRequest(
            "GET",
            self._origin,
            skip_auto_headers=("Accept", "Accept-Encoding", "User-Agent"),
            proxy=URL(self._proxy) if self._proxy else None,
            loop=asyncio.get_running_loop(),
        )

    async def get(
        self,
        url: str,
        headers: Mapping[str, str],
        seconds: float,
        limit_for: BodyLimit,
        method: str = "GET",
        body: bytes | None = None,
    ) -> Answer:
        status, connection = 0, None
        self._in_flight += 1
        try:
            async with asyncio.timeout(seconds):
                if self._check_by_name:
                    await self._check_address()
                connection = await self._connect()
                assert connection.protocol is not None
                sent, target = self._template.headers.copy(), url[self._target_start :]
                sent.update(headers)
                head = await exchange(
                    connection.protocol, method.upper(), target.partition("#")[0], sent, body
                )
                status = head.status
                return await read_answer(head, limit_for(status, head.headers))
        except _ERRORS as error:
            self._connector.clear_dns_cache()  # The host may come back at another address.
            return replace(failure_for(error, seconds), status=status)
        finally:
            if connection and status and self._make_room_to_keep_alive():
                connection.release()  # Which closes it, if its body has not all come.
            elif connection:
                connection.close()
            self._in_flight -= 1

    async def _connect(self) -> Connection:
        try:
            return await self._connector.connect(self._template, [], _TIMEOUT)
        except TimeoutError as error:
            raise aiohttp.ConnectionTimeoutError from error

    def _make_room_to_keep_alive(self) -> bool:
        needed = max(0, self._in_flight - self._kept_alive)
        if needed > self._network.keep_alive_room or self._connector.closed:
            return False
        self._network.keep_alive_room -= needed
        self._kept_alive += needed
        return True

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
        self._network.keep_alive_room += self._kept_alive
        self._kept_alive = 0
        await self._connector.close()
