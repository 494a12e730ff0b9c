"""The SDK's client, for tests that are not asynchronous."""

from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.deployment import TRAWLINE, environment


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def _call(self, name, arguments, is_error):
        result = self._portal.call(self._client.call_tool, name, arguments)
        [content] = result.content
        assert result.is_error == is_error, content.text
        return content.text

    def call(self, name, **arguments):
        return self._call(name, arguments, is_error=False)

    def error(self, name, **arguments):
        return self._call(name, arguments, is_error=True)


@contextmanager
def _agent(connection):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connection) as client:
        yield Agent(portal, client)


def over_streams(settings, *arguments):
    server = StdioServerParameters(
        command=TRAWLINE, args=["mcp", *arguments], env=environment(**settings)
    )
    return _agent(Client(server))


def over_http(address, token="", **options):
    @asynccontextmanager
    async def connection():
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False) as http:
            transport = streamable_http_client(f"http://{address}/mcp", http_client=http)
            async with Client(transport, **options) as client:
                yield client

    return _agent(connection())
