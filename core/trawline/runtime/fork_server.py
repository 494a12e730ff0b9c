"""A process with one thread and no open store, which imports modules once and forks on request.

The standard library's is one for each parent, listens on a temporary file that `kill -9` leaves
behind, and lets its children run on unwatched if it dies. This one serves its children's children
too, through a socket that they inherit. It ends with its owner, and they end with it.
"""

import ctypes
import json
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from multiprocessing import forkserver, spawn
from multiprocessing.connection import wait
from pathlib import Path
from typing import NoReturn

from trawline.runtime.allocation import tune_for_pages

# Blocked in the server, since they are sent to whole groups and its children must end first.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_IDLE_SECONDS = 3
_MAX_REQUEST_BYTES = 1 << 16
_MAX_FILES = 250
_PR_SET_PDEATHSIG = 1

# In a child: where to send requests, and the files that came with the request for it.
inherited_requests: socket.socket | None = None
inherited_files: list[int] = []


class _Server:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = socket.socket(fileno=incoming)
        self._outgoing = socket.socket(fileno=outgoing)
        self._pid = os.getpid()
        # By process id, the channel to whoever asked for it. It gets the id, then the exit code.
        self._channels: dict[int, int] = {}
        self._ended, self._note_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(self._note_end, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def run(self) -> None:
        """Until the owner closes standard input, or there has been no child for a while."""
        sources = [sys.stdin.fileno(), self._ended, self._incoming.fileno()]
        while True:
            ready = wait(sources, None if self._channels else _IDLE_SECONDS)
            if not ready or sys.stdin.fileno() in ready:
                return
            if self._ended in ready:
                self._report_ends()
            else:
                self._fork()

    def _report_ends(self) -> None:
        os.read(self._ended, 4096)
        while self._channels and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            channel = self._channels.pop(ended[0])
            _tell(channel, os.waitstatus_to_exitcode(ended[1]))
            os.close(channel)

    def _fork(self) -> None:
        request, received, _, _ = socket.recv_fds(self._incoming, _MAX_REQUEST_BYTES, _MAX_FILES)
        channel, *files = received
        _import(json.loads(request))
        if not (pid := os.fork()):
            self._become_child(channel, files)
        self._channels[pid] = channel
        _tell(channel, pid)
        for file in files:
            os.close(file)

    def _become_child(self, channel: int, files: list[int]) -> NoReturn:
        global inherited_requests, inherited_files
        code = 1
        try:
            inherited_requests, inherited_files = self._outgoing, files
            for file in (channel, self._outgoing.fileno(), *files):
                os.set_inheritable(file, False)
            self._drop_files()
            self._reset_signals()
            code = spawn._main(os.dup(channel), channel)
        except EOFError:  # Whoever asked for it has died.
            pass
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)

    def _drop_files(self) -> None:
        signal.set_wakeup_fd(-1)
        for file in (
            self._incoming.detach(),
            self._ended,
            self._note_end,
            *self._channels.values(),
        ):
            os.close(file)
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())

    def _reset_signals(self) -> None:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self._pid:
            os._exit(1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def _import(modules: list[str]) -> None:
    for module in modules:
        with suppress(Exception):  # The child meets the same error, and reports it.
            import_module(module)
    tune_for_pages()


def _tell(channel: int, number: int) -> None:
    with suppress(OSError):
        forkserver.write_signed(channel, number)


def serve(incoming: int, outgoing: int) -> NoReturn:
    tune_for_pages()
    _Server(incoming, outgoing).run()
    os._exit(0)
