"""Starts and ends the child process behind `Client.local()`.

The pipeline needs signal handlers and processes of its own, and Python starts those by running
the main script again. In a child, none of that touches the caller's program.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields

from trawline.errors import InvalidInput
from trawline.rpc.json_format import unknown_key
from trawline.runtime.sockets import socket_pair
from trawline.settings import Settings

# The caller's paths come last: hooks are found there, and a script named `queue.py` hides nothing.
_PROGRAM = (
    "import sys; sys.path += sys.argv[2:]; "
    "from trawline_cli.local_host import main; main(int(sys.argv[1]))"
)
_IN_CHILD = "TRAWLINE_IN_LOCAL_CLIENT"
_REMOTE_SETTINGS = ("server", "kafka", "redis", "opensearch")
# Longer than it takes to send a webhook, let sinks catch up, and stop each service.
_STOP_SECONDS = 180


class LocalProcess:
    def __init__(self, settings: Mapping[str, object]) -> None:
        environment = _environment(settings)
        self.channel, theirs = socket_pair()
        self._owner = os.getpid()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(theirs.fileno()), *map(str, sys.path)],
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the caller, who may well carry on.
            )

    def is_ours(self) -> bool:
        """False in a fork of the program that started it."""
        return os.getpid() == self._owner

    def stop(self) -> None:
        try:
            with suppress(OSError):
                self.channel.settimeout(_STOP_SECONDS)
                self.channel.shutdown(socket.SHUT_WR)
                self.channel.recv(1)  # Returns when the child exits.
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self.channel.close()
        _wait_for_group(self._process.pid)


def _wait_for_group(group: int) -> None:
    """Briefly, since a killed process stays in its group until the system clears it away."""
    with suppress(ProcessLookupError, PermissionError):
        for _ in range(20):
            os.killpg(group, 0)
            time.sleep(0.01)


def _environment(settings: Mapping[str, object]) -> dict[str, str]:
    if _IN_CHILD in os.environ:  # Each child would start another.
        raise InvalidInput(
            "a processor's or sink's module calls Client.local(); give the hook a file of its own"
        )
    known = [field.name for field in fields(Settings) if field.name not in _REMOTE_SETTINGS]
    environment = {**os.environ, _IN_CHILD: "1"}
    for name in _REMOTE_SETTINGS:
        environment.pop(_variable(name), None)
    for name, value in settings.items():
        if name not in known:
            raise unknown_key(name, known)
        if value is not None:
            values = value if isinstance(value, list | tuple) else [value]
            environment[_variable(name)] = ",".join(map(str, values))
    return environment


def _variable(name: str) -> str:
    return f"TRAWLINE_{name.upper()}"
