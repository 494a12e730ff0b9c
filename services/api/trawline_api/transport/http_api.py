"""The whole HTTP API: the operator's calls and their reference, and all that is public."""

from aiohttp import web

from trawline.errors import NotFound
from trawline.settings import Settings
from trawline_api.transport.access import Access, measured
from trawline_api.transport.foreign_requests import refuse_foreign
from trawline_api.transport.http_messages import (
    HEADERS,
    call_response,
    caller_of,
    json_response,
    method_of,
)
from trawline_api.transport.http_public import SCRIPT_PATH, PublicApi, is_preflight
from trawline_api.transport.http_streams import file_response
from trawline_api.transport.openapi import description
from trawline_api.transport.reference import PAGE_POLICY, reference_page

_PAGES = ("/", "/docs")


class HttpApi:
    def __init__(self, settings: Settings, access: Access) -> None:
        self._settings = settings
        self._access = access
        self._public = PublicApi(access)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        method = method_of(request)
        if request.path == SCRIPT_PATH or (method and self._needs_a_key(request)):
            return await self._public.handle(request)
        refuse_foreign(self._settings, request, is_page=request.path in _PAGES)
        if request.path == "/openapi.json":
            return json_response(description())
        if request.path in _PAGES:
            page = reference_page(f"{request.scheme}://{request.host}", bool(self._settings.token))
            headers = HEADERS | {"Content-Security-Policy": PAGE_POLICY}
            return web.Response(text=page, content_type="text/html", headers=headers)
        if method is None:
            raise NotFound("there is no such call; / lists them")
        with measured(method.name):
            call = self._access.operator_call(method)
            if method.server_streaming:
                return await file_response(request, method, call)
            return await call_response(request, method, call, await request.read())

    def _needs_a_key(self, request: web.Request) -> bool:
        return is_preflight(request) or not self._access.is_operator(caller_of(request))
