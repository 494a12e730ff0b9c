"""A website on loopback that does whatever a test tells it to, and remembers each request."""

import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    # Pairs, or a dict. Values may be bytes.
    headers: object = field(default_factory=dict)
    type: str | None = "text/html; charset=utf-8"
    delay: float = 0
    # Sent in place of a well-formed response, after which the connection is closed.
    raw: bytes | None = None


@dataclass
class Request:
    target: str
    headers: object
    start: float
    method: str = "GET"
    body: bytes = b""
    end: float = 0
    status: int = 0


def page(text="", *links, title=None, head=""):
    anchors = "".join(f'<a href="{link}"></a>' for link in links)
    title = "" if title is None else f"<title>{title}</title>"
    return f"<!doctype html>{title}{head}<p>{text}</p>{anchors}"


def redirect(target, status=302, **headers):
    return Reply(status=status, headers={"Location": target, **headers})


class Site:
    """`routes` maps a raw request target to HTML, a Reply, or a function of the Request.

    `default` answers the other targets. Each site has a port, and so is a host, of its own.
    """

    def __init__(self, routes=None, default=None, address="127.0.0.1", tls=None):
        self.routes = dict(routes or {})
        self.default = default or Reply("missing", 404)
        self.requests = []
        self.connections = self.most_connections = 0
        self._lock = threading.Lock()
        self._server = _Server((address, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.host = f"{address}:{self._server.server_address[1]}"
        self.origin = f"http{'s' if tls else ''}://{self.host}"
        self.is_on = True
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def url(self, target="/"):
        return self.origin + target

    def hits(self):
        """Requests by target, without those that every crawl makes."""
        routine = ("/robots.txt", "/sitemap.xml")
        return Counter(r.target for r in self.requests if r.target not in routine)

    def close(self):
        if self.is_on:
            self.is_on = False
            self._server.shutdown()
            self._server.server_close()

    def count_connection(self, change):
        with self._lock:
            self.connections += change
            self.most_connections = max(self.most_connections, self.connections)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def server_bind(self):
        TCPServer.server_bind(self)  # HTTPServer would also look the address up in DNS.

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.site.count_connection(1)
        try:
            with suppress(OSError):
                super().handle()
        finally:
            self.server.site.count_connection(-1)

    def do_GET(self):
        site = self.server.site
        if not site.is_on:
            self.close_connection = True
            return
        target = self.requestline.split()[1]
        request = Request(target, self.headers, time.monotonic(), self.command)
        request.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.requests.append(request)
        reply = site.routes.get(target, site.default)
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        time.sleep(reply.delay)
        request.end, request.status = time.monotonic(), reply.status
        self.close_connection |= reply.raw is not None
        data = _encode(reply) if reply.raw is None else reply.raw
        self.wfile.write(
            data.partition(b"\r\n\r\n")[0] + b"\r\n\r\n" if request.method == "HEAD" else data
        )

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass


def _bytes(value):
    return value if isinstance(value, bytes) else str(value).encode()


def _encode(reply):
    body = _bytes(reply.body)
    headers = list(reply.headers.items() if isinstance(reply.headers, dict) else reply.headers)
    headers += [("Content-Type", reply.type)] if reply.type else []
    lines = [_bytes(name) + b": " + _bytes(value) for name, value in headers]
    lines = [b"HTTP/1.1 %d Reply" % reply.status, *lines, b"Content-Length: %d" % len(body)]
    return b"\r\n".join([*lines, b"", body])
