"""Serves the unary calls as HTTP and JSON: POST /v1/Search, or GET /v1/Search?query=…"""

import asyncio
import json
import ssl
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from aiohttp import web
from google.protobuf.descriptor import FieldDescriptor

from trawline.errors import InvalidInput, NotFound, TrawlineError
from trawline.net.listening import join_address, listen
from trawline.net.same_origin import is_same_origin, names_loopback
from trawline.rpc.json_format import from_plain, to_plain
from trawline.rpc.service import MAX_MESSAGE_BYTES, Calls, is_read_only
from trawline.settings import Settings
from trawline.v1 import api_pb2
from trawline_api.transport.access import THREADS, missing_token, serving
from trawline_api.transport.openapi import UNARY_METHODS, description, reference_page

DEFAULT_PORT = 8050
_METHODS_BY_PATH = {f"/v1/{name.lower()}": method for name, method in UNARY_METHODS.items()}
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
}


@contextmanager
def serve_http(settings: Settings, calls: Calls) -> Iterator[str]:
    """Yields the server's URL."""
    listener = listen(
        settings.http_listen,
        "TRAWLINE_HTTP_LISTEN",
        usual_port=DEFAULT_PORT,
        missing_secret=missing_token(settings),
    )
    tls = None
    if settings.tls_cert:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(settings.tls_cert, settings.tls_key)
    app = web.Application(client_max_size=MAX_MESSAGE_BYTES)
    app.router.add_route("*", "/{path:.*}", _Gateway(settings, calls).handle)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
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


class _Gateway:
    def __init__(self, settings: Settings, calls: Calls) -> None:
        self._settings = settings
        self._calls = calls

    async def handle(self, request: web.Request) -> web.Response:
        if refusal := self._why_foreign(request):
            return _json({"code": "permission_denied", "error": refusal}, 403)
        if request.path == "/openapi.json":
            return _json(description())
        if request.path in ("/", "/docs"):
            page = reference_page(f"{request.scheme}://{request.host}")
            return web.Response(text=page, content_type="text/html", headers=_HEADERS)
        try:
            return _json(await self._call(request))
        except TrawlineError as error:
            body = {"code": error.code.lower(), "error": str(error)}
            return _json(body, _STATUSES.get(error.code, 500))

    def _why_foreign(self, request: web.Request) -> str:
        host = request.headers.get("Host", "")
        if not self._settings.token and not names_loopback(host):
            return "without a token, this API answers only to localhost"
        same_origin = is_same_origin(host, request.headers.get("Origin"))
        site = request.headers.get("Sec-Fetch-Site", "none")
        is_page = request.path in ("/", "/docs")
        if not is_page and (not same_origin or site not in ("none", "same-origin")):
            return "a web page from another origin may not call this API"
        return ""

    async def _call(self, request: web.Request) -> dict[str, Any]:
        if (method := _METHODS_BY_PATH.get(request.path.lower())) is None:
            raise NotFound("there is no such call; / lists them")
        name = method.name
        with serving(self._settings, name, request.headers.get("Authorization", "")):
            if request.method == "GET" and is_read_only(method):
                values = _query_values(request, method.input_type)
            elif request.method == "POST":
                values = _json_values(await request.read())
            else:
                raise InvalidInput(f"{name} takes a POST with a JSON body")
            message = from_plain(getattr(api_pb2, method.input_type.name)(), values)
            call = getattr(self._calls, name)
            return await asyncio.to_thread(lambda: to_plain(call(message)))


def _json_values(body: bytes) -> object:
    try:
        return json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the body is not JSON: {error}") from None


def _query_values(request: web.Request, kind: Any) -> object:
    values: dict[str, object] = {}
    for name, text in request.query.items():
        field = kind.fields_by_name.get(name)
        is_text = not field or field.type in (
            FieldDescriptor.TYPE_STRING,
            FieldDescriptor.TYPE_ENUM,
        )
        try:
            values[name] = (text if is_text else json.loads(text)) if text else None
        except (ValueError, RecursionError):
            values[name] = text  # Reading the message will say what was expected.
    return values


def _json(body: object, status: int = 200) -> web.Response:
    text = json.dumps(body, ensure_ascii=False) + "\n"
    data = text.encode(errors="replace")
    return web.Response(body=data, status=status, content_type="application/json", headers=_HEADERS)
