"""Crawls of random link graphs agree with a plain breadth-first search."""

import random
from collections import deque

import pytest

from tests.deployment import wait_until
from tests.site import Reply, page, redirect
from trawline.settings import Settings
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores


def random_graph(rng, size=60):
    """By node: a list of links, a node that it redirects to, or None when it is missing."""
    graph = {}
    for node in range(size):
        kind = rng.random() if node else 1
        if kind < 0.15 and node < size - 1:
            graph[node] = rng.randrange(node + 1, size)
        else:
            graph[node] = None if kind < 0.22 else rng.sample(range(size), rng.randint(2, 4))
    return graph


def breadth_first(graph, limit):
    """Each reached node's outcome and depth. A redirect costs no depth."""
    reached, queue = {}, deque([(0, 1)])
    while queue:
        node, depth = queue.popleft()
        if node in reached:
            continue
        leads = graph[node]
        if limit != "all" and depth > limit:
            reached[node] = "skipped: depth_limit", depth
        elif leads is None:
            reached[node] = "failed: http_error", depth
        elif isinstance(leads, int):
            reached[node] = "skipped: redirect", depth
            queue.appendleft((leads, depth))
        else:
            reached[node] = "indexed", depth
            queue += [(link, depth + 1) for link in leads]
    return {f"/n{node}": result for node, result in reached.items()}


def routes_of(graph, rng):
    routes = {}
    for node, leads in graph.items():
        if isinstance(leads, int):
            routes[f"/n{node}"] = redirect(f"/n{leads}")
        elif leads:
            body = page(f"node{node}", *(f"/n{link}" for link in leads))
            routes[f"/n{node}"] = Reply(body, delay=rng.choice([0, 0, 0.01, 0.08]))
    return routes


class Repeater:
    """Delivers messages again, as brokers and crashed consumers do."""

    def __init__(self, deployment, rng):
        settings = {name: str(value) for name, value in deployment.settings.items()}
        self.stores, self.rng = Stores(Settings.from_environment(settings)), rng

    def repeat(self, job_id):
        log = self.stores.log
        topic = self.rng.choice([Topic.FRONTIER, Topic.PAGES, Topic.RESULTS, Topic.INDEX])
        partition, offsets = self.rng.choice(list(enumerate(log.bounds(topic))))
        records = log.read(topic, partition, offsets[-10:])
        own = [r for r in records if r.value and job_id.encode() in r.value]
        log.publish([Message(topic, r.key, r.value) for r in own if self.rng.random() < 0.5])


@pytest.mark.parametrize(("seed", "limit"), list(enumerate([1, 2, 3, 4, 6, "all", "all"])))
def test_a_crawl_agrees_with_breadth_first_search(deployment, serve, seed, limit):
    rng = random.Random(seed)
    graph = random_graph(rng)
    site, repeater = serve(routes_of(graph, rng)), Repeater(deployment, rng)
    job = deployment.submit(site.url("/n0"), depth=limit, connections=8)
    wait_until(lambda: repeater.repeat(job.id) or deployment.client.status(job.id).end_time)
    repeater.stores.log.close()
    crawl, expected = deployment.finish(job), breadth_first(graph, limit)

    assert crawl.state == "finished"
    assert crawl.outcomes(site) == {target: outcome for target, (outcome, _) in expected.items()}
    if limit != "all":
        depths = {url.removeprefix(site.origin): row.depth for url, row in crawl.rows.items()}
        assert depths == {target: depth for target, (_, depth) in expected.items()}
    requested = {t for t, (outcome, _) in expected.items() if outcome != "skipped: depth_limit"}
    assert site.hits() == dict.fromkeys(requested, 1)
    indexed = {site.url(t) for t, (outcome, _) in expected.items() if outcome == "indexed"}
    assert set(deployment.found("node", crawl, regex=True)) == indexed


def test_every_parser_and_indexer_takes_a_share(cluster, serve):
    def handled():
        workers = cluster.client.system().workers
        return {w.id: w.handled for w in workers if w.service in ("parser", "indexer")}

    before = handled()
    site = serve({"/": page("home", *(f"/{n}" for n in range(200)))}, default=page("leaf"))
    cluster.crawl(site.url(), depth=2, connections=8)
    assert len(before) == 4
    wait_until(lambda: all(now > before[id_] + 40 for id_, now in handled().items()), seconds=20)
