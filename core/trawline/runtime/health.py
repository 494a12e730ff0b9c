"""A service's /metrics and /healthz."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from trawline.errors import WrongState
from trawline.runtime.worker import Worker
from trawline.settings import split_address


def serve_metrics(worker: Worker, address: str) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, body = 404, b"try /metrics or /healthz\n"
            if self.path == "/metrics":
                status, body = 200, generate_latest()
            elif self.path == "/healthz":
                trouble = worker.trouble()
                status, body = (503, f"{trouble}\n".encode()) if trouble else (200, b"ok\n")
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Scrapes are not news."""

    host, port = split_address(address, "TRAWLINE_METRICS_LISTEN")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise WrongState(
            f"cannot listen on {address} (TRAWLINE_METRICS_LISTEN): {error.strerror}"
        ) from None
    worker.metrics_address = f"{address.rpartition(':')[0]}:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
