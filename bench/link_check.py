"""What `trawline check`, lychee and LinkChecker find in two manuals, and how long they take."""

import argparse
import csv
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urljoin

from bench import report
from bench.planted_faults import copy_site, plant
from bench.sites import serve_folders
from bench.tools import (
    SOURCES,
    TRAWLINE,
    BenchError,
    Command,
    environment,
    failure,
    own_python,
    scratch,
)
from bench.workloads import DOCUMENTATION

SITES = ["python3.11-doc", "postgresql-doc-15"]
PEERS = ["lychee", "LinkChecker"]
_CONNECTIONS = "16"
_FAST = ["--rate", "max", "--connections", _CONNECTIONS, "--json"]
# LinkChecker goes at full speed only if it is told to, and the site sends this header.
_LINKCHECKER_CONFIG = "[checking]\nmaxrequestspersecond=100000\n"
_HEADERS = "add_header LinkChecker allowed always;"
_URLS_SHOWN = 20


class Site(NamedTuple):
    root: str
    # lychee does not crawl, so it is given these.
    pages: list[str]
    # Empty if external links are switched off.
    outside: str


class Run(NamedTuple):
    seconds: float
    broken: set[str]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--site", nargs="+", choices=SITES, default=SITES)
    parser.add_argument("--peer", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--runs", type=int, default=3, help="of the crawl and the check")
    parser.add_argument("--external", action="store_true", help="check those too, on loopback")


def main(options: argparse.Namespace) -> None:
    is_sound = [_compare(name, options) for name in options.site]
    print(f"On {report.hardware()}.")
    if not all(is_sound):
        raise BenchError("`trawline check` missed a broken link, or gave a false alarm.")


def _compare(name: str, options: argparse.Namespace) -> bool:
    with (
        scratch() as folder,
        scratch() as outside,
        serve_folders([folder, outside], extra=_HEADERS) as served,
    ):
        root, outside_url = served.seeds
        copy_site(DOCUMENTATION[name], folder, outside, outside_url)
        site = Site(root, _pages(root), outside_url if options.external else "")
        planted = plant(folder, root, site.pages, site.outside)
        own = [(_crawl(site), _check(site)) for _ in range(options.runs)]
        crawl, check = (median(run.seconds for run in runs) for runs in zip(*own, strict=True))
        peers = {peer: _PEERS[peer](site) for peer in options.peer}
    known = planted.union(*(run.broken for run in peers.values()))
    found = own[0][1].broken
    rows = [["`trawline crawl`", f"{crawl:.1f} s", "", ""]]
    for tool, run in {"`trawline check`": Run(check, found), **peers}.items():
        counts = len(run.broken & planted), len(run.broken - planted)
        rows.append([tool, f"{run.seconds:.1f} s", *map(str, counts)])
    print(f"{name}: {len(site.pages):,} pages, {len(planted)} planted faults\n")
    print(report.table(["", "Time", "Planted faults found", "Others found"], rows))
    print(f"\nThe check takes {check / crawl:.2f} times as long as the crawl.")
    for label, urls in ("Missed", known - found), ("Found by no other tool", found - known):
        print(f"{label}: {len(urls)}", *sorted(urls)[:_URLS_SHOWN])
    print(flush=True)
    # Each peer finds what the other does not, so only both together can show a false alarm.
    return found == known if len(peers) == len(PEERS) else found >= known


def _timed(
    command: Command, statuses: Sequence[int], data: Path | None = None
) -> tuple[float, str]:
    with scratch() as folder:
        settings = {"TRAWLINE_DATA": str(data or folder), "TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8"}
        start = time.monotonic()
        done = subprocess.run(command, env=environment(settings), capture_output=True, text=True)
        seconds = time.monotonic() - start
    if done.returncode not in statuses:
        raise failure(command, f"exited with {done.returncode}", done.stderr)
    return seconds, done.stdout


def _crawl_command(root: str) -> Command:
    return [TRAWLINE, "crawl", f"{root}index.html", "--depth", "all", *_FAST]


def _pages(root: str) -> list[str]:
    with scratch() as data:
        job = json.loads(_timed(_crawl_command(root), [0], data)[1])["id"]
        rows = _timed([TRAWLINE, "urls", job, "--outcome", "indexed", "--json"], [0], data)[1]
    urls = (json.loads(row)["url"] for row in rows.splitlines())
    return [url for url in urls if url.endswith(".html")]


def _crawl(site: Site) -> Run:
    return Run(_timed(_crawl_command(site.root), [0])[0], set())


def _check(site: Site) -> Run:
    external = [] if site.outside else ["--no-external"]
    seconds, lines = _timed([TRAWLINE, "check", f"{site.root}index.html", *_FAST, *external], [1])
    return Run(seconds, {json.loads(line)["url"] for line in lines.splitlines()})


def _lychee(site: Site) -> Run:
    allowed = "|".join(re.escape(root) for root in (site.root, site.outside) if root)
    options = ["--include-fragments", "--format", "json", "--no-progress", "--max-retries", "0"]
    options += ["--host-concurrency", _CONNECTIONS, "--host-request-interval", "0ms"]
    options += ["--exclude", ".*", "--include", f"^({allowed})"]
    seconds, text = _timed([_program("lychee"), *options, *site.pages], [2])
    errors = json.loads(text)["error_map"].values()
    return Run(seconds, {error["url"] for own in errors for error in own})


def _linkchecker(site: Site) -> Run:
    """Without its plugin for fragments, which downloads a page again for each of them."""
    with scratch() as folder:
        (config := folder / "linkcheckerrc").write_text(_LINKCHECKER_CONFIG)
        options = ["--config", str(config), "--output", "csv", "--no-status"]
        options += ["--threads", _CONNECTIONS, *["--check-extern"] * bool(site.outside)]
        seconds, text = _timed([_program("linkchecker"), *options, f"{site.root}index.html"], [1])
    csv.field_size_limit(sys.maxsize)
    rows = csv.DictReader((line for line in text.splitlines() if line[:1] != "#"), delimiter=";")
    broken = (row for row in rows if row["valid"] == "False")
    return Run(seconds, {urljoin(row["parentname"], row["urlname"]) for row in broken})


_PEERS: dict[str, Callable[[Site], Run]] = {"lychee": _lychee, "LinkChecker": _linkchecker}


def _program(name: str) -> Path:
    """Install both peers in an environment of their own."""
    return own_python("link-checkers", SOURCES / "link_peers" / "requirements.txt").with_name(name)
