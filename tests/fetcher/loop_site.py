"""A website on loopback that runs on the test's event loop, and so on its clock."""

import asyncio
from collections import Counter
from contextlib import suppress

from tests.fetcher.virtual_time import now
from tests.site import Reply, Request, _encode, page


class LoopSite:
    """Every page is there unless `routes` says otherwise, or `trouble` gives a Reply for it."""

    def __init__(self, routes=None):
        self.routes = {"/robots.txt": Reply(status=404)} | (routes or {})
        self.trouble = lambda request: None
        self.requests = []
        self.port = self.most_connections = 0
        self._connections = {}

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self.port)
        self.port = self._server.sockets[0].getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        return self

    def stop(self):
        self._server.close()
        for writer, task in self._connections.items():
            writer.transport.abort()
            task.cancel()

    @property
    def connections(self):
        return len(self._connections)

    def url(self, target="/"):
        return f"http://{self.host}{target}"

    def pages(self, count, prefix=""):
        return [self.url(f"/{prefix}{number}") for number in range(count)]

    def hits(self):
        return Counter(r.target for r in self.requests if r.target != "/robots.txt")

    async def _serve(self, reader, writer):
        self._connections[writer] = asyncio.current_task()
        self.most_connections = max(self.most_connections, self.connections)
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while await self._answer(await reader.readuntil(b"\r\n\r\n"), writer):
                pass
        del self._connections[writer]
        writer.close()

    async def _answer(self, head, writer):
        """Returns whether the connection stays open."""
        first, *lines = head.decode().strip().split("\r\n")
        request = Request(first.split()[1], dict(line.split(": ", 1) for line in lines), now())
        self.requests.append(request)
        reply = self.trouble(request) or self.routes.get(request.target, page(request.target))
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        await asyncio.sleep(reply.delay)
        request.end, request.status = now(), reply.status
        writer.write(_encode(reply) if reply.raw is None else reply.raw)
        return reply.raw is None
