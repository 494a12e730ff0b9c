"""What work has left behind, in a form that any two runs on one web must share."""

from itertools import chain, groupby, islice
from operator import itemgetter

from tests.deployment import Crawl


def result(run):
    client = run.deployment.client
    jobs = client.jobs()
    found = documents(client, run.collection) | _searches(client, jobs[0])
    for number, job in enumerate(reversed(jobs)):
        found |= _job(client, number, job)
    return found | (_vectors(run) if run.scenario.semantic else {})


def content(page):
    return page.title, page.text, page.fields_json


def documents(client, collection):
    pages = client.pages(collection, duplicates=True)
    held = client.held(collection=collection)
    return {
        **{("page", page.url): (*content(page), list(page.aliases)) for page in pages},
        **{("change", c.page.url): content(c.page) for c in client.changes(collection)},
        **{("held", change.url): (change.action, change.reason) for change in held},
    }


def _searches(client, job):
    hits = client.search("herring", collection=job.collection, limit=10_000).hits
    words = client.words(job_id=job.id, limit=1000).words
    return {("hit", h.url): h.title for h in hits} | {("word", w.word): w.count for w in words}


def _job(client, number, job):
    crawl = Crawl(client, job)
    # Without a depth limit, a page's depth is that of whichever route came first.
    rows = {
        ("row", number, url): (
            row.outcome,
            row.reason,
            row.status,
            job.options.depth > 0 and row.depth,
        )
        for url, row in crawl.rows.items()
    }
    since = {("since", number, page.url): page.removed for page in client.pages(since=job.id)}
    totals = crawl.state, job.verdict, job.counts, list(job.reasons), job.changes
    return rows | since | {("job", number): totals}


def _vectors(run):
    stores = run.deployment.stores
    vector_set = stores.catalog.vector_sets.get(stores.catalog.collection(run.collection).id)
    stored = stores.vectors.get(vector_set.id, run.web.every_url())
    vectors = {("vectors", page.url): page.vectors for page in stored if page and page.vectors}
    assert vectors
    return vectors


def differences(actual, expected):
    """Empty if there are none."""
    keys = [k for k in actual.keys() | expected.keys() if actual.get(k) != expected.get(k)]
    # One wrong page changes hundreds of words, so a few of each kind are shown.
    kinds = (islice(own, 3) for _, own in groupby(sorted(keys), itemgetter(0)))
    shown = [
        f"{key}: {actual.get(key)!r:.300} is not {expected.get(key)!r:.300}"
        for key in chain.from_iterable(kinds)
    ]
    return "\n".join([f"{len(keys)} differences", *shown]) if keys else ""
