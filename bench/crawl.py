"""Time Trawline and its peers from seeds to searchable."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from statistics import median
from urllib.parse import unquote, urlsplit

import psutil

from bench import measure, report
from bench.contestants import CONTESTANTS
from bench.tools import BenchError, scratch
from bench.workloads import WORKLOADS, Workload
from deploy.stack import Stack
from tests.servers import STACK_FOLDER, shared_stack

BASELINE = "scrapy"
# The first of these that takes part warms up the JVMs: the cluster uses both, Colly is quick.
WARMERS = ("cluster", "colly", "scrapy-2", "scrapy")
HEADINGS = (
    "Workload",
    "Contestant",
    "Pages",
    "Seconds",
    "Pages a second",
    "Times Scrapy",
    "CPU ms a page",
    "Of that, servers",
    "Web server, apart",
    "Peak MB",
)


@dataclass(frozen=True)
class Run:
    workload: str
    contestant: str
    pages: int
    requests: int
    seconds: float
    own_cpu_seconds: float
    server_cpu_seconds: dict[str, float]
    web_cpu_seconds: float
    peak_bytes: int


def configure(parser: argparse.ArgumentParser) -> None:
    for option, choices in (("--workload", WORKLOADS), ("--contestant", CONTESTANTS)):
        parser.add_argument(
            option, nargs="+", action="extend", choices=choices, help="default: all"
        )
    parser.add_argument("--runs", type=int, default=3, help="runs to take medians of (default: 3)")
    parser.add_argument("--no-warm-up", action="store_true", help="for servers that are warm")


def main(options: argparse.Namespace) -> None:
    if options.runs < 1:
        raise BenchError("--runs must be 1 or more.")
    runs: list[Run] = []
    try:
        with shared_stack(STACK_FOLDER):
            for run in _contest(options, Stack(STACK_FOLDER)):
                _say(f"{run.workload}, {run.contestant}: {run.pages} pages in {run.seconds:.1f} s")
                runs.append(run)
    finally:
        if runs:
            print(report.table(HEADINGS, _rows(runs)))
            print(f"\nMedians of {options.runs}, on {report.hardware()}.")
            _say(f"Saved in {report.save('crawl', [asdict(run) for run in runs])}")


def _contest(options: argparse.Namespace, stack: Stack) -> Iterator[Run]:
    names = options.contestant or list(CONTESTANTS)
    warmer = None if options.no_warm_up else next((n for n in WARMERS if n in names), None)
    for label in options.workload or WORKLOADS:
        with WORKLOADS[label]() as workload:
            if warmer:
                _say(f"Warming up the servers with {warmer}")
                _run(warmer, label, workload, stack)
                warmer = None
            expected = None
            for name in names * options.runs:
                run, pages = _run(name, label, workload, stack)
                expected = expected or pages
                if pages != expected:
                    raise BenchError(_differences(label, names[0], expected, name, pages))
                yield run


def _run(name: str, label: str, workload: Workload, stack: Stack) -> tuple[Run, Counter[str]]:
    contestant, sites = CONTESTANTS[name], workload.sites
    watched = {server: psutil.Process(stack.pid(server)) for server in contestant.servers}
    watched["web"] = sites.process
    with scratch() as folder, contestant.prepare(workload, stack.settings(), folder) as entry:
        sites.clear_log()
        before = {key: measure.cpu_seconds([process]) for key, process in watched.items()}
        finished = measure.run(entry.commands, entry.settings, entry.services)
        used = {key: measure.cpu_seconds([each]) - before[key] for key, each in watched.items()}
        pages = _html_pages(entry.indexed(finished.outputs))
    if not pages:
        raise BenchError(f"{name} indexed no page of {label}.")
    run = Run(
        workload=label,
        contestant=name,
        pages=pages.total(),
        requests=len(sites.requests()),
        seconds=finished.end_time - sites.first_request_time(),
        own_cpu_seconds=finished.cpu_seconds,
        server_cpu_seconds={server: used[server] for server in contestant.servers},
        web_cpu_seconds=used["web"],
        peak_bytes=finished.peak_bytes,
    )
    return run, pages


def _html_pages(urls: list[str]) -> Counter[str]:
    """Count the HTML pages. Crawlers may differ in what they percent-encode, and nothing else."""
    endings = ("/", ".html", ".htm", ".xhtml")
    return Counter(unquote(url) for url in urls if urlsplit(url).path.endswith(endings))


def _differences(
    label: str, first: str, expected: Counter[str], name: str, pages: Counter[str]
) -> str:
    lines = [f"On {label}, {name} did not index the same pages as the first run of {first}."]
    for kind, urls in (("missing", expected - pages), ("extra or repeated", pages - expected)):
        lines += [f"{urls.total()} {kind}", *(f"  {url}" for url in sorted(urls)[:20])]
    return "\n".join(lines)


def _rows(runs: list[Run]) -> Iterator[list[str]]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.workload, run.contestant), []).append(run)
    times = {key: median(run.seconds for run in group) for key, group in groups.items()}
    for (label, name), group in groups.items():
        pages, seconds, baseline = group[0].pages, times[label, name], times.get((label, BASELINE))
        servers = [sum(run.server_cpu_seconds.values()) for run in group]
        totals = [run.own_cpu_seconds + spent for run, spent in zip(group, servers, strict=True)]
        web = [run.web_cpu_seconds for run in group]
        yield [
            label,
            name,
            f"{pages:,}",
            f"{seconds:.1f}",
            f"{pages / seconds:,.0f}",
            f"{baseline / seconds:.2f}" if baseline else "",
            *(f"{median(cpu) / pages * 1000:.2f}" for cpu in (totals, servers, web)),
            f"{median(run.peak_bytes for run in group) / 1e6:,.0f}",
        ]


def _say(message: str) -> None:
    print(message, file=sys.stderr)
