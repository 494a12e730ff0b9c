"""`Calls` over gRPC."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import grpc

from trawline.errors import TrawlineError, Unavailable, error_for
from trawline.rpc.service import MAX_MESSAGE_BYTES, SERVICE, Calls
from trawline.settings import Settings, split_address
from trawline.v1.api_pb2_grpc import TrawlineStub

# Set by the API on the errors that it raises itself, to tell them from the transport's.
OWN_ERROR = ("trawline-error", "1")
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),  # Proxy variables are meant for the crawl.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.min_reconnect_backoff_ms", 3000),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
]


def connect(
    settings: Settings, server: str = "", token: str = "", ca_file: str = "", server_name: str = ""
) -> Calls:
    """`server_name` is the name that the certificate must have, if that is not the address's."""
    address = server or settings.server or settings.listen
    split_address(address, "the server's address (TRAWLINE_SERVER)")
    if (ca_file := ca_file or settings.tls_ca) or settings.tls:
        roots = Path(ca_file).read_bytes() if ca_file else None
        named = [("grpc.ssl_target_name_override", server_name)] if server_name else []
        credentials = grpc.ssl_channel_credentials(roots)
        channel = grpc.secure_channel(address, credentials, [*_OPTIONS, *named])
    else:
        channel = grpc.insecure_channel(address, _OPTIONS)
    return cast(Calls, _Remote(channel, address, token or settings.token))


class _Remote:
    def __init__(self, channel: grpc.Channel, address: str, token: str) -> None:
        self.close = channel.close
        self._address = address
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        stub = TrawlineStub(channel)
        for method in SERVICE.methods:
            wrap = self._streaming if method.server_streaming else self._unary
            setattr(self, method.name, wrap(getattr(stub, method.name)))

    def _unary(self, rpc: Any) -> Callable[[Any], Any]:
        def call(request: Any) -> Any:
            with self._translated():
                return rpc(request, metadata=self._metadata)

        return call

    def _streaming(self, rpc: Any) -> Callable[[Any], Iterator[Any]]:
        def call(request: Any) -> Iterator[Any]:
            with self._translated():
                yield from rpc(request, metadata=self._metadata)

        return call

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise self._own_error(error) from None

    def _own_error(self, error: Any) -> TrawlineError:
        code = error.code().name
        if OWN_ERROR in (error.trailing_metadata() or ()):
            return error_for(code, error.details())
        cause = " ".join((error.details() or code).split()).rpartition("last error: ")[2]
        if code not in ("UNAVAILABLE", "CANCELLED", "UNKNOWN"):
            return error_for(code, cause)
        return Unavailable(
            f"cannot reach the Trawline API at {self._address} ({cause}); "
            "start one with `trawline up`, or check TRAWLINE_SERVER"
        )
