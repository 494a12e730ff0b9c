"""A service's /metrics and /healthz."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from trawline.net.listening import listen
from trawline.runtime.worker import Worker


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

    listener = listen(address, "TRAWLINE_METRICS_LISTEN")
    server = ThreadingHTTPServer(listener.getsockname()[:2], Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    worker.metrics_address = f"{address.rpartition(':')[0]}:{listener.getsockname()[1]}"
    threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
