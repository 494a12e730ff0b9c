"""Checks crawls of real documentation sites against wget, also with services being killed."""

import argparse
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from bench.running import add_deployment_option
from bench.sites import Sites, serve_folders
from bench.tools import BenchError, scratch
from bench.workloads import documentation_folders
from deploy.stack import program
from tests.deployment import SERVICES, Crawl, Deployment, wait_until
from tests.servers import servers


def configure(parser: argparse.ArgumentParser) -> None:
    add_deployment_option(parser)


def main(options: argparse.Namespace) -> None:
    with serve_folders(documentation_folders()[:2]) as sites:
        expected = {depth: _wget(sites, depth) for depth in (1, 2, 3, "all")}
        for name in options.deployment:
            with _running(name) as deployment:
                for depth, files in expected.items():
                    _check(deployment, sites, files, depth, f"{name}, depth {depth}")
                for service in SERVICES if name == "cluster" else ():
                    _check(deployment, sites, expected["all"], "all", f"{service} killed", service)


@contextmanager
def _running(name: str) -> Iterator[Deployment]:
    with (
        servers() as settings,
        scratch() as folder,
        Deployment(folder, settings if name == "cluster" else None, copies=2) as deployment,
    ):
        yield deployment


def _wget(sites: Sites, depth: int | str) -> set[str]:
    levels = ["-r", "-l", "inf" if depth == "all" else str(int(depth) - 1)] if depth != 1 else []
    with scratch() as folder:
        command = [program("wget"), "-q", "-x", "--no-proxy", "--follow-tags=a", *levels]
        subprocess.run([*command, *sites.seeds], cwd=folder, check=False)
        return {f"http://{path.relative_to(folder)}" for path in folder.rglob("*.html")}


def _check(
    deployment: Deployment,
    sites: Sites,
    files: set[str],
    depth: int | str,
    label: str,
    kill: str = "",
) -> None:
    sites.clear_log()
    job = deployment.submit(*sites.seeds, depth=depth, rate=200 if kill else "max", connections=8)
    if kill:
        wait_until(lambda: deployment.client.status(job.id).counts.indexed > 300)
        deployment.stop(kill)
        deployment.start(kill)
    crawl = deployment.finish(job)
    kept = [url for url, outcome in crawl.outcomes().items() if outcome == "indexed"]
    found = {url + "index.html" if url.endswith("/") else url for url in kept}
    repeats = sum(count - 1 for count in sites.requests_per_url().values())
    print(f"{label}: {len(found):,} files, wget {len(files):,}, {repeats} repeated requests")
    if found != files:
        raise BenchError(f"{label}: differs from wget in {sorted(found ^ files)[:10]}")
    if repeats and not kill:
        raise BenchError(f"{label}: a URL was requested twice")
    _check_last_page(deployment, crawl, kept)


def _check_last_page(deployment: Deployment, crawl: Crawl, kept: list[str]) -> None:
    last = max(kept, key=lambda url: crawl.rows[url].close_time)
    title = deployment.client.page(last, crawl.collection).title
    shown = deployment.client.explain(last, crawl.id).duplicate_of or last
    if shown not in deployment.found(title, crawl, phrase=True):
        raise BenchError(f"the last page indexed, {last}, is not searchable")
