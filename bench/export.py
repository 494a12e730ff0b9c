"""Time, CPU and memory of exports and of the feed of chunks, on the documentation sites."""

import argparse
import time
from collections.abc import Iterator

from bench import measure, report
from bench.running import Running, add_deployment_option, running
from bench.sites import serve_folders
from bench.tools import TRAWLINE, Command, scratch
from bench.workloads import SKIPPED_SUFFIXES, documentation_folders

FORMATS = ["jsonl", "chunks", "markdown", "llms-txt"]


def configure(parser: argparse.ArgumentParser) -> None:
    add_deployment_option(parser)
    parser.add_argument("--format", nargs="*", default=FORMATS)
    parser.add_argument("--max-pages", type=int, default=10**6)


def main(options: argparse.Namespace) -> None:
    skipped = [f"*{suffix}" for suffix in SKIPPED_SUFFIXES]
    for deployment in options.deployment:
        with running(deployment) as up:
            with serve_folders(documentation_folders()) as sites:
                job = up.crawl(sites.seeds, "docs", exclude=skipped, max_pages=options.max_pages)
            rows = [[name, *_measured(up, command)] for name, command in _commands(up, options)]
        print(f"{deployment}, {job.counts.indexed:,} pages:\n")
        print(report.table(["", "Time", "CPU", "Peak memory"], rows), end="\n\n", flush=True)
    print(f"On {report.hardware()}.")


def _commands(up: Running, options: argparse.Namespace) -> Iterator[tuple[str, Command]]:
    with scratch() as folder:
        for format in options.format:
            export = [TRAWLINE, "export", "--format", format, "-o", str(folder / format)]
            yield f"`export --format {format}`", export
        for name, target in [
            ("HTTP: `markdown`", "Export?format=markdown"),
            ("HTTP: changes of chunks, from the start", "ListChanges?chunks=true"),
        ]:
            yield (
                name,
                ["curl", "-fsS", "-o", str(folder / "reply"), f"http://{up.http}/v1/{target}"],
            )


def _measured(up: Running, command: Command) -> list[str]:
    """Memory is what the command and the services take beyond what those held before."""
    idle = sum(process.memory_info().rss for process in up.processes())
    start = time.time()
    done = measure.run([command], up.settings, up.roots)
    memory = (done.peak_bytes - idle) / 1e6
    return [f"{done.end_time - start:.1f} s", f"{done.cpu_seconds:.1f} s", f"{memory:.0f} MB"]
