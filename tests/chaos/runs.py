"""A seed decides a run's web, depth limit, faults and their places in the crawl."""

import random

from tests.chaos.cluster import cluster_on, crawl_under
from tests.chaos.embedded import crawl_under_kills
from tests.chaos.faults import SERVER_FAULTS, SERVICE_FAULTS
from tests.chaos.results import Undisturbed
from tests.chaos.web import Web


def _web(rng, seed, pages):
    return Web(rng, pages, depth=5 if seed % 2 else "all")


def cluster_run(seed, folder, calm, stack, pages=600, servers=None, services=10):
    """By default one server crashes, and ten seeds in a row take each of the three in turn."""
    rng = random.Random(seed)
    plan = [*(servers or [SERVER_FAULTS[seed % 3]]), *rng.sample(SERVICE_FAULTS, services)]
    rng.shuffle(plan)
    with _web(rng, seed, pages) as web, cluster_on(stack, folder) as deployment:
        return crawl_under(plan, deployment, stack, web, Undisturbed(calm, web), rng)


def embedded_run(seed, folder, calm, pages=600, kills=10):
    rng = random.Random(seed)
    with _web(rng, seed, pages) as web:
        return crawl_under_kills(kills, folder, web, Undisturbed(calm, web), rng)
