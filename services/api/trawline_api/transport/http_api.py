"""The whole HTTP API: the operator's calls and their reference, and all that is public."""

from aiohttp import web

from trawline.errors import NotFound, PermissionDenied
from trawline.net.same_origin import is_same_origin, names_loopback
from trawline.settings import Settings
from trawline_api.transport.access import Access, measured
from trawline_api.transport.http_messages import (
    HEADERS,
    call_response,
    caller_of,
    json_response,
    method_of,
)
from trawline_api.transport.http_public import SCRIPT_PATH, PublicApi, is_preflight
from trawline_api.transport.http_streams import file_response
from trawline_api.transport.openapi import description, reference_page

_PAGES = ("/", "/docs")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


class HttpApi:
    def __init__(self, settings: Settings, access: Access) -> None:
        self._settings = settings
        self._access = access
        self._public = PublicApi(access)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        method = method_of(request)
        if request.path == SCRIPT_PATH or (method and self._needs_a_key(request)):
            return await self._public.handle(request)
        if refusal := self._why_foreign(request):
            raise PermissionDenied(refusal)
        if request.path == "/openapi.json":
            return json_response(description())
        if request.path in _PAGES:
            page = reference_page(f"{request.scheme}://{request.host}")
            return web.Response(text=page, content_type="text/html", headers=HEADERS)
        if method is None:
            raise NotFound("there is no such call; / lists them")
        with measured(method.name):
            call = self._access.operator_call(method)
            if method.server_streaming:
                return await file_response(request, method, call)
            return await call_response(request, method, call, await request.read())

    def _needs_a_key(self, request: web.Request) -> bool:
        return is_preflight(request) or not self._access.is_operator(caller_of(request))

    def _why_foreign(self, request: web.Request) -> str:
        host = request.headers.get("Host", "")
        is_proxied = any(name in request.headers for name in _PROXY_HEADERS)
        if not self._settings.token and (is_proxied or not names_loopback(host)):
            return "without a token, this API answers only to localhost, and through no proxy"
        same_origin = is_same_origin(host, request.headers.get("Origin"))
        site = request.headers.get("Sec-Fetch-Site", "none")
        if request.path not in _PAGES and (not same_origin or site not in ("none", "same-origin")):
            return "a web page from another origin may call this API only with a search key"
        return ""
