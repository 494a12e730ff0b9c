"""Looks host names up through the system, with no lookup waiting for another."""

import asyncio
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult

from trawline.net.address_guard import AddressRefused, Guard

_NUMERIC = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV


class Lookups:
    """A thread for each lookup, up to a limit.

    The event loops' own pools have only a few threads, which some slow names would fill, and a
    process cannot exit until those are done.
    """

    def __init__(self, limit: int) -> None:
        self._threads = asyncio.Semaphore(limit)

    async def addresses(self, name: str, port: int) -> list[tuple[socket.AddressFamily, str]]:
        await self._threads.acquire()
        found: Future[Any] = Future()
        found.set_running_or_notify_cancel()
        loop = asyncio.get_running_loop()

        def look_up() -> None:
            try:
                found.set_result(socket.getaddrinfo(name, port, type=socket.SOCK_STREAM))
            except Exception as error:
                found.set_exception(error)
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._threads.release)

        self._start(look_up)
        return [(family, address[0]) for family, *_, address in await asyncio.wrap_future(found)]

    def _start(self, look_up: Callable[[], None]) -> None:
        try:
            threading.Thread(target=look_up, name="lookup", daemon=True).start()
        except RuntimeError as error:
            self._threads.release()
            raise socket.gaierror(socket.EAI_AGAIN, str(error)) from None


class Resolver(AbstractResolver):
    """Gives aiohttp the addresses that the guard, if there is one, allows."""

    def __init__(self, lookups: Lookups, guard: Guard | None) -> None:
        self._lookups = lookups
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found = await self._lookups.addresses(host, port)
        if guard := self._guard:
            # aiohttp would merge the refusals of several addresses into one error of no type.
            allowed = [pair for pair in found if guard.allows(pair[1])]
            if not allowed:
                raise AddressRefused(found[0][1])
            found = allowed
        return [
            ResolveResult(
                hostname=host, host=address, port=port, family=own, proto=0, flags=_NUMERIC
            )
            for own, address in found
        ]

    async def close(self) -> None:
        pass
