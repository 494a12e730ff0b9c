"""A real Kafka topic whose messages are too small for a page."""

import random

from tests.ports.conftest import Namespace
from tests.ports.test_kafka_topics import make_topics, values_in
from trawline.storage.ports.log import Topic
from trawline.v1.pipeline_pb2 import Entry, Fetched, Link
from trawline_fetcher.scheduling.storage import publish


def test_a_page_that_the_log_refuses_fails_alone(tmp_path, servers):
    bodies = {"/before": b"a", "/large": random.Random(1).randbytes(2 << 20), "/after": b"b"}
    results = [Fetched(job_id="job", link=Link(url=url), body=body) for url, body in bodies.items()]
    with Namespace(tmp_path, servers, partitions=1) as namespace:
        stores = namespace.open()
        make_topics(stores, [Topic.PAGES], {"max.message.bytes": str(1 << 20)})
        publish(stores, results)
        stored = [Fetched.FromString(page).link.url for page in values_in(stores.log, Topic.PAGES)]
        [row] = [Entry.FromString(entry).row for entry in values_in(stores.log, Topic.INDEX)]
    assert stored == ["/before", "/after"]
    assert (row.record.url, row.record.reason) == ("/large", "not_stored")
