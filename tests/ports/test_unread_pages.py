"""The parser settles an unchanged page with no reader, and without loading its stored body."""

import random

import pytest

from trawline.crawl.documents import page_key
from trawline.errors import Unavailable
from trawline.page.rules import Extractor
from trawline.storage.compression import compress
from trawline.storage.ports.log import Message, Record, Topic
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import UNCHANGED, CrawlOptions
from trawline.v1.pipeline_pb2 import Entry, Fetched, FrontierBatch, Link, Position
from trawline_api.jobs.submit import submit
from trawline_parser.batch_reader import BatchReader
from trawline_parser.interpret import interpret
from trawline_parser.pool import ReaderPool
from trawline_parser.processing import ReadingSetup
from trawline_parser.stage import Parse

HOME = "http://site.test/"


def unchanged_page(stores, urls, home=HOME, full=False):
    """Stores a page with these links. Returns a new job's 304 for it, with no links in it."""
    request = SubmitUrlRequest(urls=[home], options=CrawlOptions(depth=-1), force=True)
    record = stores.catalog.job(submit(stores, request).job.id)
    record.full = full
    stores.catalog.live_jobs.put(record.job.id, record)
    stores.state.begin(record.job.id)
    first = Fetched(job_id="old", collection_id=record.collection_id, link=Link(url=home))
    first.body = compress("".join(f"<a href={url}>Go</a>" for url in urls).encode())
    first.headers.add(name="content-type", value="text/html")
    key = page_key(record.collection_id, home)
    [(_, offset)] = stores.log.publish([Message(Topic.PAGES, key, first.SerializeToString())])
    setup = ReadingSetup("", Extractor([]), {})
    document = interpret(first, Position(offset=offset), setup)[0].document
    stores.index.documents.write([document])
    document.ClearField("outlinks")
    answer = Fetched(job_id=record.job.id, collection_id=record.collection_id, link=first.link)
    answer.MergeFrom(Fetched(prior=document, not_modified=True))
    return Record(Topic.RESULTS, key, answer.SerializeToString(), 0, offset)


def parser(stores):
    return Parse(stores, BatchReader(stores, ReaderPool(1, "", 60), False), lambda _: None)


def links_sent(stores):
    sent = [FrontierBatch.FromString(r.value) for r in stores.log.consumer("fetcher").poll(99, 0)]
    return [link for batch in sent for link in batch.links]


@pytest.mark.parametrize("count", [3, 2500])
def test_its_links_are_followed_even_if_the_fetcher_left_them_out(own_folder, count, monkeypatch):
    stores, rng = own_folder.open(), random.Random(1)
    urls = [HOME + "".join(rng.choices("bcdfghjk", k=12)) for _ in range(count)]
    answer = unchanged_page(stores, urls)
    monkeypatch.delattr(type(stores.log), "read")

    stores.log.publish(parser(stores)([answer])())

    [entry] = stores.log.consumer("indexer").poll(9, 0)
    assert Entry.FromString(entry.value).row.record.outcome == UNCHANGED
    assert [link.url for link in links_sent(stores)] == urls


@pytest.mark.parametrize("loss", ["the start", "the topic", "a record, in a full refresh"])
def test_it_is_fetched_again_if_the_pages_topic_has_lost_it(own_folder, loss):
    stores, full = own_folder.open(), "full" in loss
    stores.log.publish([Message(Topic.PAGES, b"earlier", b"")] * full)
    answer = unchanged_page(stores, [f"{HOME}tides"], full=full)
    stores.log.remove(Topic.PAGES, [answer.offset])
    if loss == "the topic":
        stores.log._files[Topic.PAGES].query("DELETE FROM sqlite_sequence")

    stores.log.publish(parser(stores)([answer])())

    assert [(link.url, link.unconditional) for link in links_sent(stores)] == [(HOME, True)]


def test_an_outage_at_any_step_hides_no_link_of_any_job(own_folder, monkeypatch):
    stores = own_folder.open()
    counters, expected = stores.state.counters, []

    def fail_once(job_id):
        if next(calls) == 0:
            raise Unavailable("State is down")
        return counters(job_id)

    for step in range(8):
        homes = [f"http://{name}{step}.test/" for name in "ab"]
        answers = [unchanged_page(stores, [f"{home}tides"], home) for home in homes]
        expected += (f"{home}tides" for home in homes)
        rest, calls = parser(stores)(answers), iter(range(-step, 99))
        with monkeypatch.context() as patch:
            patch.setattr(stores.state, "counters", fail_once)
            try:
                messages = rest()
            except Unavailable:
                messages = rest()
        stores.log.publish(messages)

    assert [link.url for link in links_sent(stores)] == expected
