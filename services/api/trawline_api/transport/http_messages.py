"""The unary calls as HTTP and JSON: POST /v1/Search, or GET /v1/Search?query=…"""

import asyncio
import json
from typing import Any

from aiohttp import web
from google.protobuf.descriptor import FieldDescriptor

from trawline.errors import InvalidInput, TrawlineError
from trawline.rpc.json_format import from_plain, to_plain
from trawline.rpc.service import is_read_only
from trawline.v1 import api_pb2
from trawline_api.keys.rate_limit import RateLimited
from trawline_api.transport.access import Call, Caller
from trawline_api.transport.openapi import UNARY_METHODS

HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
}
_METHODS_BY_PATH = {f"/v1/{name.lower()}": method for name, method in UNARY_METHODS.items()}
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
    if request.method == "GET" and is_read_only(method):
        values = _query_values(request, method.input_type)
    elif request.method == "POST":
        values = _json_values(body)
    else:
        raise InvalidInput(f"{method.name} takes a POST with a JSON body")
    message = from_plain(getattr(api_pb2, method.input_type.name)(), values)
    return json_response(await asyncio.to_thread(lambda: to_plain(call(message))))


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


def json_response(body: object, status: int = 200) -> web.Response:
    text = json.dumps(body, ensure_ascii=False) + "\n"
    data = text.encode(errors="replace")
    return web.Response(body=data, status=status, content_type="application/json", headers=HEADERS)


def error_response(error: TrawlineError) -> web.Response:
    body = {"code": error.code.lower(), "error": str(error)}
    response = json_response(body, _STATUSES.get(error.code, 500))
    if isinstance(error, RateLimited):
        response.headers["Retry-After"] = str(error.seconds)
    return response
