"""The calls as HTTP and JSON: POST /v1/Search, or GET /v1/Search?query=…"""

import asyncio
import json
from typing import Any

from aiohttp import web
from google.protobuf.descriptor import FieldDescriptor

from trawline.errors import InvalidInput, TrawlineError, quoted
from trawline.rpc.json_format import from_plain, to_plain
from trawline.rpc.service import is_read_only
from trawline.v1 import api_pb2
from trawline_api.keys.rate_limit import RateLimited
from trawline_api.transport.access import Call, Caller
from trawline_api.transport.openapi import HTTP_METHODS, request_type

HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
}
_METHODS_BY_PATH = {f"/v1/{name.lower()}": method for name, method in HTTP_METHODS.items()}
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}


def method_of(request: web.Request) -> Any:
    """None if the path names no call."""
    return _METHODS_BY_PATH.get(request.path.lower())


def caller_of(request: web.Request) -> Caller:
    def values(name: str) -> list[str]:
        return request.headers.getall(name, [])

    address = request.remote or ""
    return Caller(values("Authorization"), address, values("X-Forwarded-For"), values("Origin"))


async def call_response(request: web.Request, method: Any, call: Call, body: bytes) -> web.Response:
    message = request_message(request, method, body)
    return json_response(await asyncio.to_thread(lambda: to_plain(call(message))))


def request_message(request: web.Request, method: Any, body: bytes) -> Any:
    kind = request_type(method)
    if request.method == "GET" and is_read_only(method):
        values = _query_values(request, kind)
    elif request.method == "POST":
        values = _json_values(body)
    else:
        verbs = "a GET, or a POST" if is_read_only(method) else "a POST"
        raise InvalidInput(f"{method.name} takes {verbs} with a JSON body")
    return from_plain(getattr(api_pb2, kind.name)(), values)


def _json_values(body: bytes) -> object:
    try:
        return json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the body is not JSON: {error}") from None


def _query_values(request: web.Request, kind: Any) -> object:
    """`parts.markdown=true` sets a field of a field. An empty value sets nothing."""
    values: dict[str, Any] = {}
    for name, text in request.query.items():
        outer, dot, inner = name.partition(".")
        field = kind.fields_by_name.get(outer)
        if not (dot and field and field.message_type):
            values[name] = _query_value(kind, name, text)
        elif text and isinstance(nested := values.setdefault(outer, {}), dict):
            nested[inner] = _query_value(field.message_type, inner, text)
        elif text:
            raise InvalidInput(f"give either {outer} or {quoted(name)}")
    return values


def _query_value(kind: Any, name: str, text: str) -> object:
    field = kind.fields_by_name.get(name)
    is_text = not field or field.type in (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_ENUM)
    try:
        return (text if is_text else json.loads(text)) if text else None
    except (ValueError, RecursionError):
        return text  # Reading the message will say what was expected.


def json_response(body: object, status: int = 200) -> web.Response:
    text = json.dumps(body, ensure_ascii=False) + "\n"
    data = text.encode(errors="replace")
    return web.Response(body=data, status=status, content_type="application/json", headers=HEADERS)


def error_response(error: TrawlineError) -> web.Response:
    body = {"code": error.code.lower(), "error": str(error)}
    if error.field:
        body["field"] = error.field
    response = json_response(body, _STATUSES.get(error.code, 500))
    if isinstance(error, RateLimited):
        response.headers["Retry-After"] = str(error.seconds)
    return response
