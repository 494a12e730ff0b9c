"""Serves the calls over gRPC, with health and reflection."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from trawline.errors import TrawlineError
from trawline.net.listening import cannot_listen, listen
from trawline.rpc.grpc_client import ERROR_FIELD, OWN_ERROR, PING_MILLISECONDS
from trawline.rpc.service import MAX_MESSAGE_BYTES, SERVICE
from trawline.settings import Settings
from trawline.v1 import api_pb2
from trawline_api.transport.access import THREADS, Access, Caller, measured, missing_token

_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # By default, gRPC hangs up on a client that pings during a long, quiet call.
    ("grpc.http2.min_ping_interval_without_data_ms", PING_MILLISECONDS // 2),
    ("grpc.http2.max_ping_strikes", 0),
]


def start_grpc(settings: Settings, access: Access) -> tuple[grpc.Server, str]:
    """The running server, and the address that it has."""
    # Tried first, since gRPC would log its own lines about a port in use, and not name the cause.
    listen(settings.listen, "TRAWLINE_LISTEN", missing_secret=missing_token(settings)).close()
    server = grpc.server(ThreadPoolExecutor(THREADS), options=_OPTIONS)
    handlers = {method.name: _handler(access, method) for method in SERVICE.methods}
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)]
    )
    checker = health.HealthServicer()
    checker.set(SERVICE.full_name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    names = (SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
    reflection.enable_server_reflection(names, server)
    try:
        port = _bind(server, settings)
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "check the TLS files"
        raise cannot_listen(settings.listen, "TRAWLINE_LISTEN", cause) from None
    server.start()
    return server, f"{settings.listen.rpartition(':')[0]}:{port}"


def _bind(server: grpc.Server, settings: Settings) -> int:
    if not settings.tls_cert:
        return server.add_insecure_port(settings.listen)
    pair = Path(settings.tls_key).read_bytes(), Path(settings.tls_cert).read_bytes()
    return server.add_secure_port(settings.listen, grpc.ssl_server_credentials([pair]))


def _caller(context: Any) -> Caller:
    def values(name: str) -> list[str]:
        return [value for key, value in context.invocation_metadata() if key == name]

    # A peer is written as `ipv4:127.0.0.1:5000` or `ipv6:%5B::1%5D:5000`.
    address = unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
    return Caller(values("authorization"), address, values("x-forwarded-for"), values("origin"))


def _handler(access: Access, method: Any) -> "grpc.RpcMethodHandler[Any, Any]":
    @contextmanager
    def served(context: Any) -> Iterator[Callable[[Any], Any]]:
        try:
            with measured(method.name):
                yield access.admit(method, _caller(context))
        except TrawlineError as error:
            context.set_trailing_metadata([OWN_ERROR, (ERROR_FIELD, error.field)])
            context.abort(grpc.StatusCode[error.code], str(error)[:2000])

    def unary(request: Any, context: Any) -> Any:
        with served(context) as call:
            return call(request)

    def streaming(request: Any, context: Any) -> Iterator[Any]:
        with served(context) as call:
            yield from call(request)

    read = getattr(api_pb2, method.input_type.name).FromString
    write = getattr(api_pb2, method.output_type.name).SerializeToString
    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(streaming, read, write)
    return grpc.unary_unary_rpc_method_handler(unary, read, write)
