"""The parser settles an unchanged page with no reader and no stored body."""

import random

import pytest

from trawline.page.rules import Extractor
from trawline.storage.compression import compress
from trawline.storage.ports.log import Record, Topic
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


@pytest.mark.parametrize("count", [3, 2500])
def test_its_links_are_followed_even_if_the_fetcher_left_them_out(own_folder, count):
    stores, rng = own_folder.open(), random.Random(1)
    request = SubmitUrlRequest(urls=[HOME], options=CrawlOptions(depth=-1), force=True)
    record = stores.catalog.job(submit(stores, request).job.id)
    stores.state.begin(record.job.id)
    urls = [HOME + "".join(rng.choices("bcdfghjk", k=12)) for _ in range(count)]
    body = compress("".join(f"<a href={url}>Go</a>" for url in urls).encode())
    first = Fetched(job_id="old", collection_id=record.collection_id, link=Link(url=HOME))
    first.body = body
    first.headers.add(name="content-type", value="text/html")
    document = interpret(first, Position(), ReadingSetup("", Extractor([]), {}))[0].document
    stores.index.documents.write([document])
    document.ClearField("outlinks")
    answer = Fetched(job_id=record.job.id, collection_id=record.collection_id, link=first.link)
    answer.MergeFrom(Fetched(prior=document, not_modified=True))

    stage = Parse(stores, BatchReader(stores, ReaderPool(1, "", 60), False), lambda _: None)
    stores.log.publish(stage([Record(Topic.RESULTS, b"", answer.SerializeToString(), 0, 1)])())

    [entry] = stores.log.consumer("indexer").poll(9, 0)
    assert Entry.FromString(entry.value).row.record.outcome == UNCHANGED
    sent = [FrontierBatch.FromString(r.value) for r in stores.log.consumer("fetcher").poll(99, 0)]
    assert [link.url for batch in sent for link in batch.links] == urls
