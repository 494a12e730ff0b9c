"""Trawline beside Crawl4AI and Crawlee on sites that use scripts, with the same Chromium.

Each is measured from its first request until every page's Markdown is searchable, with 4 pages in
work at once. The peers are told what to wait for, and write to an SQLite full-text table.
"""

import argparse
import json
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import report
from bench.measure import Meter
from bench.running import DEPLOYMENTS, Running, running
from bench.script_sites import KINDS, SETTINGS, seeds_of, serve, urls_of
from bench.sites import Sites
from bench.tools import SOURCES, BenchError, Server, own_python, scratch
from trawline.runtime.chromium import find_chromium
from trawline.settings import Settings
from trawline.v1.api_pb2 import PageParts

HERE = SOURCES / "render_peers"
PEERS = ["crawl4ai", "crawlee"]
_PATIENCE_SECONDS = 900


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    markdown: list[str]


def peers_python() -> Path:
    return own_python("render-peers", HERE / "requirements.txt")


def peer_settings(folder: Path) -> dict[str, str]:
    """A peer may neither write to the user's home, nor look anything up on the web."""
    return {"HOME": str(folder), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def _markdown(trawline: Running, seeds: list[str], collection: str) -> list[str]:
    trawline.crawl(seeds, collection, connections=4)
    pages = trawline.client.pages(collection, parts=PageParts(markdown=True))
    return [page.markdown for page in pages]


def _run_trawline(deployment: str, sites: Sites, urls: list[str]) -> Run:
    """Its browser starts within the time, and the peers' before it."""
    with running(deployment, SETTINGS) as trawline:
        with serve("static", 1) as other:  # The peers' imports are not timed either.
            _markdown(trawline, other.seeds, "warm-up")
        with Meter(trawline.roots) as meter:
            started = time.monotonic()
            markdown = _markdown(trawline, seeds_of(urls), "site")
            seconds = time.monotonic() - started
    return Run(seconds, meter.cpu_seconds, markdown)


def _run_peer(name: str, sites: Sites, urls: list[str]) -> Run:
    """Crawl4AI is given every URL, since it drops the routes of the links that it follows."""
    python = peers_python()
    chromium = find_chromium(Settings(render_unsandboxed=True))
    with scratch() as folder:
        seeds, result = folder / "seeds.txt", folder / "result.json"
        seeds.write_text("\n".join(urls if name == "crawl4ai" else seeds_of(urls)))
        command = [python, HERE / f"{name}_peer.py", chromium, seeds, result]
        with Server(command, folder / "log", peer_settings(folder)) as peer:
            _wait(peer, sites.requests)
            with Meter([peer.process]) as meter:
                started = time.monotonic()
                _wait(peer, result.exists)
                seconds = time.monotonic() - started
        return Run(seconds, meter.cpu_seconds, json.loads(result.read_text()))


def _wait(peer: Server, is_ready: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_ready():
        peer.check()
        if time.monotonic() > deadline:
            raise BenchError(f"A peer took over {_PATIENCE_SECONDS} s.")
        time.sleep(0.01)


def _measure(name: str, kind: str, pages: int, runs: int) -> list[str]:
    """Pages a second and CPU a page as medians, and the fewest pages that came out right."""
    contest = partial(_run_peer if name in PEERS else _run_trawline, name)
    results, right = [], []
    with serve(kind, pages) as sites:
        urls = urls_of(kind, sites.seeds[0], pages)
        for _ in range(runs):
            sites.clear_log()
            results.append(contest(sites, list(urls.values())))
            markers = [re.findall(r"marker\w+", text) for text in results[-1].markdown]
            right.append(len(urls.keys() & {found[0] for found in markers if len(found) == 1}))
    return [
        f"{len(urls) / median(run.seconds for run in results):.1f}",
        f"{1000 * median(run.cpu_seconds for run in results) / len(urls):.1f}",
        f"{min(right)} of {len(urls)}",
    ]


def configure(parser: argparse.ArgumentParser) -> None:
    everyone = [*DEPLOYMENTS, *PEERS]
    parser.add_argument("--sites", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--contestant", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)


def main(arguments: argparse.Namespace) -> None:
    rows = [
        [kind, name, *_measure(name, kind, arguments.pages, arguments.runs)]
        for kind in arguments.sites
        for name in arguments.contestant
    ]
    print(f"On {report.hardware()}.\n")
    headings = ("Site", "Contestant", "Pages a second", "CPU ms a page", "Pages right")
    print(report.table(headings, rows))
