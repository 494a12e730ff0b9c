"""Runs the dashboard as a child process. Importing this does not import Streamlit."""

import http.client
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from trawline.errors import Unavailable
from trawline.net.listening import listen, local_address, split_address
from trawline.settings import Settings

DEFAULT_PORT = 8501
HEALTH_PATH = "/_stcore/health"
_START_SECONDS = 120


@contextmanager
def dashboard(
    settings: Settings, api_address: str, on_exit: Callable[[], object] | None = None
) -> Iterator[str]:
    """Yields the dashboard's URL once it answers. `on_exit` is called if it dies."""
    environment = _environment(settings, api_address)
    with _listen(settings) as listener:
        address = local_address(*listener.getsockname()[:2])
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
            _wait_for_answer(address)
            threading.Thread(target=watch, daemon=True).start()
            yield f"http://{address}"
        finally:
            leaving.set()
            child.kill()  # It keeps nothing that needs saving.


def _listen(settings: Settings) -> socket.socket:
    missing = "" if settings.ui_password else "TRAWLINE_UI_PASSWORD"
    return listen(
        settings.ui_listen, "TRAWLINE_UI_LISTEN", usual_port=DEFAULT_PORT, missing_secret=missing
    )


def _environment(settings: Settings, api_address: str) -> dict[str, str]:
    """Only the settings that a client needs. A certificate there is the API's own."""
    host, port = split_address(api_address, "the server's address (TRAWLINE_SERVER)")
    values = {
        "SERVER": local_address(host, port),
        "TOKEN": settings.token,
        "UI_PASSWORD": settings.ui_password,
        "TLS": str(settings.tls),
        "TLS_CA": settings.tls_ca,
    }
    if api_address != settings.server:
        values |= {"TLS_CERT": settings.tls_cert, "TLS_KEY": settings.tls_key}
    others = {name: value for name, value in os.environ.items() if not name.startswith("TRAWLINE_")}
    return others | {f"TRAWLINE_{name}": value for name, value in values.items()}


def _wait_for_answer(address: str) -> None:
    """The request waits in the socket's queue until the child serves it, or dies."""
    try:
        with closing(http.client.HTTPConnection(address, timeout=_START_SECONDS)) as connection:
            connection.request("GET", HEALTH_PATH)
            connection.getresponse().read()
    except (OSError, http.client.HTTPException):
        raise Unavailable("the dashboard did not start; --no-dashboard runs without it") from None
