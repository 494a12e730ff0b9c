"""Time a job alone, and beside a job whose host is slow and has 10,000 URLs waiting."""

import argparse
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median

from bench import report
from bench.cluster import cluster
from bench.tools import BenchError
from deploy.stack import Stack
from deploy.stack.process import wait_until
from tests.servers import STACK_FOLDER, shared_stack
from trawline import Client
from trawline.v1.crawl_pb2 import Job

SLOW_SECONDS = 5
WAITING = 10_000
PAGES = 300
# As across a network. With none, the job would measure this file's web server.
LATENCY = 0.02


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=3, help="runs to take medians of (default: 3)")
    parser.add_argument("--fetchers", type=int, default=1, help="default: 1, which both jobs share")


def main(options: argparse.Namespace) -> None:
    if min(options.runs, options.fetchers) < 1:
        raise BenchError("--runs and --fetchers must be 1 or more.")
    with ExitStack() as running:
        running.enter_context(shared_stack(STACK_FOLDER))
        quick = running.enter_context(_site(PAGES, LATENCY))
        slow = running.enter_context(_site(WAITING, SLOW_SECONDS))
        loopback = {"TRAWLINE_ALLOW_NETWORKS": "127.0.0.1/32"}
        services = running.enter_context(
            cluster(Stack(STACK_FOLDER).settings(), fetcher=options.fetchers, extra=loopback)
        )
        client = running.enter_context(Client(services.settings["TRAWLINE_SERVER"]))
        _time(client, quick, "warm-up")
        alone = [_time(client, quick, f"alone-{run}") for run in range(options.runs)]
        backlog = _submit(client, slow, "slow")
        if not wait_until(lambda: client.status(backlog.id).counts.pending >= WAITING, 60):
            raise BenchError(f"The slow host never had {WAITING:,} URLs waiting.")
        beside = [_time(client, quick, f"beside-{run}") for run in range(options.runs)]
        if client.status(backlog.id).counts.pending < WAITING:
            raise BenchError("The slow host's backlog did not last.")
    _print(alone, beside)


def _print(alone: list[float], beside: list[float]) -> None:
    rows = [
        [name, f"{median(times):.2f}", f"{min(times):.2f} to {max(times):.2f}"]
        for name, times in (("Alone", alone), ("Beside the slow host", beside))
    ]
    print(report.table((f"A job of {PAGES} pages", "Median seconds", "Range"), rows))
    print(
        f"\nThe slow host adds {median(beside) / median(alone) - 1:+.1%}, on {report.hardware()}."
    )
    print(f"Saved in {report.save('politeness', {'alone': alone, 'beside': beside})}")


def _submit(client: Client, url: str, collection: str) -> Job:
    return client.submit(url, collection=collection, depth=2, rate="max").job


def _time(client: Client, url: str, collection: str) -> float:
    job = client.wait(_submit(client, url, collection).id)
    if job.counts.indexed < PAGES:
        raise BenchError(f"Job {collection} indexed only {job.counts.indexed} pages.")
    return job.end_time - job.submit_time


@contextmanager
def _site(pages: int, delay: float) -> Iterator[str]:
    """Serve a home page with a few more than so many links, each answered after `delay`."""
    home = "".join(f'<a href="/page/{number}">page</a>' for number in range(pages * 101 // 100))

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(delay if self.path.startswith("/page/") else 0)
            body = (home if self.path == "/" else f"<p>This is {self.path}").encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        """The fetcher hangs up on the slow host when the benchmark ends."""
