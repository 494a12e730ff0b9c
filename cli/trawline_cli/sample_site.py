"""The demo's site: a small handbook about lighthouses, served on loopback."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SAMPLE_PATH = "/lighthouse-handbook/"
SAMPLE_QUERY = "lens"

# With the same port each time, a second demo refreshes the first one's pages.
_PREFERRED_PORT = 8642
_PAGES = Path(__file__).with_name("sample_pages")
_MEDIA_TYPES = {
    ".html": "text/html",
    ".md": "text/markdown",
    ".txt": "text/plain",
    ".css": "text/css",
}
_REDIRECTS = {"/": SAMPLE_PATH, f"{SAMPLE_PATH}foghorns.html": f"{SAMPLE_PATH}fog-signals.html"}
_FILES = {
    **{SAMPLE_PATH + page.name: page for page in _PAGES.iterdir()},
    SAMPLE_PATH: _PAGES / "index.html",
    f"{SAMPLE_PATH}lenses.html?print": _PAGES / "lenses.html",
    "/robots.txt": _PAGES / "robots.txt",
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if target := _REDIRECTS.get(self.path):
            self._answer(301, "Location", target)
        elif page := _FILES.get(self.path):
            media_type = f"{_MEDIA_TYPES[page.suffix]}; charset=utf-8"
            self._answer(200, "Content-Type", media_type, page.read_bytes())
        else:
            self.send_error(404)

    def _answer(self, status: int, header: str, value: str, body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header(header, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The terminal belongs to the demo."""


@contextmanager
def sample_site() -> Iterator[str]:
    """Yields the URL to start crawling at."""
    with _listen() as server:
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{SAMPLE_PATH}"
        finally:
            server.shutdown()


def _listen() -> ThreadingHTTPServer:
    with suppress(OSError):
        return ThreadingHTTPServer(("127.0.0.1", _PREFERRED_PORT), _Handler)
    return ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
