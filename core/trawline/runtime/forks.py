"""A `multiprocessing` context whose processes come from the fork server."""

import atexit
import io
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import context, forkserver, popen_forkserver, reduction, spawn, util
from typing import Any, ClassVar

from trawline.errors import Unavailable
from trawline.runtime import fork_server
from trawline.runtime.sockets import socket_pair

_ATTEMPTS = 3
_SERVE = (
    "import sys; sys.path[:] = sys.argv[3:]; from trawline.runtime.fork_server import serve; "
    "serve(*map(int, sys.argv[1:3]))"
)


def child_context(*modules: str) -> context.SpawnContext:
    """As `spawn`, but these modules are imported once for all children. None may start a thread.

    Only on Linux, since macOS's own libraries are not safe in a fork.
    """
    return _Context(modules) if sys.platform == "linux" else multiprocessing.get_context("spawn")


class _OwnServer:
    """For a process that did not come from a server."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._requests: socket.socket | None = None
        atexit.register(self._stop)

    def send(self, request: bytes, files: Sequence[int]) -> None:
        with self._lock:
            if self._requests:
                with suppress(ConnectionError):  # The server has ended.
                    socket.send_fds(self._requests, [request], files)
                    return
            self._stop()
            self._requests = self._start()
            socket.send_fds(self._requests, [request], files)

    def _start(self) -> socket.socket:
        incoming, outgoing = socket_pair(socket.SOCK_SEQPACKET)
        files = [incoming.fileno(), outgoing.fileno()]
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, fork_server.STOP_SIGNALS)
        try:
            command = [sys.executable, "-c", _SERVE, *map(str, files), *sys.path]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=files)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            incoming.close()
        threading.Thread(target=self._process.wait, daemon=True).start()  # It ends when idle.
        return outgoing

    def _stop(self) -> None:
        if self._process and self._requests:
            with self._process, self._requests:
                self._process.kill()


_own_server = _OwnServer()


def _send(request: bytes, files: Sequence[int]) -> None:
    if fork_server.inherited_requests:
        socket.send_fds(fork_server.inherited_requests, [request], files)
    else:
        _own_server.send(request, files)


class _InheritedFile:
    def __init__(self, number: int) -> None:
        self._number = number

    def detach(self) -> int:
        return fork_server.inherited_files[self._number]


class _Popen(popen_forkserver.Popen):
    DupFd: ClassVar[Any] = _InheritedFile
    _fds: list[int]

    def _launch(self, process: "_Process") -> None:
        """A server may end between one request and the next, or in the middle of one."""
        pickled = self._pickled(process)
        for _ in range(_ATTEMPTS):
            with suppress(ConnectionError, EOFError):
                return self._ask(process.modules, pickled)
        raise Unavailable("a child process could not start")

    def _pickled(self, process: "_Process") -> bytes:
        file = io.BytesIO()
        context.set_spawning_popen(self)
        try:
            reduction.dump(spawn.get_preparation_data(process.name), file)
            reduction.dump(process, file)
        finally:
            context.set_spawning_popen(None)
        return file.getvalue()

    def _ask(self, modules: Sequence[str], pickled: bytes) -> None:
        channel, far_end = socket_pair()
        with channel:
            with far_end:
                _send(json.dumps(modules).encode(), [far_end.fileno(), *self._fds])
            self.pid = forkserver.read_signed(channel.fileno())
            with suppress(ConnectionError):  # It has died, which its exit code will show.
                channel.sendall(pickled)
            self.sentinel = channel.detach()
        self.finalizer = util.Finalize(self, os.close, [self.sentinel])


class _Process(context.SpawnProcess):
    _Popen: Any = _Popen

    def __init__(self, modules: Sequence[str], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.modules = modules
        self._environment = dict(os.environ)

    def run(self) -> None:
        os.environ.clear()  # It is as it was when the server started.
        os.environ.update(self._environment)
        super().run()


class _Context(context.SpawnContext):
    def __init__(self, modules: Sequence[str]) -> None:
        self.Process: Any = lambda **arguments: _Process((__name__, *modules), **arguments)  # type: ignore[misc]
