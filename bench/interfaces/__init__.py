"""Chunks, feeds, checks, vectors, Office, MCP and migration by each interface, at two sizes."""

import argparse
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from secrets import token_hex
from typing import Any

from bench import report
from bench.features import seconds
from bench.interfaces import inputs
from bench.interfaces.migration import migration_times
from bench.interfaces.ways import Commands, Http, Mcp, Python
from bench.running import Running, add_deployment_option, running
from bench.sites import serve_folders
from bench.tools import scratch
from tests.agents.talking import over_http, over_streams

# What was done, by which interface, and its seconds.
Times = Iterator[tuple[str, str, float]]

_INTERFACES = ["Command", "Python", "HTTP", "MCP", "MCP over HTTP"]
_LARGER = 10
_PAGES, _SECTIONS = 200, 8
_QUERY = "bala kemo"


class Trial:
    """The inputs of one size, and the interfaces of one deployment."""

    def __init__(
        self, up: Running, agents: list[Mcp], site: tuple[Path, str], scale: int, times: int
    ) -> None:
        self.up, self.agents, self.size, self._scale = up, agents, scale * times, scale
        self.ways: list[Commands | Python | Http] = [Commands(up), Python(up), Http(up)]
        self._folder, self._root = site

    def sizes(self, count: int = _PAGES, unit: str = "pages") -> str:
        """Those of both trials, for a row's name."""
        return f"{count * self._scale:,} / {count * self._scale * _LARGER:,} {unit}"

    def serve(self, write: Callable[[Path], object], suffix: str = "") -> str:
        write(self._folder / (name := token_hex(4) + suffix))
        return self._root + name

    def manual(self, pages: int, sections: int) -> str:
        write = partial(inputs.write_manual, pages=pages, sections=sections)
        return f"{self.serve(write)}/0.html"

    def crawled(self, url: str) -> str:
        """The new collection's name."""
        Python(self.up).crawl(url, name := token_hex(4))
        return name

    @cached_property
    def seed(self) -> str:
        return self.manual(_PAGES * self.size, _SECTIONS)

    @cached_property
    def collection(self) -> str:
        return self.crawled(self.seed)


def _by_each(
    task: str, ways: Iterable[Any], action: Callable[[Any], object], runs: int = 1
) -> Times:
    return ((task, way.name, seconds(partial(action, way), runs)) for way in ways)


def _chunks(trial: Trial) -> Times:
    name = trial.collection
    yield from _by_each(
        f"Export of chunks: {trial.sizes()}", trial.ways, lambda w: w.export_chunks(name)
    )


def _changes(trial: Trial) -> Times:
    name = trial.collection
    for chunks, feed in ((False, "Feed of pages"), (True, "Feed of chunks")):
        last: deque[Any] = deque(maxlen=1)
        read = trial.up.client.changes(name, chunks=chunks)
        if chunks:  # The first reader also notes what it gives out.
            yield f"{feed}, its first reader", "Python", seconds(partial(last.extend, read))
        last.extend(read)
        for task, after in (
            (f"{feed}: {trial.sizes()}", ""),
            (f"{feed}, nothing new", last[0].cursor),
        ):
            for way in trial.ways:
                yield task, way.name, seconds(partial(way.changes, name, chunks, after))


def _check(trial: Trial) -> Times:
    seed = trial.seed
    yield f"Crawl, for comparison: {trial.sizes()}", "Python", seconds(partial(trial.crawled, seed))
    yield from _by_each(f"Check: {trial.sizes()}", trial.ways, lambda way: way.check(seed))


def _embedding(trial: Trial) -> Times:
    Python(trial.up).crawl(trial.manual(1, 1), token_hex(4), semantic=True)  # Loads the model.
    seed, name = trial.manual(4 * trial.size, 3), token_hex(4)
    task = f"Crawl with vectors: {trial.sizes(12, 'passages')}"
    yield from _by_each(task, trial.ways, lambda w: w.crawl(seed, name + w.name.lower(), True))
    ways = [*trial.ways, *trial.agents]
    yield from _by_each("Search by meaning", ways, lambda w: w.search(_QUERY, f"{name}http"), 3)


def _office(trial: Trial) -> Times:
    for suffix, write, count, unit in (
        ("docx", inputs.write_docx, 500, "paragraphs"),
        ("xlsx", inputs.write_xlsx, 25_000, "cells"),
        ("odp", inputs.write_odp, 50, "slides"),
    ):
        url = trial.serve(partial(write, count=count * trial.size), f".{suffix}")
        for way in trial.ways:
            taken = seconds(partial(way.crawl, url, name := token_hex(4)))
            yield f"Crawl of {suffix}: {trial.sizes(count, unit)}", way.name, taken
            yield f"Markdown of {suffix}", way.name, seconds(partial(way.read, url, name))
        for agent in trial.agents[:1]:
            for task in (f"Markdown of {suffix}", f"Markdown of {suffix}, again"):
                yield task, agent.name, seconds(partial(agent.read, url, name))


def _mcp(trial: Trial) -> Times:
    name, ways = trial.collection, [*trial.ways, *trial.agents]
    yield from _by_each(f"Search: {trial.sizes()}", ways, lambda way: way.search(_QUERY, name), 3)
    url = trial.manual(1, 200 * trial.size)
    for agent in trial.agents:
        read = partial(agent.read, url, trial.crawled(url))
        yield f"`read_page`: {trial.sizes(200, 'sections')}", agent.name, seconds(read)
        yield "`read_page` again, a section", agent.name, seconds(partial(read, section="#s150"))
        yield "`read_page` again, the outline", agent.name, seconds(partial(read, outline=True))
        yield "`read_page` again, to find", agent.name, seconds(partial(read, find="bala"))


def _migration(trial: Trial) -> Times:
    for interface, taken in migration_times(trial.up.client.system().deployment, trial.seed):
        yield f"Migration: {trial.sizes()}", interface, taken


FEATURES = {
    step.__name__.removeprefix("_"): step
    for step in (_chunks, _changes, _check, _embedding, _office, _mcp, _migration)
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_deployment_option(parser)
    parser.add_argument("--feature", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--scale", type=int, default=1, help="multiplies both sizes")


def main(options: argparse.Namespace) -> None:
    for deployment in options.deployment:
        cells: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        with _trials(deployment, options) as trials:
            for feature in options.feature:
                print(f"{deployment}: {feature}", file=sys.stderr, flush=True)
                for task, interface, taken in (t for own in trials for t in FEATURES[feature](own)):
                    cells[task][interface].append(f"{taken:.2f}" if taken < 10 else f"{taken:.0f}")
        rows = [
            [task, *(" / ".join(own[name]) for name in _INTERFACES)] for task, own in cells.items()
        ]
        headings = [f"{deployment.capitalize()}, seconds for small / large", *_INTERFACES]
        print(report.table(headings, rows), end="\n\n", flush=True)
    print(f"On {report.hardware()}.")


@contextmanager
def _trials(deployment: str, options: argparse.Namespace) -> Iterator[list[Trial]]:
    with ExitStack() as stack:
        folder = stack.enter_context(scratch())
        [root] = stack.enter_context(serve_folders([folder])).seeds
        up = stack.enter_context(running(deployment, embedders="embedding" in options.feature))
        agents = [
            Mcp("MCP", stack.enter_context(over_streams(up.settings))),
            Mcp("MCP over HTTP", stack.enter_context(over_http(up.http))),
        ]
        yield [Trial(up, agents, (folder, root), options.scale, times) for times in (1, _LARGER)]
