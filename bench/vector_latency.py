"""Time what search by meaning adds to a search, on generated vectors."""

import argparse
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from statistics import mean, quantiles

import numpy as np

from bench import report
from bench.cluster import delete_namespace
from bench.tools import scratch
from tests.servers import servers
from trawline.runtime.batches import batched
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.vectors_pb2 import PageVectors, VectorSet
from trawline.vectors.models import DEFAULT_MODEL, describe_model
from trawline_api.search.nearest import Wording, nearest_pages

DEPLOYMENTS = ("embedded", "cluster")
FILTERS = {"none": {}, "half of the pages": {"language": "en"}}
# Real vectors vary in far fewer directions than they have dimensions.
DIRECTIONS = 48
VERBS = ("rename", "back up", "speed up", "share", "repair", "measure", "clean", "sell")
NOUNS = ("a branch", "my database", "old photos", "a bicycle", "the garden", "a lamp", "a loan")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--deployment", nargs="+", choices=DEPLOYMENTS, default=DEPLOYMENTS)
    parser.add_argument("--pages", type=int, default=150_000, help="default: 150000")
    parser.add_argument("--passages", type=int, default=6, help="in each page (default: 6)")


def main(options: argparse.Namespace) -> None:
    vector_set = VectorSet(id="bench-1", model=describe_model(DEFAULT_MODEL))
    results = []
    for name in options.deployment:
        with _stores(name) as stores:
            for pages in batched(_pages(vector_set, options.pages, options.passages), 500):
                stores.vectors.write(pages)
            stores.vectors.refresh()
            results += [[name, label, *_times(stores, vector_set, label)] for label in FILTERS]
    print(report.table(("Deployment", "Filter", "First, ms", "Mean, ms", "p95, ms"), results))
    print(f"Saved in {report.save('vector-latency', results)}", file=sys.stderr)


@contextmanager
def _stores(deployment: str) -> Iterator[Stores]:
    with ExitStack() as running:
        settings = {"TRAWLINE_DATA": str(running.enter_context(scratch()))}
        if deployment == "cluster":
            namespace = f"bench-{secrets.token_hex(4)}"
            settings = running.enter_context(servers()) | {"TRAWLINE_NAMESPACE": namespace}
            running.callback(delete_namespace, settings, namespace)
        yield running.enter_context(closing(Stores(Settings.from_environment(settings))))


def _pages(vector_set: VectorSet, count: int, passages: int) -> Iterator[PageVectors]:
    random, numbers = np.random.default_rng(1), range(passages)
    directions = random.normal(size=(DIRECTIONS, vector_set.model.dimensions))
    for number in range(count):
        topics = random.normal(size=DIRECTIONS) + random.normal(size=(passages, DIRECTIONS))
        vectors = topics @ directions
        page = PageVectors(set_id=vector_set.id, url=f"http://site.test/{number}", revision=1)
        page.language, page.media_type = ("en", "fr")[number % 2], "text/html"
        page.sections[:] = page.hashes[:] = numbers
        page.vectors = (vectors * (127 / np.abs(vectors).max())).astype(np.int8).tobytes()
        yield page


def _times(stores: Stores, vector_set: VectorSet, label: str) -> list[str]:
    """Each includes embedding the query and scoring the pages that the index proposes."""
    times, queries = [], [f"how do I {verb} {noun}" for verb in VERBS for noun in NOUNS]
    for query in queries * 3:
        started = time.perf_counter()
        nearest_pages(stores, [vector_set], Wording(query, query), FILTERS[label])
        times.append(1000 * (time.perf_counter() - started))
    first, rest = times[0], times[-len(queries) :]  # OpenSearch is slow until its JIT has run.
    return [f"{figure:.0f}" for figure in (first, mean(rest), quantiles(rest, n=20)[-1])]
