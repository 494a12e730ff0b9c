"""Calls between a program and its child process, with no address that anyone else could reach.

They share a pair of sockets. Over it the program passes a new pair for each call, so that calls
from several threads do not wait for one another.
"""

import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

from trawline.errors import TrawlineError, Unavailable, error_for

STARTING_JOBS = frozenset({"SubmitUrl", "CheckLinks", "RefreshCollection", "ResumeJob", "RetryJob"})


def ask(channel: socket.socket, name: str, request: object) -> Iterator[Any]:
    """The replies to one call. Raises the error that the child answers with."""
    ours, theirs = Pipe()
    try:
        with ours:
            with theirs:
                socket.send_fds(channel, [b"."], [theirs.fileno()])
                _receive(ours, channel)  # macOS loses a socket that is closed while on its way.
            ours.send((name, request))
            while (reply := _receive(ours, channel)) is not None:
                if isinstance(reply, TrawlineError):
                    raise reply
                yield reply
    except (EOFError, OSError, ValueError):
        raise Unavailable("this local client is closed, or its process has ended") from None


def _receive(call: Connection, channel: socket.socket) -> Any:
    """The child never writes to `channel`, which is readable only once it has ended."""
    if call not in wait([call, channel]):
        raise EOFError
    return call.recv()


def next_call(channel: socket.socket) -> Connection | None:
    """None once the program has closed the channel, or has ended."""
    _, passed, _, _ = socket.recv_fds(channel, 1, 1)
    return Connection(passed[0]) if passed else None


def answer(call: Connection, replies: Callable[[str, Any], Iterable[object]]) -> None:
    with call, suppress(EOFError, ConnectionError):  # The caller has left.
        call.send(True)
        try:
            for reply in replies(*call.recv()):
                call.send(reply)
        except TrawlineError as error:
            # As a caller over gRPC gets it.
            call.send(error_for(error.code, str(error), error.field))
        else:
            call.send(None)
