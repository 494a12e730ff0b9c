"""MCP's streamable HTTP at /mcp, under the API's access rules. It keeps no sessions."""

import asyncio
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from aiohttp import web

from trawline.rpc.service import Calls
from trawline.settings import Settings
from trawline_api.transport.access import Access, measured
from trawline_api.transport.foreign_requests import refuse_foreign
from trawline_api.transport.http_messages import HEADERS, caller_of
from trawline_api.transport.http_public import small_body

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

MCP_PATH = "/mcp"
# The calls as the request's sender may make them.
_CALLS: ContextVar[Calls] = ContextVar("calls")


class McpApi:
    def __init__(self, settings: Settings, access: Access, keys_only: bool = False) -> None:
        self._settings = settings
        self._access = access
        self._keys_only = keys_only

    async def handle(self, request: web.Request) -> web.Response:
        with measured("MCP"):
            caller = caller_of(request)
            is_operator = not self._keys_only and self._access.is_operator(caller)
            if is_operator:
                refuse_foreign(self._settings, request)
                calls, body = self._access.calls, await request.read()
            else:
                key = await asyncio.to_thread(self._access.key_of, caller, self._keys_only)
                calls, body = self._access.calls_for_agent(caller, key), await small_body(request)
            server = await asyncio.to_thread(_server, is_operator, self._settings.mcp_crawl)
            _CALLS.set(calls)
            return await _answer(server, request, body)


@cache
def _server(is_operator: bool, may_crawl: bool) -> "MCPServer":
    from trawline_api.mcp.server import make_server  # The SDK takes a second to import.

    return make_server(_CALLS.get, may_read=is_operator, may_crawl=is_operator and may_crawl)


async def _answer(server: "MCPServer", request: web.Request, body: bytes) -> web.Response:
    from mcp.server.transport_security import TransportSecuritySettings

    checked = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # By `handle`.
    server.streamable_http_app(json_response=True, stateless_http=True, transport_security=checked)
    manager, exchange = server.session_manager, _AsgiExchange(request, body)
    async with manager.run():
        await manager.handle_request(exchange.scope, exchange.receive, exchange.send)
    return exchange.response


class _AsgiExchange:
    """One whole request and its response, in the form that the SDK takes."""

    def __init__(self, request: web.Request, body: bytes) -> None:
        self.scope = {
            "type": "http",
            "method": request.method,
            "path": request.path,
            "query_string": b"",
            "headers": [(name.lower(), value) for name, value in request.raw_headers],
        }
        self._incoming: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._incoming.put_nowait({"type": "http.request", "body": body})
        self.receive = self._incoming.get
        self.response = web.Response(headers=HEADERS)
        self._body = b""

    async def send(self, message: Any) -> None:
        if message["type"] == "http.response.start":
            self.response.set_status(message["status"])
            self.response.headers.update({k.decode(): v.decode() for k, v in message["headers"]})
        else:
            self._body += message.get("body", b"")
            self.response.body = self._body
