"""What gRPC and HTTP share: who may call, and how a call is measured and fails."""

import hmac
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from trawline.errors import TrawlineError, Unauthenticated
from trawline.runtime import metrics
from trawline.settings import Settings

# Each call or open stream holds a thread. They start on demand, so a slow call delays no other.
THREADS = 1000

log = logging.getLogger("trawline")


def missing_token(settings: Settings) -> str:
    return "" if settings.token else "TRAWLINE_TOKEN"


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
