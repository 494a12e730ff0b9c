"""The crawlers that are compared. Each takes a workload from seeds to a searchable index."""

import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from opensearchpy import OpenSearch, helpers

from bench.cluster import cluster
from bench.tools import (
    SOURCES,
    TRAWLINE,
    BenchError,
    Command,
    Settings,
    go_program,
    output,
    scrapy_python,
)
from bench.workloads import SKIPPED_SUFFIXES, Workload

# The cheapest index that answers word and phrase searches.
PEER_INDEX = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1},
    "mappings": {
        "properties": {
            "url": {"type": "keyword"},
            "title": {"type": "text"},
            "text": {"type": "text"},
        }
    },
}
CRAWL_OPTIONS = "--depth all --rate max --connections 16 --max-pages 10000000 --collection bench"


@dataclass(frozen=True)
class Entry:
    """A contestant that is ready to start."""

    commands: list[Command]  # Run side by side; they exit when the pages are searchable.
    settings: Settings
    indexed: Callable[[list[str]], list[str]]  # From the commands' outputs to the URLs indexed.
    services: Sequence[psutil.Process] = ()


@dataclass(frozen=True)
class Contestant:
    # Takes the workload, the stack's settings and an empty folder.
    prepare: Callable[[Workload, Settings, Path], AbstractContextManager[Entry]]
    servers: tuple[str, ...]  # Those of the stack whose CPU it is charged for.


@contextmanager
def _peer(
    program: Callable[[], Command],
    processes: int,
    workload: Workload,
    servers: Settings,
    folder: Path,
) -> Iterator[Entry]:
    address, index = servers["TRAWLINE_OPENSEARCH"], f"bench-peer-{secrets.token_hex(4)}"
    arguments = [f"{address}/{index}", str(workload.concurrency), *SKIPPED_SUFFIXES]
    commands: list[Command] = [
        [*program(), _seeds_file(folder / f"seeds-{number}", seeds), *arguments]
        for number, seeds in enumerate(_split(workload, processes))
    ]
    ca_file = workload.sites.ca_file
    trust = {"SSL_CERT_FILE": str(ca_file)} if ca_file else {}
    with closing(OpenSearch(address, timeout=120)) as search:
        search.indices.create(index=index, body=PEER_INDEX)
        try:
            yield Entry(commands, trust, lambda _: _searchable_urls(search, index))
        finally:
            search.indices.delete(index=index)


def _split(workload: Workload, parts: int) -> list[list[str]]:
    """Share out the seeds by their numbers of pages, as evenly as whole sites allow."""
    shares: list[list[str]] = [[] for _ in range(parts)]
    totals = [0] * parts
    sized = zip(workload.sizes, workload.sites.seeds, strict=True)
    for size, seed in sorted(sized, key=lambda pair: -pair[0]):
        lightest = totals.index(min(totals))
        shares[lightest].append(seed)
        totals[lightest] += size
    return shares


def _searchable_urls(search: OpenSearch, index: str) -> list[str]:
    query = {"_source": False, "docvalue_fields": ["url"]}
    return [hit["fields"]["url"][0] for hit in helpers.scan(search, query, index=index, size=5000)]


def _scrapy() -> Command:
    # -P keeps the other files in bench/ from shadowing modules.
    return [scrapy_python(), "-P", SOURCES / "scrapy_peer.py"]


def _colly() -> Command:
    return [go_program("colly")]


@contextmanager
def _embedded(workload: Workload, _servers: Settings, folder: Path) -> Iterator[Entry]:
    settings = {**workload.sites.settings(), "TRAWLINE_DATA": str(folder / "data")}
    yield _trawline(workload, settings, folder)


@contextmanager
def _cluster(workload: Workload, servers: Settings, folder: Path) -> Iterator[Entry]:
    with cluster(servers, extra=workload.sites.settings()) as running:
        yield _trawline(workload, running.settings, folder, running.processes)


def _trawline(
    workload: Workload, settings: Settings, folder: Path, services: Sequence[psutil.Process] = ()
) -> Entry:
    seeds = _seeds_file(folder / "seeds", workload.sites.seeds)
    excludes = [part for suffix in SKIPPED_SUFFIXES for part in ("--exclude", f"*{suffix}")]
    options = [*CRAWL_OPTIONS.split(), *excludes, "--json"]
    command: Command = [TRAWLINE, "crawl", "--from", seeds, *options]
    return Entry([command], settings, partial(_ledger_urls, settings), services)


def _ledger_urls(settings: Settings, outputs: list[str]) -> list[str]:
    job = json.loads(outputs[0])
    if job["state"] != "finished":
        raise BenchError(f"The job ended as {job['state']}: {job}")
    rows = output([TRAWLINE, "urls", job["id"], "--outcome", "indexed", "--json"], settings)
    return [json.loads(row)["url"] for row in rows.splitlines()]


def _seeds_file(path: Path, seeds: list[str]) -> Path:
    path.write_text("".join(f"{seed}\n" for seed in seeds))
    return path


CONTESTANTS = {
    "scrapy": Contestant(partial(_peer, _scrapy, 1), ("opensearch",)),
    "scrapy-2": Contestant(partial(_peer, _scrapy, 2), ("opensearch",)),
    "colly": Contestant(partial(_peer, _colly, 1), ("opensearch",)),
    "embedded": Contestant(_embedded, ()),
    "cluster": Contestant(_cluster, ("kafka", "redis", "opensearch")),
}
