"""Times every feature but the crawl itself, on the four documentation sites."""

import argparse
import statistics
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from bench import measure, report
from bench.running import Running, add_deployment_option, running
from bench.sites import serve_folders, serve_generated
from bench.tools import TRAWLINE, output, scratch
from bench.workloads import documentation_folders
from trawline import Client

Figures = Iterator[tuple[str, str]]
_IDLE_SECONDS = 8


def configure(parser: argparse.ArgumentParser) -> None:
    add_deployment_option(parser)


def main(options: argparse.Namespace) -> None:
    columns = {}
    for deployment in options.deployment:
        with running(deployment) as up:
            columns[deployment] = figures = {}
            for step in (_latencies, _on_documentation, _idle):
                for name, figure in step(up):
                    figures[name] = figure
                    print(f"{deployment}: {name}: {figure}", flush=True)
    names = next(iter(columns.values()))
    rows = [[name, *(figures[name] for figures in columns.values())] for name in names]
    print(report.table(["Measure", *columns], rows), f"\nOn {report.hardware()}.", sep="\n")


def seconds(action: Callable[[], object], runs: int = 1) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(runs))


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


def shown(time_taken: float) -> str:
    return f"{time_taken * 1000:.0f} ms" if time_taken < 1 else f"{time_taken:.1f} s"


def _latencies(up: Running) -> Figures:
    with serve_generated(
        hosts=1, pages_per_host=100, latency_ms=0, page_bytes=5000, fanout=1, back_links=0
    ) as chain:
        names = (f"small-{number}" for number in range(100))

        def crawl(depth: int | str) -> None:
            up.crawl(chain.seeds, next(names), depth=depth)

        crawl("all")  # Warms the servers up.
        idle = [time.sleep(1) or seconds(lambda: crawl(1)) for _ in range(5)]
        yield "One page, submit to searchable", shown(statistics.median(idle))
        yield "A chain of 100 pages", shown(seconds(lambda: crawl("all"), 3))
        yield "The same, level by level (`--depth 100`)", shown(seconds(lambda: crawl(100), 3))


def _on_documentation(up: Running) -> Figures:
    client = up.client
    with serve_folders(documentation_folders()) as sites:
        first = up.crawl(sites.seeds, "docs")
        pages, crawl_time = first.counts.indexed, first.end_time - first.start_time
        yield f"Crawl, {pages:,} pages", shown(crawl_time)
        yield "Refresh, nothing changed", shown(seconds(lambda: up.crawl(sites.seeds, "docs")))
        replay_time = seconds(lambda: client.replay("docs"))
        yield (
            "Replay",
            f"{shown(replay_time)} ({crawl_time / replay_time:.1f} times the crawl's rate)",
        )
        yield "CheckStatus p99, 50 clients, during a crawl", _status_under_load(up, sites.seeds)
        url = sites.seeds[0] + "library/os.html"

    def command(*arguments: str, runs: int = 3) -> str:
        return shown(seconds(lambda: output([TRAWLINE, *arguments], up.settings), runs))

    yield "`trawline --help`", command("--help")
    yield "`trawline search`", command("search", "asyncio gather")
    yield "`trawline status`", command("status", first.id)
    yield "`trawline explain`", command("explain", url)
    yield "`trawline urls`, the whole ledger", command("urls", first.id, "--json", runs=1)
    yield "`trawline words`, the whole job", command("words", first.id, "--limit", "50", runs=1)
    calls = {
        "search": lambda: client.search("asyncio gather", facets=True),
        "explain": lambda: client.explain(url),
        "words of a page": lambda: client.words(url=url),
        "failed URLs": lambda: list(client.urls(first.id, "failed")),
    }
    for name, call in calls.items():
        yield f"Python client: {name}", shown(seconds(call, 5))
    address = f"http://{up.http}/v1/Search?query=asyncio+gather"
    yield "HTTP: search", shown(seconds(lambda: urllib.request.urlopen(address).read(), 5))
    with scratch() as folder:
        for kind in ("csv", "warc", "jsonl"):
            arguments = ("--collection", "docs", "--format", kind, "-o", str(folder / kind))
            yield f"`trawline export`, {kind}", command("export", *arguments, runs=1)


def _status_under_load(up: Running, seeds: list[str]) -> str:
    """Each client asks ten times a second. An error ends the benchmark."""
    job = up.submit(seeds, "busy")
    deadline = time.monotonic() + 6

    def ask(_: int) -> list[float]:
        with Client(up.address) as client:
            client.status(job.id)
            times = []
            while time.monotonic() < deadline:
                time.sleep(0.1)
                times.append(seconds(lambda: client.status(job.id)))
            return times

    with ThreadPoolExecutor(50) as pool:
        times = [taken for own in pool.map(ask, range(50)) for taken in own]
    up.client.delete_collection("busy")
    return shown(percentile(times, 0.99))


def _idle(up: Running) -> Figures:
    busiest = max(measure.idle_shares(up.processes(), _IDLE_SECONDS))
    yield "Idle, the busiest process", f"{busiest:.1%} of a core"
