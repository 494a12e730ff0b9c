"""What gRPC and HTTP share: who may call, and how a call is measured and fails."""

import hmac
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from trawline.errors import InvalidInput, TrawlineError, Unauthenticated
from trawline.runtime import metrics
from trawline.settings import Settings, is_loopback, split_address

log = logging.getLogger("trawline")


def listen_address(settings: Settings, address: str, setting: str) -> tuple[str, int]:
    host, port = split_address(address, setting)
    if not is_loopback(host) and not settings.token:
        raise InvalidInput(f"to listen on {address}, beyond loopback, set TRAWLINE_TOKEN")
    return host, port


@contextmanager
def serving(settings: Settings, method: str, authorization: str) -> Iterator[None]:
    """Wraps one call. Whatever goes wrong comes out as a `TrawlineError`."""
    started, code = time.monotonic(), "OK"
    try:
        given = authorization.encode(errors="replace")
        if settings.token and not hmac.compare_digest(given, f"Bearer {settings.token}".encode()):
            raise Unauthenticated("this API needs its token; set TRAWLINE_TOKEN")
        yield
    except TrawlineError as error:
        code = error.code
        raise
    except Exception as error:
        code = TrawlineError.code
        log.exception("%s failed", method)
        raise TrawlineError(f"{method} failed inside the API; its log has the details") from error
    finally:
        metrics.CALLS.labels(code).inc()
        metrics.CALL_SECONDS.labels(method).observe(time.monotonic() - started)
