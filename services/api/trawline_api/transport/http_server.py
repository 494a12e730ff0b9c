"""Runs the HTTP servers: the whole API, the search port that is safe to publish, and MCP alone."""

import asyncio
import logging
import socket
import ssl
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from trawline.errors import NotFound, TrawlineError
from trawline.net.listening import join_address, listen
from trawline.rpc.service import MAX_MESSAGE_BYTES
from trawline.settings import Settings
from trawline_api.transport.access import THREADS, Access, missing_token
from trawline_api.transport.http_api import HttpApi
from trawline_api.transport.http_mcp import MCP_PATH, McpApi
from trawline_api.transport.http_messages import error_response
from trawline_api.transport.http_public import PublicApi

DEFAULT_PORT = 8050
DEFAULT_SEARCH_PORT = 8051
DEFAULT_MCP_PORT = 8052
# Longer than proxies keep a connection, so that they close it first.
_IDLE_SECONDS = 130


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Anyone can send malformed requests to a public port, and so could fill the log."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


_log = logging.getLogger("trawline.http")
_log.addFilter(_is_our_fault)


def serve_http(settings: Settings, access: Access) -> AbstractContextManager[str]:
    """Yields the server's URL."""
    listener = listen(
        settings.http_listen,
        "TRAWLINE_HTTP_LISTEN",
        usual_port=DEFAULT_PORT,
        missing_secret=missing_token(settings),
    )
    return _serving(settings, listener, HttpApi(settings, access).handle, McpApi(settings, access))


def serve_search(settings: Settings, access: Access) -> AbstractContextManager[str]:
    """No header or path gets more than a key here, so a proxy has nothing to get wrong."""
    listener = listen(
        settings.search_listen, "TRAWLINE_SEARCH_LISTEN", usual_port=DEFAULT_SEARCH_PORT
    )
    mcp = McpApi(settings, access, keys_only=True)
    return _serving(settings, listener, PublicApi(access, keys_only=True).handle, mcp)


def serve_mcp(settings: Settings, access: Access, address: str) -> AbstractContextManager[str]:
    async def nothing_else(_: web.Request) -> web.Response:
        raise NotFound(f"this server has only {MCP_PATH}")

    listener = listen(
        address, "--http", usual_port=DEFAULT_MCP_PORT, missing_secret=missing_token(settings)
    )
    return _serving(settings, listener, nothing_else, McpApi(settings, access))


@contextmanager
def _serving(
    settings: Settings, listener: socket.socket, handle: Handler, mcp: McpApi
) -> Iterator[str]:
    tls = None
    if settings.tls_cert:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(settings.tls_cert, settings.tls_key)
    runner = web.AppRunner(
        _application(handle, mcp),
        access_log=None,
        logger=_log,
        shutdown_timeout=1,
        keepalive_timeout=_IDLE_SECONDS,
    )
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(THREADS))
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener, ssl_context=tls).start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"http{'s' if tls else ''}://{join_address(*listener.getsockname()[:2])}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)


def _application(handle: Handler, mcp: McpApi) -> web.Application:
    async def answer(request: web.Request) -> web.StreamResponse:
        try:
            return await (mcp.handle if request.path.rstrip("/") == MCP_PATH else handle)(request)
        except TrawlineError as error:
            return error_response(error)

    app = web.Application(client_max_size=MAX_MESSAGE_BYTES)
    app.router.add_route("*", "/{path:.*}", answer)
    return app
