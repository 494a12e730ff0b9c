"""Check exact search against a brute-force scan, and that a title finds its page."""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from typing import NamedTuple

from bench import report
from bench.cluster import cluster
from bench.tools import TRAWLINE, BenchError, Server, scratch
from bench.workloads import SKIPPED_SUFFIXES, docs
from deploy.stack import ports
from tests.deployment import wait_until
from tests.search.brute_force import Query
from tests.search.queries import random_queries
from tests.servers import STACK_FOLDER, shared_stack
from trawline import Client

DEPLOYMENTS = ("embedded", "cluster")
REFERENCE_PAGES = {
    "asyncio gather": "/library/asyncio-task.html",
    "create index": "/sql-createindex.html",
    "ConcurrentHashMap": "/java.base/java/util/concurrent/ConcurrentHashMap.html",
}
HEADINGS = ("Deployment", "Pages", "Queries exact", "Own title first", *REFERENCE_PAGES)


class Page(NamedTuple):
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Result:
    deployment: str
    pages: int
    queries: int
    wrong: list[str]
    titles: int
    titles_first: int
    ranks: dict[str, int | None]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--deployment", nargs="+", choices=DEPLOYMENTS, default=DEPLOYMENTS)
    parser.add_argument("--queries", type=int, default=200, help="to check (default: 200)")
    parser.add_argument("--titles", type=int, default=1000, help="to search for (default: 1000)")
    parser.add_argument("--seed", type=int, default=1)


def main(options: argparse.Namespace) -> None:
    if min(options.queries, options.titles) < 1:
        raise BenchError("--queries and --titles must be 1 or more.")
    results = []
    with docs() as workload:
        for name in options.deployment:
            with _running(name, workload.sites.settings()) as client:
                _crawl(client, workload.sites.seeds)
                results.append(evaluate(name, client, options))
    print(report.table(HEADINGS, map(_row, results)))
    print(
        f"Saved in {report.save('search-exactness', list(map(asdict, results)))}", file=sys.stderr
    )
    if wrong := [f"{result.deployment}: {line}" for result in results for line in result.wrong]:
        raise BenchError("\n".join(["These queries differ from the scan:", *wrong]))


@contextmanager
def _running(name: str, settings: dict[str, str]) -> Iterator[Client]:
    with ExitStack() as running:
        if name == "cluster":
            servers = running.enter_context(shared_stack(STACK_FOLDER))
            started = running.enter_context(cluster(servers, extra=settings))
            address = started.settings["TRAWLINE_SERVER"]
        else:
            folder, address = running.enter_context(scratch()), f"127.0.0.1:{ports.spare()}"
            own = settings | {"TRAWLINE_DATA": str(folder / "data"), "TRAWLINE_LISTEN": address}
            running.enter_context(Server([TRAWLINE, "up", "--no-dashboard"], folder / "log", own))
        client = running.enter_context(Client(address))
        wait_until(client.system, "the API")
        yield client


def _crawl(client: Client, seeds: list[str]) -> None:
    exclude = [f"*{suffix}" for suffix in SKIPPED_SUFFIXES]
    limits = {"depth": "all", "rate": "max", "connections": 16}
    job = client.wait(client.submit(*seeds, collection="bench", exclude=exclude, **limits).job.id)
    if job.state != job.FINISHED:
        raise BenchError(f"The crawl did not finish: {job.error}")


def evaluate(deployment: str, client: Client, options: argparse.Namespace) -> Result:
    pages = tuple(sorted(Page(page.url, page.title, page.text) for page in client.pages()))
    wrong = []
    queries = random_queries(random.Random(options.seed), pages, options.queries)
    for number, query in enumerate(queries, 1):
        found, expected = Counter(_all_hits(client, query)), _scan(query, pages)
        if found != Counter(expected):
            missing, extra = len(expected - set(found)), (found - Counter(expected)).total()
            wrong.append(f"{query.text!r} {sorted(query.modes)}: {missing} missing, {extra} extra")
        if number % 20 == 0:
            print(f"{deployment}: {number} queries checked, {len(wrong)} wrong", file=sys.stderr)
    titled = own_titles(pages, options.seed, options.titles)
    first = sum(_rank(client, page.title, page.url, 1) == 1 for page in titled)
    ranks = {query: _rank(client, query, path, 100) for query, path in REFERENCE_PAGES.items()}
    return Result(deployment, len(pages), options.queries, wrong, len(titled), first, ranks)


@cache  # Deployments that stored the same pages share one scan.
def _scan(query: Query, pages: tuple[Page, ...]) -> set[str]:
    return query.scan(pages)


def _all_hits(client: Client, query: Query) -> Iterator[str]:
    cursor = ""
    while True:
        response = client.search(query.text, limit=5000, cursor=cursor, exact=True, **query.options)
        yield from (hit.url for hit in response.hits)
        if not (cursor := response.cursor):
            return


def own_titles(pages: Sequence[Page], seed: int, count: int) -> list[Page]:
    """A sample of the pages whose title no other page has."""
    uses = Counter(page.title for page in pages)
    unique = [page for page in pages if page.title and uses[page.title] == 1]
    return random.Random(seed).sample(unique, min(count, len(unique)))


def _rank(client: Client, query: str, ending: str, within: int) -> int | None:
    hits = enumerate(client.search(query, limit=within).hits, 1)
    return next((rank for rank, hit in hits if hit.url.endswith(ending)), None)


def _row(result: Result) -> list[str]:
    return [
        result.deployment,
        f"{result.pages:,}",
        f"{result.queries - len(result.wrong)} of {result.queries}",
        f"{result.titles_first / result.titles:.1%} of {result.titles:,}",
        *(f"rank {rank}" if rank else "not in the top 100" for rank in result.ranks.values()),
    ]
