"""What a crawl left behind, in a form that two crawls of one web must share."""

from dataclasses import dataclass, field

from tests.deployment import Crawl
from trawline.v1.crawl_pb2 import Field, Rule

# Given to a replay, so that every document has to change.
RULES = [Rule(fields=[Field(name="name", css="title::text")])]
# The held page may wait for as long as the faults last.
OPTIONS = {"scope": "any", "timeout_seconds": 600}


@dataclass
class Report:
    urls: int
    # Requests beyond those of the undisturbed crawl.
    repeated: int = 0
    faults: list[str] = field(default_factory=list)


def documents(client, collection):
    pages = client.pages(collection, duplicates=True)
    found = client.search("herring", collection=collection, limit=10_000)
    return {
        **{("page", p.url): (p.title, p.text, p.fields_json, list(p.aliases)) for p in pages},
        **{("change", c.page.url): c.page.title for c in client.changes(collection)},
        **{("hit", hit.url): hit.title for hit in found.hits},
    }


def result(client, job):
    crawl = Crawl(client, job)
    # Without a depth limit, a page's depth is that of whichever route came first.
    rows = {
        ("row", url): (row.outcome, row.reason, row.status, job.options.depth > 0 and row.depth)
        for url, row in crawl.rows.items()
    }
    totals = {("job", ""): (crawl.state, job.counts, list(job.reasons), job.changes)}
    return rows | totals | documents(client, job.collection)


def check_same(actual, expected):
    differing = sorted(
        k for k in actual.keys() | expected.keys() if actual.get(k) != expected.get(k)
    )
    shown = [f"{k}: {actual.get(k)!s:.200} is not {expected.get(k)!s:.200}" for k in differing[:5]]
    assert not differing, "\n".join([f"{len(differing)} differences", *shown])


class Undisturbed:
    """The web as a deployment that nothing troubles sees it."""

    def __init__(self, calm, web):
        web.gate.set()
        crawl = calm.crawl(*web.seeds, depth=web.depth, connections=16, **OPTIONS)
        assert crawl.state == "finished"
        self.urls, self.served, self.requests = len(crawl.rows), web.served(), web.requests()
        self.result = result(calm.client, crawl.job)
        calm.client.replay(crawl.collection, rules=RULES)
        self.replayed = documents(calm.client, crawl.collection)
        web.start_over()

    def moments(self, rng, count):
        """Points in the crawl, as numbers of pages served."""
        return sorted(rng.randrange(1, self.served * 9 // 10) for _ in range(count))
