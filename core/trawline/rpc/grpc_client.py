"""`Calls` over gRPC."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import grpc

from trawline.errors import TrawlineError, Unavailable, error_for
from trawline.net.listening import split_address
from trawline.rpc.service import MAX_MESSAGE_BYTES, SERVICE, Calls, is_read_only
from trawline.settings import Settings
from trawline.v1.api_pb2_grpc import TrawlineStub

# Set by the API on the errors that it raises itself, to tell them from the transport's.
OWN_ERROR = ("trawline-error", "1")
# The key under which such an error has its `field`.
ERROR_FIELD = "trawline-field"
PING_MILLISECONDS = 5000
_PING_REPLY_MILLISECONDS = 10_000
# Beyond any time that the request itself allows.
_READ_SECONDS = 120
_WRITE_SECONDS = 600
# These take as long as their data or their site does. Like streams, they rely on the pings.
_UNTIMED = frozenset(
    {"CountWords", "TryUrl", "ConfirmRemovals", "DropHeldChanges", "DeletePages"}
    | {"RecoverCollections", "RetryDeadLetters", "ListLinkProblems"}
)
_OPTIONS = [
    # An API that is frozen or cut off answers no ping, however long a call may rightly take.
    ("grpc.keepalive_time_ms", PING_MILLISECONDS),
    ("grpc.keepalive_timeout_ms", _PING_REPLY_MILLISECONDS),
    ("grpc.http2.ping_timeout_ms", _PING_REPLY_MILLISECONDS),
    ("grpc.http2.max_pings_without_data", 0),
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


def _deadline(method: Any, request: Any) -> float | None:
    if method.name in _UNTIMED:
        return None
    allowed: float = getattr(request, "budget_seconds", 0)
    seconds = _READ_SECONDS if is_read_only(method) else _WRITE_SECONDS
    return seconds + (allowed if 0 < allowed < 2**31 else 0)


class _Remote:
    def __init__(self, channel: grpc.Channel, address: str, token: str) -> None:
        self.close = channel.close
        self._address = address
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        stub = TrawlineStub(channel)
        for method in SERVICE.methods:
            rpc = getattr(stub, method.name)
            call = self._streaming(rpc) if method.server_streaming else self._unary(rpc, method)
            setattr(self, method.name, call)

    def _unary(self, rpc: Any, method: Any) -> Callable[[Any], Any]:
        def call(request: Any) -> Any:
            with self._translated():
                return rpc(request, metadata=self._metadata, timeout=_deadline(method, request))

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
        code, metadata = error.code().name, error.trailing_metadata() or ()
        if OWN_ERROR in metadata:
            return error_for(code, error.details(), dict(metadata).get(ERROR_FIELD, ""))
        cause = " ".join((error.details() or code).split()).rpartition("last error: ")[2]
        if code == "DEADLINE_EXCEEDED":
            return Unavailable(f"the Trawline API at {self._address} did not answer in time")
        if code not in ("UNAVAILABLE", "CANCELLED", "UNKNOWN"):
            return error_for(code, cause)
        return Unavailable(
            f"cannot reach the Trawline API at {self._address} ({cause}); "
            "start one with `trawline up`, or check TRAWLINE_SERVER"
        )
