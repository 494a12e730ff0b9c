"""A TCP proxy that can be slow, or be cut as if the server behind it were down."""

import queue
import socket
import threading
import time
from contextlib import contextmanager, suppress

from trawline.net.listening import split_address


class Relay:
    def __init__(self, target, round_trip_seconds=0):
        self._target = split_address(target, "the relay's target")
        self._delay = round_trip_seconds / 2
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._is_cut = False
        self._lock = threading.Lock()
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        _start(self._accept)
        return self

    def __exit__(self, *_):
        with self.cut():
            _close(self._listener)

    @contextmanager
    def cut(self):
        """Drops the open connections, and each new one."""
        with self._lock:
            self._is_cut = True
            while self._sockets:
                _close(self._sockets.pop())
        try:
            yield
        finally:
            self._is_cut = False

    def _accept(self):
        with suppress(OSError):
            while True:
                self._connect(self._listener.accept()[0])

    def _connect(self, near):
        with self._lock:
            far = socket.socket()
            self._sockets += near, far
            if self._is_cut or far.connect_ex(self._target):
                _close(near)
                return
            for source, sink in ((near, far), (far, near)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                on_the_way = queue.SimpleQueue()
                _start(self._receive, source, on_the_way)
                _start(_deliver, on_the_way, sink)

    def _receive(self, source, on_the_way):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                on_the_way.put((time.monotonic() + self._delay, data))
        on_the_way.put(None)


def _deliver(on_the_way, sink):
    with suppress(OSError):
        for due, data in iter(on_the_way.get, None):
            time.sleep(max(0, due - time.monotonic()))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def _close(connection):
    with connection, suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()
