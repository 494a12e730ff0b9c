"""What a request gives: a response, or a failure with its reason."""

import errno
import os
import socket
import ssl
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDictProxy

from trawline.crawl.reasons import Reason
from trawline.errors import one_line
from trawline.net.address_guard import AddressRefused
from trawline_fetcher.http.codings import CodingError, TooLarge, Truncated

CONNECT_SECONDS = 10
# OpenSSL's codes for an issuer that is neither in the server's chain nor trusted.
_ISSUER_MISSING = (2, 20, 21)
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")


@dataclass(slots=True)
class Response:
    status: int
    headers: CIMultiDictProxy[str]
    # None when it was not wanted.
    body: bytes | None
    # The body as it came, if that can be stored.
    gzipped: bytes | None = None


@dataclass(slots=True)
class Failure:
    reason: Reason
    detail: str
    status: int = 0
    # Whether the same request might work in a moment.
    transient: bool = False
    # Seconds, if the server asked for a wait.
    retry_after: float | None = None


Answer = Response | Failure


def failure_for(error: Exception, seconds: float) -> Failure:
    """Name an error of a request that was allowed so many seconds."""
    cause: Any = getattr(error, "os_error", error)
    if isinstance(cause, AddressRefused):
        return Failure(Reason.PRIVATE_ADDRESS, one_line(cause))
    match error:
        case aiohttp.ConnectionTimeoutError():
            detail = f"no connection in {CONNECT_SECONDS} s"
            return Failure(Reason.CONNECTION, detail, transient=True)
        case TimeoutError():
            return Failure(Reason.TIMEOUT, f"not complete in {seconds:g} s", transient=True)
        case TooLarge():
            return Failure(Reason.TOO_LARGE, str(error))
        case Truncated() | aiohttp.ClientPayloadError():
            return Failure(Reason.BAD_RESPONSE, "the body is cut short", transient=True)
        case CodingError():
            return Failure(Reason.BAD_RESPONSE, str(error))
        case aiohttp.ClientConnectorCertificateError():
            return Failure(Reason.TLS, _certificate_problem(error.certificate_error))
        case aiohttp.ClientSSLError() if getattr(cause, "reason", "") in _NOT_TLS:
            return Failure(Reason.TLS, "the server does not speak TLS on this port; try http://")
        case aiohttp.ClientSSLError():
            return Failure(Reason.TLS, one_line(cause))
        case aiohttp.ClientConnectorDNSError():
            return Failure(Reason.DNS, _in_words(cause), transient=cause.errno == socket.EAI_AGAIN)
        case aiohttp.ClientHttpProxyError():
            return Failure(Reason.CONNECTION, f"the proxy answered {error.status}")
        case aiohttp.ClientResponseError() | HttpProcessingError():
            # What follows the colon quotes the response, which may hold a password or a cookie.
            return Failure(Reason.BAD_RESPONSE, " ".join(error.message.split(":")[0].split())[:200])
        case ValueError():
            return Failure(Reason.DNS, f"not a usable host name: {one_line(error)}")
        case aiohttp.ServerDisconnectedError():
            return Failure(Reason.CONNECTION, "the server closed the connection", transient=True)
    return Failure(Reason.CONNECTION, _in_words(cause), transient=True)


def _in_words(cause: Exception) -> str:
    """Without the number and the socket address that an error of the system comes with."""
    if isinstance(cause, ConnectionRefusedError):
        return "connection refused: nothing is listening on that port"
    if isinstance(cause, socket.gaierror):
        return str(cause.strerror).lower()
    is_of_the_system = isinstance(cause, OSError) and not isinstance(cause, ssl.SSLError)
    number = getattr(cause, "errno", None) if is_of_the_system else None
    return os.strerror(number).lower() if number and number in errno.errorcode else one_line(cause)


def _certificate_problem(error: Exception) -> str:
    if getattr(error, "verify_code", 0) in _ISSUER_MISSING:
        return (
            "incomplete certificate chain: the server omits an intermediate certificate, "
            "or its authority is unknown"
        )
    return one_line(error)
