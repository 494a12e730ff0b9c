"""Topics that someone else made or changed, and the space of deleted records."""

import random
from contextlib import closing

import pytest
from confluent_kafka import KafkaError
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

from deploy.stack import ports
from tests.deployment import wait_until
from tests.ports.conftest import Namespace
from trawline.errors import MessageRefused, Misconfigured, Unavailable
from trawline.runtime.dead_letters import dead_letter, waiting_letters
from trawline.runtime.refusals import publish_or_replace
from trawline.settings import Settings
from trawline.storage.cluster.kafka_config import topic_name
from trawline.storage.cluster.kafka_consumer import GroupMember
from trawline.storage.cluster.kafka_errors import translate
from trawline.storage.ports.log import Message, Record, Topic
from trawline.v1.crawl_pb2 import FAILED, INDEXED
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, FrontierBatch, Link, Row, SlowPage
from trawline_api.system import describe

LIMIT = 100_000
LARGE = random.Random(1).randbytes(2 * LIMIT)


def admin_of(stores):
    return AdminClient({"bootstrap.servers": stores.settings.kafka})


def make_topics(stores, topics, config):
    admin, names = admin_of(stores), [topic_name(stores.settings, topic) for topic in topics]
    for made in admin.create_topics([NewTopic(name, 1, config=config) for name in names]).values():
        made.result()
    wait_until(lambda: set(names) <= admin.list_topics(timeout=10).topics.keys())


def config_of(stores, topic):
    admin, resource = admin_of(stores), ConfigResource("topic", topic_name(stores.settings, topic))
    return {k: e.value for k, e in admin.describe_configs([resource])[resource].result().items()}


def values_in(log, topic, start=0):
    return [record.value for record in log.scan(topic, 0, range(start, 10**9), b"")]


@pytest.fixture(scope="module")
def small(tmp_path_factory, servers):
    """Stores whose topics were made beforehand, with a low size limit and an expiry."""
    with Namespace(tmp_path_factory.mktemp("small"), servers, partitions=1) as namespace:
        stores = namespace.open()
        make_topics(stores, Topic, {"max.message.bytes": str(LIMIT), "retention.ms": "3600000"})
        yield stores


def test_doctor_names_a_topic_that_refuses_large_pages(small):
    system = describe(small)
    [check] = [check for check in system.checks if check.name == "log"]
    assert not check.ok
    assert (
        f"{topic_name(small.settings, Topic.PAGES)} has max.message.bytes={LIMIT}" in check.detail
    )
    assert system.lags


def test_topics_that_would_expire_messages_are_mended(small):
    small.log.publish([])
    wait_until(lambda: "compact" in config_of(small, Topic.PAGES).values())
    wait_until(lambda: config_of(small, Topic.PAGES)["max.compaction.lag.ms"] == "1209600000")
    wait_until(lambda: config_of(small, Topic.RESULTS)["retention.ms"] == "-1")
    assert config_of(small, Topic.PAGES)["max.message.bytes"] == str(LIMIT)


def test_a_message_that_is_too_large_fails_alone(small):
    values = [LARGE[: LIMIT // 3 + n] for n in range(6)]
    values[1], values[4] = LARGE, bytes(61 << 20)  # The client itself refuses the second.
    with pytest.raises(MessageRefused, match=r"pages\.v\d+ refused 200,000 bytes") as raised:
        small.log.publish([Message(Topic.PAGES, b"key", value) for value in values])
    assert list(raised.value.refused) == [1, 4]
    offsets = [offset for _, offset in raised.value.positions if offset >= 0]
    stored = [record.value for record in small.log.read(Topic.PAGES, 0, offsets)]
    assert stored == [values[n] for n in (0, 2, 3, 5)]


def test_a_refused_page_closes_its_url_as_not_stored(small):
    row = Row(job_id="job", ticket="a", added=True, record={"url": "/a", "outcome": INDEXED})
    entry = Entry(row=row, document=Document(url="/a", content=LARGE))
    slow = SlowPage(fetched=Fetched(job_id="job", link=Link(url="/b"), body=LARGE))
    messages = [(Topic.INDEX, entry), (Topic.SLOW, slow)]
    publish_or_replace(small.log, [Message(t, b"k", m.SerializeToString()) for t, m in messages])
    entries = [Entry.FromString(value) for value in values_in(small.log, Topic.INDEX)]
    assert [e.row.record.url for e in entries] == ["/a", "/b"]
    for each in entries:
        assert (each.row.record.outcome, each.row.record.reason) == (FAILED, "not_stored")
        assert each.row.ticket and not each.row.added and not each.HasField("document")
        assert "max.message.bytes" in each.row.record.detail


def test_what_is_refused_outside_a_job_is_listed_as_a_dead_letter(small):
    replayed = Entry(document=Document(url="/replayed", content=LARGE)).SerializeToString()
    letter = dead_letter(Record(Topic.SLOW, b"k", LARGE, 0, 7), "it hangs", "/slow")
    publish_or_replace(small.log, [letter, Message(Topic.INDEX, b"k", replayed)])
    errors = {dead.letter.url: dead.letter.error for dead in waiting_letters(small.log)}
    assert errors["/slow"].startswith("it hangs (too large")
    assert "max.message.bytes" in errors["/replayed"]


def test_links_are_sent_in_batches_that_fit(small):
    def send(links):
        batch = FrontierBatch(job_id="job", host="h", links=links).SerializeToString()
        publish_or_replace(small.log, [Message(Topic.FRONTIER, b"h", batch)])

    links = [Link(url=f"/{n}" + "x" * 2000) for n in range(150)]
    send(links)
    batches = map(FrontierBatch.FromString, values_in(small.log, Topic.FRONTIER))
    assert [link for batch in batches for link in batch.links] == links
    with pytest.raises(Misconfigured, match="frontier"):
        send([Link(url="x" * 2 * LIMIT)])


def test_a_consumer_names_a_missing_topic_until_it_is_back(own_namespace):
    stores = own_namespace.open()
    stores.log.check()
    admin, name = admin_of(stores), topic_name(stores.settings, Topic.INDEX)
    admin.delete_topics([name])[name].result()
    wait_until(lambda: name not in admin.list_topics(timeout=10).topics)
    with closing(stores.log.consumer("indexer")) as consumer:
        for _ in range(2):
            with pytest.raises(Misconfigured, match="a topic is missing"):
                consumer.poll(1, 0.2) or consumer.poll(1, 30)
        own_namespace.open().log.publish([Message(Topic.INDEX, b"k", b"back")])
        assert wait_until(lambda: consumer.poll(1, 0.1))[0].value == b"back"


def test_more_replicas_than_there_are_brokers_or_copies_are_named(own_namespace):
    replicated = own_namespace.open(TRAWLINE_REPLICAS="3").log
    with pytest.raises(Misconfigured, match="start more brokers, or lower TRAWLINE_REPLICAS"):
        replicated.check()
    single = own_namespace.open().log
    wait_until(lambda: "1 of 1 replica(s) in sync" in single.check())
    with pytest.raises(Misconfigured, match="replication factor of 1, and TRAWLINE_REPLICAS is 3"):
        replicated.check()


def test_a_consumer_reports_that_no_broker_answers(own_namespace):
    settings = own_namespace.open(TRAWLINE_KAFKA=f"127.0.0.1:{ports.spare()}").settings
    with closing(GroupMember(settings, "indexer")) as consumer:
        with pytest.raises(Unavailable, match="Kafka at") as raised:
            for _ in range(300):
                consumer.poll(1, 0.1)
        assert not isinstance(raised.value, Misconfigured)


def test_a_broker_that_has_no_leaders_yet_is_an_outage():
    error = translate(KafkaError(KafkaError._NOENT, "No leaders found"), Settings())
    assert not isinstance(error, Misconfigured)


def test_deleted_text_leaves_partitions_that_nothing_writes_to(own_namespace):
    stores, topics = own_namespace.open(), (Topic.PAGES, Topic.DEAD)
    lags = {"min.compaction.lag.ms": "0", "max.compaction.lag.ms": "200"}
    make_topics(stores, topics, lags | {"cleanup.policy": "compact", "segment.ms": "200"})
    records = [(b"gone", b"secret"), (b"kept", b"public"), (b"gone", None)]
    stores.log.publish([Message(topic, *record) for topic in topics for record in records])

    def is_gone():
        left = [list(filter(None, values_in(stores.log, topic))) for topic in topics]
        return left == [[b"public"], [b"public"]] or stores.log.trim()

    wait_until(is_gone, "compaction")
