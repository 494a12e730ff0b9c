"""What any web page may ask for: the search box's script, and the calls that a key allows."""

import asyncio
from typing import Any

from aiohttp import web

from trawline.errors import InvalidInput, NotFound, PermissionDenied, TrawlineError
from trawline.rpc.service import allows_search_keys
from trawline_api.box.script import script_response
from trawline_api.keys.calls import MAX_REQUEST_BYTES, too_large
from trawline_api.transport.access import Access, measured
from trawline_api.transport.http_messages import (
    call_response,
    caller_of,
    error_response,
    method_of,
)

SCRIPT_PATH = "/search.js"
_BODY_SECONDS = 10
_PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "7200",
}


def is_preflight(request: web.Request) -> bool:
    return request.method == "OPTIONS" and "Origin" in request.headers


class PublicApi:
    def __init__(self, access: Access, keys_only: bool = False) -> None:
        """`keys_only`: the port takes no token, so errors do not ask for one."""
        self._access = access
        self._keys_only = keys_only

    async def handle(self, request: web.Request) -> web.Response:
        if request.path == SCRIPT_PATH and request.method in ("GET", "HEAD"):
            return script_response(request)
        if (method := method_of(request)) is None:
            raise NotFound(f"search keys have only GET {SCRIPT_PATH} and /v1/Search")
        if is_preflight(request):
            return await self._preflight(method, request.headers["Origin"])
        return await self._call(request, method)

    async def _preflight(self, method: Any, origin: str) -> web.Response:
        """It carries no key, so any key's origin passes. The call itself is checked again."""
        is_open = allows_search_keys(method)
        if not (is_open and await asyncio.to_thread(self._access.is_key_origin, origin)):
            raise PermissionDenied("no search key lets pages of that origin make this call")
        return web.Response(status=204, headers=_readable_by(origin) | _PREFLIGHT_HEADERS)

    async def _call(self, request: web.Request, method: Any) -> web.Response:
        caller, key = caller_of(request), None
        try:
            with measured(method.name):
                key = await asyncio.to_thread(self._access.key_of, caller, self._keys_only)
                call = self._access.key_call(method, caller, key)
                response = await call_response(request, method, call, await small_body(request))
        except TrawlineError as error:
            response = error_response(error)
        if key and caller.origin and allows_search_keys(method):
            response.headers.update(_readable_by(caller.origin[0]))
        return response


def _readable_by(origin: str) -> dict[str, str]:
    return {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Expose-Headers": "Retry-After",
        "Vary": "Origin",
    }


async def small_body(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            await request.content.readexactly(MAX_REQUEST_BYTES + 1)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
    except (TimeoutError, ConnectionError, web.RequestPayloadError):
        raise InvalidInput("the body did not arrive whole") from None
    raise too_large()
