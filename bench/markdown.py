"""Time Trawline and Crawl4AI from seeds to a file with the Markdown of every page.

Trawline finds the pages, indexes them and exports them. Crawl4AI is given their URLs, shared evenly
between one process for each core. Each is timed from its first request.
"""

import argparse
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from typing import NamedTuple

import orjson

from bench import measure, report
from bench.contestants import CONTESTANTS
from bench.render_peers import HERE, peer_settings, peers_python
from bench.running import DEPLOYMENTS, add_deployment_option
from bench.sites import Sites, serve_folders
from bench.tools import TRAWLINE, BenchError, Command, scratch
from bench.workloads import Workload, documentation_folders
from tests.servers import servers

HEADINGS = ("Contestant", "Pages", "Seconds", "Of that, export", "CPU ms a page", "Times Crawl4AI")
# Without it, Crawl4AI spends a fifth of its time on guessing encodings.
_CHARSET = "charset utf-8;"


class Run(NamedTuple):
    # By URL, the length of the page's Markdown.
    pages: dict[str, int]
    seconds: float
    cpu_seconds: float
    export_seconds: float = 0


def configure(parser: argparse.ArgumentParser) -> None:
    add_deployment_option(parser)
    parser.add_argument("--runs", type=int, default=1, help="runs to take medians of (default: 1)")
    parser.add_argument(
        "--sample",
        type=int,
        default=1,
        metavar="N",
        help="give Crawl4AI one page in N, evenly by size, and scale its time; 0 leaves it out",
    )


def main(options: argparse.Namespace) -> None:
    if options.runs < 1 or options.sample < 0:
        raise BenchError("--runs must be 1 or more, and --sample 0 or more.")
    runs: dict[str, list[Run]] = {}
    with serve_folders(documentation_folders(), extra=_CHARSET) as sites:
        for name in options.deployment * options.runs:
            runs.setdefault(name, []).append(run := _run_trawline(name, sites))
            first = runs[options.deployment[0]][0]
            _check_same(name, first.pages, run.pages)
        if options.sample:
            sample = _even_sample(first.pages, options.sample)
            runs["crawl4ai"] = [_run_crawl4ai(sites, sample) for _ in range(options.runs)]
            for run in runs["crawl4ai"]:
                _check_same("crawl4ai", sample, run.pages)
    print(report.table(HEADINGS, _rows(runs, len(first.pages))))
    print(f"\nMedians of {options.runs}, on {report.hardware()}.")
    print("CPU leaves out Kafka, Redis and OpenSearch. A sample's time is scaled to all pages.")


def _run_trawline(deployment: str, sites: Sites) -> Run:
    prepare, workload = CONTESTANTS[deployment].prepare, Workload(sites, [], 0)
    stack = servers() if deployment == "cluster" else nullcontext({})
    with stack as settings, scratch() as folder, prepare(workload, settings, folder) as entry:
        sites.clear_log()
        crawl = measure.run(entry.commands, entry.settings, entry.services)
        output, started = folder / "pages.jsonl", time.time()
        command: Command = [TRAWLINE, "export", "--duplicates", "-o", output]
        export = measure.run([command], entry.settings, entry.services)
        export_seconds = export.end_time - started
        seconds = crawl.end_time - sites.first_request_time() + export_seconds
        cpu_seconds = crawl.cpu_seconds + export.cpu_seconds
        return Run(_pages_in([output]), seconds, cpu_seconds, export_seconds)


def _run_crawl4ai(sites: Sites, pages: dict[str, int]) -> Run:
    """Its start is left out of its CPU too, since scaling a sample would multiply it."""
    python, processes = peers_python(), len(os.sched_getaffinity(0))
    with scratch() as folder:
        outputs = [folder / f"{number}.jsonl" for number in range(processes)]
        commands: list[Command] = []
        for number, output in enumerate(outputs):
            urls = output.with_suffix(".txt")
            urls.write_text("\n".join(_share(list(pages), number, processes)))
            commands.append([python, "-P", HERE / "crawl4ai_http_peer.py", urls, output])
        sites.clear_log()
        done = measure.run(commands, peer_settings(folder))
        seconds = done.end_time - sites.first_request_time()
        return Run(_pages_in(outputs), seconds, sum(map(float, done.outputs)))


def _even_sample(pages: dict[str, int], step: int) -> dict[str, int]:
    """Largest first. Of each `step` pages of about one size, it has the nearest to their mean."""
    by_size, sample = sorted(pages, key=lambda url: (-pages[url], url)), {}
    for start in range(0, len(by_size), step):
        group = by_size[start : start + step]
        usual = sum(pages[url] for url in group) / len(group)
        _, url = min((abs(pages[url] - usual), url) for url in group)
        sample[url] = pages[url]
    return sample


def _share(urls: list[str], number: int, shares: int) -> list[str]:
    """Dealt to and fro, so that no share always gets the larger page."""
    turns = (number, 2 * shares - 1 - number)
    return [url for place, url in enumerate(urls) if place % (2 * shares) in turns]


def _pages_in(files: Iterable[Path]) -> dict[str, int]:
    pages = {}
    for file in files:
        with file.open("rb") as lines:
            pages |= {row["url"]: len(row["markdown"].strip()) for row in map(orjson.loads, lines)}
    return pages


def _check_same(name: str, expected: dict[str, int], pages: dict[str, int]) -> None:
    """Only the deployments must agree on a page's length, since Crawl4AI writes in its own way."""
    if name in DEPLOYMENTS:
        wrong = {url for url, _ in expected.items() ^ pages.items()}
    else:
        wrong = {url for url in expected if url not in pages or (expected[url] and not pages[url])}
    if wrong:
        heading = f"{name} differs from the first run on {len(wrong):,} pages:"
        raise BenchError("\n  ".join([heading, *sorted(wrong)[:20]]))


def _rows(runs: dict[str, list[Run]], total: int) -> Iterator[list[str]]:
    times = {
        name: median(run.seconds * total / len(run.pages) for run in group)
        for name, group in runs.items()
    }
    for name, group in runs.items():
        pages, export = len(group[0].pages), median(run.export_seconds for run in group)
        yield [
            name,
            f"{pages:,}" if pages == total else f"{pages:,} of {total:,}",
            f"{times[name]:.1f}",
            f"{export:.1f}" if export else "",
            f"{median(run.cpu_seconds for run in group) / pages * 1000:.2f}",
            f"{times['crawl4ai'] / times[name]:.1f}" if "crawl4ai" in times else "",
        ]
