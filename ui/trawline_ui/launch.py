"""Runs the dashboard as a child process. Importing this does not import Streamlit."""

import http.client
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from trawline.errors import InvalidInput, Unavailable, WrongState
from trawline.settings import Settings, is_loopback, split_address

DEFAULT_PORT = 8501
HEALTH_PATH = "/_stcore/health"
_START_SECONDS = 120
_REACHED_AT = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def dashboard(
    settings: Settings, api_address: str, on_exit: Callable[[], object] | None = None
) -> Iterator[str]:
    """Yields the dashboard's URL once it answers. `on_exit` is called if it dies."""
    environment = _environment(settings, api_address)
    with _listen(settings) as listener:
        host, port = listener.getsockname()[:2]
        # The child ends when its input closes, which happens however this process ends.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "trawline_ui.server", str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=environment,
            start_new_session=True,  # Ctrl-C is for the parent.
        )
    leaving = threading.Event()

    def watch() -> None:
        child.wait()
        if on_exit and not leaving.is_set():
            on_exit()

    with child:
        try:
            _wait_for_answer(_REACHED_AT.get(host, host), port)
            threading.Thread(target=watch, daemon=True).start()
            yield f"http://{_reachable(host, port)}"
        finally:
            leaving.set()
            child.kill()  # It keeps nothing that needs saving.


def _listen(settings: Settings) -> socket.socket:
    if not settings.ui_listen:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", DEFAULT_PORT))
        return socket.create_server(("127.0.0.1", 0))
    address = settings.ui_listen
    host, port = split_address(address, "TRAWLINE_UI_LISTEN")
    if not is_loopback(host) and not settings.ui_password:
        raise InvalidInput(f"to listen on {address}, beyond loopback, set TRAWLINE_UI_PASSWORD")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise WrongState(f"cannot listen on {address} (TRAWLINE_UI_LISTEN): {cause}") from None


def _environment(settings: Settings, api_address: str) -> dict[str, str]:
    """Only the settings that a client needs. A certificate there is the API's own."""
    host, port = split_address(api_address, "the server's address (TRAWLINE_SERVER)")
    values = {
        "SERVER": _reachable(host, port),
        "TOKEN": settings.token,
        "UI_PASSWORD": settings.ui_password,
        "TLS": str(settings.tls),
        "TLS_CA": settings.tls_ca,
    }
    if api_address != settings.server:
        values |= {"TLS_CERT": settings.tls_cert, "TLS_KEY": settings.tls_key}
    others = {name: value for name, value in os.environ.items() if not name.startswith("TRAWLINE_")}
    return others | {f"TRAWLINE_{name}": value for name, value in values.items()}


def _reachable(host: str, port: int) -> str:
    host = _REACHED_AT.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _wait_for_answer(host: str, port: int) -> None:
    """The request waits in the socket's queue until the child serves it, or dies."""
    try:
        with closing(http.client.HTTPConnection(host, port, timeout=_START_SECONDS)) as connection:
            connection.request("GET", HEALTH_PATH)
            connection.getresponse().read()
    except (OSError, http.client.HTTPException):
        raise Unavailable("the dashboard did not start; --no-dashboard runs without it") from None
