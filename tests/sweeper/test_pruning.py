"""What past jobs and deleted collections leave behind does not pile up."""

import time

from tests.sweeper.jobs import SEED, records_in, submit_job
from trawline.crawl.documents import page_key
from trawline.runtime.dead_letters import dead_letter
from trawline.search.query import AllOf, Lookup
from trawline.storage.catalog import REQUESTS
from trawline.storage.ports.log import Message, Record, Topic
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Document, JobRecord
from trawline_api.search.hidden import hidden_collections
from trawline_api.sweeper.deletion import delete_collection, delete_job
from trawline_api.sweeper.finish import clear_away
from trawline_api.sweeper.pruning import prune

HOUR = 3600


def ended_job(stores, collection, **fields):
    record = submit_job(stores, collection, **fields)
    record.phase, record.job.state, record.job.end_time = JobRecord.ENDED, Job.FINISHED, time.time()
    clear_away(stores, record)
    return record


def deleted_collection(stores, name):
    ended_job(stores, name)
    collection = stores.catalog.collection(name)
    stores.index.documents.write([Document(collection_id=collection.id, url=SEED, revision=1)])
    assert delete_collection(stores, collection)
    return collection.id


def consume(stores, group):
    consumer = stores.log.consumer(group)
    consumer.commit(consumer.poll(1000, 0))


def test_a_request_is_remembered_only_while_its_job_can_be_reused(stores):
    live, ended = submit_job(stores, "live"), ended_job(stores, "ended")
    delete_job(stores, ended_job(stores, "deleted").job.id)

    def remembered():
        return {job_id.decode() for job_id in stores.state.scan(REQUESTS).values()}

    prune(stores, time.time())
    assert remembered() == {live.job.id, ended.job.id}
    prune(stores, time.time() + HOUR)
    assert remembered() == {live.job.id}
    assert stores.catalog.deleted_jobs.all() == {}


def test_a_message_delivered_again_after_pruning_makes_no_second_job(stores):
    ended_job(stores, "site", job_id="from-message")
    prune(stores, time.time() + HOUR)
    submit_job(stores, "site", job_id="from-message")
    assert [(r.job.id, r.job.state) for r in stores.catalog.jobs()] == [
        ("from-message", Job.FINISHED)
    ]


def test_a_deleted_collection_is_forgotten_along_with_what_came_late(stores, tmp_path):
    id_, late_url = deleted_collection(stores, "site"), f"{SEED}came-late"
    assert hidden_collections(stores) == []
    key = page_key(id_, late_url)
    stores.index.documents.write([Document(collection_id=id_, url=late_url, revision=2)])
    letter = dead_letter(Record(Topic.SLOW, key, b"", 0, 1), "unreadable", late_url)
    stores.log.publish([letter, Message(Topic.CHANGES, key, late_url.encode())])
    prune(stores, time.time())
    assert list(stores.catalog.retired_collections.all()) == [id_]
    prune(stores, time.time() + HOUR)
    assert stores.catalog.retired_collections.all() == {}
    assert stores.index.documents.search(Lookup(AllOf(()))).total == 0
    assert [p for p in tmp_path.rglob("*.db*") if b"came-late" in p.read_bytes()] == []


def test_a_deleted_collection_is_remembered_while_its_results_wait(stores):
    id_ = deleted_collection(stores, "site")
    stores.log.publish([Message(Topic.PAGES, page_key(id_, SEED), b"a late body")])
    prune(stores, time.time() + HOUR)
    assert list(stores.catalog.retired_collections.all()) == [id_]


def test_kept_topics_hold_one_record_a_key_once_the_indexer_has_caught_up(stores):
    kept = (Topic.PAGES, Topic.CHANGES, Topic.DEAD)

    def values():
        prune(stores, time.time())
        return [[record.value for record in records_in(stores, topic)] for topic in kept]

    for version in (b"1", b"2"):
        stores.log.publish([Message(topic, b"page", version) for topic in (*kept, Topic.INDEX)])
    consume(stores, "parser")
    assert values() == [[b"1", b"2"], [b"2"], [b"2"]]
    consume(stores, "indexer")
    assert values() == [[b"2"]] * 3
    stores.log.publish([Message(topic, b"page", None) for topic in kept])
    consume(stores, "parser")
    assert values() == [[]] * 3
