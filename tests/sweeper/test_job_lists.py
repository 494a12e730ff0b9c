"""Readers find jobs through lists, and get what reading every job would give."""

import random

from trawline.v1.api_pb2 import ExplainRequest
from trawline.v1.crawl_pb2 import INDEXED, Job, UrlRecord
from trawline.v1.pipeline_pb2 import Collection, Document, JobRecord, PrunedJobs, Row
from trawline_api.collections.listing import list_collections
from trawline_api.jobs.explain import explain
from trawline_api.jobs.prefixes import whole_id
from trawline_api.migration.run import is_current, migrate
from trawline_api.schedules import pruned_jobs
from trawline_api.search.hidden import hidden_collections


def add_collection(stores, name):
    for table in (stores.catalog.collections, stores.catalog.collection_names):
        table.create(name, Collection(id=name, name=name))


def add_job(stores, job_id, collection, time, pages=1, held=0, **fields):
    job = Job(id=job_id, collection=collection, submit_time=time, end_time=time + 1)
    job.state, job.counts.indexed, job.changes.held_back = Job.FINISHED, pages, held
    record = JobRecord(job=job, collection_id=collection, phase=JobRecord.ENDED, **fields)
    return stores.catalog.ended_jobs.create(job_id, record)


def release(record):
    record.job.changes.held_back = 0


def test_listings_follow_any_order_of_endings_updates_and_deletions(stores):
    chance, catalog = random.Random(1), stores.catalog
    add_collection(stores, "site")
    for number in range(120):
        known = sorted(catalog.ended_jobs.all())
        if known and chance.random() < 0.3:
            catalog.ended_jobs.delete(chance.choice(known))
        elif known and chance.random() < 0.2:
            catalog.ended_jobs.update(chance.choice(known), release)
        else:
            pages, held = chance.choice([0, 0, 5]), chance.choice([0, 0, 0, 2])
            name, time = chance.choice(["site", "other"]), chance.uniform(1, 1e6)
            add_job(stores, f"{number:03}", name, time, pages, held)
        every = sorted(catalog.ended_jobs.all().values(), key=lambda r: -r.job.submit_time)
        own = [record.job for record in every if record.collection_id == "site"]
        assert catalog.jobs(limit=3) == every[:3]
        assert [record.job for record in catalog.jobs("site")] == own
        with_pages = [job.end_time for job in own if job.counts.indexed]
        held = sum(job.changes.held_back for job in own)
        listed = [(c.last_job, c.refresh_time, c.held_back) for c in list_collections(stores)]
        expected = (own[0] if own else Job(), max(with_pages, default=0), held)
        assert listed == ([] if own and not with_pages else [expected])


def test_jobs_that_were_stored_without_lists_are_listed_at_the_start(stores):
    catalog = stores.catalog
    add_collection(stores, "site")
    job = Job(id="abcd", submit_time=1, end_time=2)
    record = JobRecord(job=job, collection_id="site")
    stores.state.put("ended-jobs", {"abcd": record.SerializeToString()})
    catalog.pruned_jobs.put("site", PrunedJobs(jobs=[JobRecord(job=Job(id="cdef"))]))
    stores.state.put("format", {"ready": b"2"})
    migrate(stores, print)
    assert is_current(stores)
    assert catalog.jobs() == catalog.notable_jobs(["site"])["site"] == [record]
    assert pruned_jobs.find_pruned(catalog, "cdef").collection_id == "site"


def test_common_calls_read_few_of_many_jobs(stores, monkeypatch):
    add_collection(stores, "site")
    for number in range(50):
        add_job(stores, f"{number:02}abcd", "site", number)
    read, get, scan = [], stores.state.get, stores.state.scan
    monkeypatch.setattr(stores.state, "get", lambda t, k: read.extend([t] * len(k)) or get(t, k))
    monkeypatch.setattr(stores.state, "scan", lambda t: read.extend([t] * 50) or scan(t))
    assert stores.catalog.jobs(limit=1)[0].job.id == "49abcd"
    assert list_collections(stores)[0].last_job.id == "49abcd"
    assert whole_id(stores.catalog, "07a") == "07abcd"
    assert read.count("ended-jobs") < 10


def test_a_page_is_explained_however_many_jobs_came_later(stores):
    url = "https://old.example/page"
    add_collection(stores, "old")
    add_job(stores, "first", "old", 1)
    stores.index.ledger.add([Row(job_id="first", record=UrlRecord(url=url, outcome=INDEXED))])
    stores.index.documents.write([Document(collection_id="old", url=url, revision=1)])
    stores.index.documents.refresh()
    for number in range(101):
        add_job(stores, f"later{number}", "new", 2 + number)
    assert explain(stores, ExplainRequest(url=url, brief=True)).job_id == "first"


def test_only_the_last_pruned_jobs_are_found_and_none_once_forgotten(stores, monkeypatch):
    monkeypatch.setattr(pruned_jobs, "MAX_REMEMBERED", 2)
    catalog = stores.catalog
    add_collection(stores, "site")
    for id_ in ("aa1", "aa2", "ab3"):
        pruned_jobs.remember_pruned(catalog, JobRecord(job=Job(id=id_), collection_id="site"))
    assert whole_id(catalog, "aa") == "aa2"
    assert pruned_jobs.find_pruned(catalog, "ab3").job.collection == "site"
    pruned_jobs.forget_pruned(catalog, "site")
    assert whole_id(catalog, "aa") == "aa"


def test_a_collection_is_hidden_as_soon_as_it_goes_and_shown_when_it_is_back(stores):
    add_collection(stores, "site")
    stores.index.documents.write(
        [Document(collection_id="site", url="https://a.test/", revision=1)]
    )
    stores.index.documents.refresh()

    def hidden():
        return hidden_collections(stores, iter(range(9)).__next__)

    assert hidden() == []
    stores.catalog.collections.delete("site")
    assert hidden() == ["site"]
    add_collection(stores, "site")
    assert hidden() == []
