"""The Log on Kafka."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from trawline.errors import Misconfigured, Unavailable
from trawline.settings import Settings
from trawline.storage.cluster import kafka_config as config
from trawline.storage.cluster.kafka_config import TIMEOUT
from trawline.storage.cluster.kafka_consumer import GroupMember, record_of
from trawline.storage.cluster.kafka_errors import translated
from trawline.storage.cluster.kafka_producer import KafkaProducer
from trawline.storage.cluster.kafka_topics import (
    TOPICS_WITH_TEXT,
    TopicSetup,
    describe_copies,
    prepare_topics,
)
from trawline.storage.ports.log import KEPT_TOPICS, Message, Record, Topic, group_of

# Reading past this many unwanted records is quicker than asking the broker to seek.
_SEEK_GAP = 100
_SPECS: Any = OffsetSpec
# No page or dead letter has this key, so deleting it changes nothing.
_ROLL_KEY = b"-"


class KafkaLog:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._names = {topic: config.topic_name(settings, topic) for topic in Topic}
        self._setups: dict[Topic, TopicSetup] = {}
        self._producer = KafkaProducer(settings)
        self._idle_readers: SimpleQueue[Consumer] = SimpleQueue()
        self._observers: dict[str, Consumer] = {}
        self._rolled: dict[tuple[Topic, int], float] = {}

    @cached_property
    def _admin(self) -> AdminClient:
        return AdminClient(config.client_config(self._settings, config.ADMIN))

    def _topics(self, reread: bool = False) -> dict[Topic, TopicSetup]:
        """The first call creates or mends the topics."""
        if reread or not self._setups:
            self._setups = prepare_topics(self._admin, self._settings)
        return self._setups

    def publish(self, messages: Sequence[Message]) -> list[tuple[int, int]]:
        with translated(self._settings):
            self._topics()
            return self._producer.publish(messages)

    def consumer(self, group: str) -> GroupMember:
        with translated(self._settings):
            self._topics()
            return GroupMember(self._settings, group)

    def _all_partitions(self, topic: Topic) -> list[TopicPartition]:
        return [
            TopicPartition(self._names[topic], n) for n in range(self._topics()[topic].partitions)
        ]

    def _offsets(self, topic: Topic, spec: Any) -> list[int]:
        try:
            return self._ask_leaders(topic, spec)
        except KafkaException:
            # After a leader has changed, the admin client goes on naming the old one for minutes.
            self._admin.list_topics(self._names[topic], timeout=3)
            return self._ask_leaders(topic, spec)

    def _ask_leaders(self, topic: Topic, spec: Any) -> list[int]:
        partitions = self._all_partitions(topic)
        results = self._admin.list_offsets(dict.fromkeys(partitions, spec), request_timeout=TIMEOUT)
        return [results[partition].result().offset for partition in partitions]

    def bounds(self, topic: Topic) -> list[range]:
        with translated(self._settings):
            starts = self._offsets(topic, _SPECS.earliest())
            return list(map(range, starts, self._offsets(topic, _SPECS.latest())))

    def read(self, topic: Topic, partition: int, offsets: Collection[int]) -> Iterator[Record]:
        wanted = sorted(offsets, reverse=True)
        with translated(self._settings), self._reader() as reader:
            position = None
            while wanted:
                if position is None or wanted[-1] - position > _SEEK_GAP:
                    position = wanted[-1]
                    reader.assign([TopicPartition(self._names[topic], partition, position)])
                if (message := self._next(reader, position)) is None:
                    return
                position = message.offset()
                while wanted and wanted[-1] <= position:
                    if wanted.pop() == position:
                        yield record_of(topic, message)

    def scan(
        self, topic: Topic, partition: int, offsets: range, key_prefix: bytes
    ) -> Iterator[Record]:
        position = offsets.start
        with translated(self._settings), self._reader() as reader:
            reader.assign([TopicPartition(self._names[topic], partition, position)])
            while position < offsets.stop and (message := self._next(reader, position)) is not None:
                position = message.offset() + 1
                if position <= offsets.stop and (message.key() or b"").startswith(key_prefix):
                    yield record_of(topic, message)

    def _next(self, reader: Consumer, position: int) -> Any:
        """None at the end of the partition."""
        message: Any = reader.poll(TIMEOUT)
        if message is None:
            raise Unavailable(f"Kafka at {self._settings.kafka} is not answering")
        if error := message.error():
            if error.code() == KafkaError._PARTITION_EOF:
                return None
            raise KafkaException(error)
        # An offset past the end makes the reader start over.
        return message if message.offset() >= position else None

    def partition_count(self, topic: Topic) -> int:
        with translated(self._settings):
            return self._topics()[topic].partitions

    @contextmanager
    def _reader(self) -> Iterator[Consumer]:
        try:
            reader = self._idle_readers.get_nowait()
        except Empty:
            own = config.READER | {"group.id": config.group_id(self._settings, "reader")}
            own["fetch.max.bytes"] = config.MAX_MESSAGE_BYTES
            reader = Consumer(config.client_config(self._settings, own))
        try:
            yield reader
        finally:
            reader.unassign()
            self._idle_readers.put(reader)

    def consumed(self, topic: Topic) -> list[int]:
        # The admin client's call for this crashes the process while a group has no coordinator.
        with translated(self._settings):
            group, partitions = (
                config.group_id(self._settings, group_of(topic)),
                self._all_partitions(topic),
            )
            if group not in self._observers:
                own = config.READER | {"group.id": group}
                self._observers[group] = Consumer(config.client_config(self._settings, own))
            observer = self._observers[group]  # It never subscribes, so it is no member.
            observer.poll(0)  # Drops the errors that an outage has queued.
            offsets = {p.partition: p.offset for p in observer.committed(partitions, TIMEOUT)}
            return [max(0, offsets[number]) for number in sorted(offsets)]

    def trim(self) -> None:
        with translated(self._settings):
            self._topics(reread=True)
            self._roll_idle_segments()
        done = [
            TopicPartition(self._names[topic], number, offset)
            for topic in set(Topic) - KEPT_TOPICS
            for number, offset in enumerate(self.consumed(topic))
            if offset
        ]
        with translated(self._settings):
            for result in self._admin.delete_records(done).values() if done else ():
                result.result(TIMEOUT * 10)

    def _roll_idle_segments(self) -> None:
        """Kafka frees nothing in a partition's newest segment, and only a write starts another."""
        now, idle = time.time(), []
        for topic in TOPICS_WITH_TEXT:
            since = now - self._topics()[topic].segment_ms / 1000
            recent = self._offsets(topic, _SPECS.for_timestamp(int(since * 1000)))
            for number, end in enumerate(self._offsets(topic, _SPECS.latest())):
                if end and recent[number] < 0 and self._rolled.get((topic, number), 0) < since:
                    idle.append((topic, number))
        if idle:
            self.publish([Message(topic, _ROLL_KEY, None, number) for topic, number in idle])
        self._rolled |= dict.fromkeys(idle, now)

    def compact(self, topic: Topic, key_prefix: bytes) -> None:
        """The broker compacts by itself."""

    def check(self) -> str:
        with translated(self._settings):
            setups = self._topics(reread=True)
            cluster = self._admin.list_topics(self._names[Topic.PAGES], timeout=3)
        if problems := [setup.problem for setup in setups.values() if setup.problem]:
            raise Misconfigured(problems[0])
        copies = describe_copies(cluster.topics[self._names[Topic.PAGES]])
        return f"Kafka at {self._settings.kafka}, {len(cluster.brokers)} broker(s), {copies}"

    def close(self) -> None:
        while self._observers:
            self._observers.popitem()[1].close()
        with suppress(Empty):
            while True:
                self._idle_readers.get_nowait().close()
