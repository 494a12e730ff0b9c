"""Score the ranking on judged queries (nDCG@10): as written, with a typo, and by name."""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean
from urllib.parse import unquote, urlsplit

from bench import judged_sets, report
from bench.judged_sets import HALVES, SETS, Judged, Search, Sites, in_half, ndcg
from bench.running import DEPLOYMENTS, Running, running
from bench.search_peers import PEERS
from bench.sites import serve_folders
from bench.tools import WORK, BenchError, scratch
from deploy.stack import StackError

# Indexes the sites, and answers queries for the length of a `with` block.
Engine = Callable[[Sites], AbstractContextManager[Search]]
Sets = Mapping[str, list[Judged]]

JUDGMENTS = WORK / "search-queries"
MEASURES = ("clean", "typo", "names")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    engines = [*DEPLOYMENTS, *PEERS]
    add(
        "--judgments",
        type=Path,
        default=JUDGMENTS,
        help="the judged queries (default: %(default)s)",
    )
    add("--engine", nargs="+", choices=engines, default=engines)
    add("--half", choices=HALVES, default="held-out", help="of the queries (default: held-out)")
    add("--measure", nargs="+", choices=MEASURES, default=MEASURES)
    add("--semantic", action="store_true", help="crawl and search with vectors")
    add("--exact", action="store_true", help="score exact search")
    add("--data", type=Path, help="an embedded data folder to keep, and crawl into only once")


def main(options: argparse.Namespace) -> None:
    if not all((options.judgments / f"{name}.jsonl").is_file() for name in SETS):
        files = ", ".join(f"{name}.jsonl" for name in SETS)
        raise BenchError(f"{options.judgments} lacks {files}. Name their folder with --judgments.")
    engines = {name: partial(trawline, name, options) for name in DEPLOYMENTS} | PEERS
    judged = {name: judged_sets.load_queries(options.judgments, name) for name in SETS}
    results = {}
    with scratch() as work:
        sites = judged_sets.load_sites(options.judgments, work)
        sets = {"clean": judged, "typo": judged, "names": judged_sets.name_sets(sites)}
        for name in options.engine:
            with _optional(name), engines[name](sites) as search:
                results[name] = {
                    m: _scores(search, sets[m], m, options.half) for m in options.measure
                }
    rows = [_row(name, measure, of) for name, of in results.items() for measure in of]
    print(report.table(("Engine", "Queries", "Mean nDCG@10", "By set"), rows))
    print(f"Saved in {report.save('search-quality', results)}", file=sys.stderr)


@contextmanager
def _optional(engine: str) -> Iterator[None]:
    """A peer that cannot be installed or run is left out, with the cause."""
    try:
        yield
    except (BenchError, StackError) as error:
        if engine not in PEERS:
            raise
        print(f"{engine} is left out. {error}", file=sys.stderr)


def _scores(search: Search, sets: Sets, measure: str, half: str) -> dict[str, float]:
    def score(judged: Judged) -> float:
        query = judged.typo if measure == "typo" else judged.query
        return ndcg(search(judged.site, query), judged.relevant)

    return {name: mean(map(score, in_half(queries, half))) for name, queries in sets.items()}


def _row(engine: str, measure: str, scores: Mapping[str, Mapping[str, float]]) -> list[str]:
    average = mean(scores[measure].values())
    shown = f"{average:.3f}"
    if measure == "typo" and "clean" in scores:
        shown += f" ({average / mean(scores['clean'].values()):.1%} kept)"
    return [engine, measure, shown, ", ".join(f"{n} {s:.3f}" for n, s in scores[measure].items())]


@contextmanager
def trawline(deployment: str, options: argparse.Namespace, sites: Sites) -> Iterator[Search]:
    """All the sites are in one deployment, a collection each."""
    is_kept = options.data and deployment == "embedded"
    settings = {"TRAWLINE_DATA": str(options.data.resolve())} if is_kept else {}
    with running(deployment, settings, embedders=int(options.semantic)) as up:
        crawled = {collection.name for collection in up.client.collections()}
        for name in sorted(sites.keys() - crawled):
            _crawl(up, name, sites[name], {"semantic": True} if options.semantic else {})

        def search(site: str, query: str) -> list[str]:
            modes = {"semantic": options.semantic, "exact": options.exact}
            hits = up.client.search(query, collection=site, **modes).hits
            return [unquote(urlsplit(hit.url).path[1:]) for hit in hits]

        yield search


def _crawl(up: Running, name: str, site: judged_sets.Site, more: Mapping[str, object]) -> None:
    with serve_folders([site.folder]) as served:
        job = up.crawl([served.seeds[0] + path for path in site.paths], name, depth=1, **more)
    if job.state != job.FINISHED:
        raise BenchError(f"The crawl of {name} did not finish: {job.error}")
