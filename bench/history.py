"""Submit, status, search and listings with 1,000 collections and 10,000 past jobs, and without."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from secrets import token_hex
from typing import Any, NamedTuple, cast

from bench import measure, report
from bench.features import seconds
from bench.history_fill import fill
from bench.running import Running, add_deployment_option, running
from bench.sites import serve_generated
from bench.tools import TRAWLINE, output
from trawline import Client
from trawline.settings import Settings
from trawline.storage.ports.state import State
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline_api.handlers import Handlers, Preview

# More than a search ranks, so that it has as many pages to rank before the history as after.
_PAGES = 200
_PAGES_OF_A_COPY = 5
_CALLS, _JOBS, _COMMANDS = 21, 7, 3
_IDLE_SECONDS = 10


class Figure(NamedTuple):
    value: float
    unit: str = "ms"
    state_reads: str = ""


def configure(parser: argparse.ArgumentParser) -> None:
    add_deployment_option(parser)
    parser.add_argument("--collections", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--semantic", action="store_true", help="new collections have vectors")


def main(options: argparse.Namespace) -> None:
    for deployment in options.deployment:
        with (
            serve_generated(hosts=1, pages_per_host=_PAGES, latency_ms=0, page_bytes=5000) as site,
            running(deployment, embedders=options.semantic) as up,
            closing(Stores(Settings.from_environment(up.settings))) as stores,
        ):
            job = up.crawl(site.seeds, "site")
            small = up.crawl(
                site.seeds, "small", max_pages=_PAGES_OF_A_COPY, semantic=options.semantic
            )
            up.client.schedule("small", every="7d")
            _warm_up(up, job)
            figures = partial(_figures, up, stores, job, options.semantic)
            empty = dict(figures())
            fill(stores, small.id, options.collections, options.jobs)
            up.crawl(site.seeds, "last", depth=1)  # Its last step makes the copies searchable.
            full = dict(figures())
        history = f"{options.collections:,} collections, {options.jobs:,} jobs"
        headings = [deployment.capitalize(), "Empty", history, "Times", "Read from State"]
        print(report.table(headings, [_row(name, empty[name], full[name]) for name in empty]))
        print(flush=True)
    print(f"On {report.hardware()}.")


def _warm_up(up: Running, job: Job) -> None:
    """Cold servers would flatter the figures that come second."""
    list(_submissions(up, job.seeds[0]))
    for call in _calls(up.client, job).values():
        seconds(partial(call, up.client), 2 * _CALLS)


def _row(name: str, empty: Figure, full: Figure) -> list[str]:
    values = [f"{figure.value:,.1f} {figure.unit}" for figure in (empty, full)]
    reads = " to ".join(dict.fromkeys((empty.state_reads, full.state_reads)))
    return [name, *values, f"{full.value / max(empty.value, 0.1):.1f}", reads]


def _figures(up: Running, stores: Stores, job: Job, semantic: bool) -> Iterator[tuple[str, Figure]]:
    yield "Idle, all processes", _idle(up)
    yield from _submissions(up, job.seeds[0], semantic)
    for name, call in _calls(up.client, job).items():
        taken = seconds(partial(call, up.client), _CALLS)
        yield name, Figure(1000 * taken, state_reads=_state_reads(stores, call))
    for command in (["status"], ["jobs", "--limit", "10"], ["search", "h0p1"]):
        run = partial(output, [TRAWLINE, *command], up.settings)
        yield f"`trawline {command[0]}`", Figure(1000 * seconds(run, _COMMANDS))


def _idle(up: Running) -> Figure:
    return Figure(100 * sum(measure.idle_shares(up.processes(), _IDLE_SECONDS)), "% of a core")


def _submissions(up: Running, seed: str, semantic: bool = False) -> Iterator[tuple[str, Figure]]:
    def one_page(collection: str) -> tuple[float, float]:
        time.sleep(0.2)
        started = time.perf_counter()
        job = up.submit([seed], collection, depth=1, semantic=semantic)
        accepted = time.perf_counter()
        up.client.wait(job.id)
        return accepted - started, time.perf_counter() - started

    names = [f"new-{token_hex(4)}" for _ in range(_JOBS)]
    accepted, searchable = zip(*map(one_page, names), strict=True)
    _, again = zip(*map(one_page, names), strict=True)
    yield "Submit, to accepted", Figure(1000 * statistics.median(accepted))
    yield "Submit one page, to searchable", Figure(1000 * statistics.median(searchable))
    yield "The same page again", Figure(1000 * statistics.median(again))


def _calls(client: Client, job: Job) -> dict[str, Callable[[Client], object]]:
    seed = job.seeds[0]
    query = " ".join(client.page(seed, "site").title.split()[:2])
    return {
        "Status": lambda c: c.status(job.id),
        "Status, by the start of the id": lambda c: c.status(job.id[:8]),
        "Search in one collection": lambda c: c.search(query, collection="site"),
        "Search in all": lambda c: c.search(query),
        "A page, from any collection": lambda c: c.page(f"{seed}p/{_PAGES - 1}.html"),
        "Explain": lambda c: c.explain(seed),
        "The newest 10 jobs": lambda c: c.jobs(limit=10),
        "A collection's jobs": lambda c: c.jobs("site"),
        "All collections": lambda c: c.collections(),
    }


class _CountingState:
    def __init__(self, state: State) -> None:
        self._state = state
        self.calls = self.bytes = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._state, name)

    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]:
        found = self._state.get(table, keys)
        self._count([*keys, *filter(None, found)])
        return found

    def scan(self, table: str) -> dict[str, bytes]:
        found = self._state.scan(table)
        self._count([*found, *found.values()])
        return found

    def _count(self, parts: list[str | bytes]) -> None:
        self.calls += bool(parts)
        self.bytes += sum(map(len, parts))


def _state_reads(stores: Stores, call: Callable[[Client], object]) -> str:
    """Of a repeated call, made in this process. Unlike times, these hold on a busy machine."""
    counted, state = Stores(stores.settings), _CountingState(stores.state)
    counted.state, counted.index, counted.log = cast(State, state), stores.index, stores.log
    client = Client(Handlers(counted, cast(Preview, None)))
    call(client)
    state.calls = state.bytes = 0
    call(client)
    return f"{state.bytes / 1000:,.1f} kB in {state.calls}"
