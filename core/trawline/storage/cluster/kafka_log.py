"""The Log on Kafka."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from queue import Empty, SimpleQueue
from typing import Any

from confluent_kafka import (
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from trawline.errors import InvalidInput, Unavailable
from trawline.settings import Settings
from trawline.storage.cluster import kafka_config as config
from trawline.storage.cluster.kafka_config import TIMEOUT
from trawline.storage.ports.log import CONSUMERS, KEPT_TOPICS, Message, Record, Topic, group_of

# Reading past this many unwanted records is quicker than asking the broker to seek.
_SEEK_GAP = 100


@contextmanager
def _translated(settings: Settings) -> Iterator[None]:
    try:
        yield
    except KafkaException as failure:
        error = failure.args[0]
        if error.code() == KafkaError._INVALID_ARG:
            raise InvalidInput(f"TRAWLINE_KAFKA_OPTIONS: {error.str()}") from failure
        raise Unavailable(f"Kafka at {settings.kafka}: {error.str()}") from failure


class KafkaLog:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._names = {topic: config.topic_name(settings, topic) for topic in Topic}
        self._producer: Producer | None = None
        self._publishing = threading.Lock()
        self._idle_readers: SimpleQueue[Consumer] = SimpleQueue()
        self._observers: dict[str, Consumer] = {}

    @cached_property
    def _admin(self) -> AdminClient:
        return AdminClient(config.client_config(self._settings, config.ADMIN))

    @cached_property
    def _partitions(self) -> dict[Topic, int]:
        return config.create_topics(self._admin, self._settings)

    def publish(self, messages: Sequence[Message]) -> list[tuple[int, int]]:
        positions = [(-1, -1)] * len(messages)
        errors = []

        def delivered(number: int, error: KafkaError | None, message: Any) -> None:
            if error:
                errors.append(error)
            else:
                positions[number] = (message.partition(), message.offset())

        with self._publishing, _translated(self._settings):
            producer, self._producer = self._producer or self._new_producer(), None
            for number, (topic, key, value, partition) in enumerate(messages):
                where = -1 if partition is None else partition
                producer.produce(
                    self._names[topic], value, key, where, on_delivery=partial(delivered, number)
                )
            producer.flush()
            if errors:
                raise KafkaException(errors[0])
            self._producer = producer  # One that has failed may be beyond use, so it is dropped.
        return positions

    def _new_producer(self) -> Producer:
        self._partitions  # noqa: B018 (creates the topics)
        return Producer(config.client_config(self._settings, config.PRODUCER))

    def consumer(self, group: str) -> "_GroupMember":
        with _translated(self._settings):
            self._partitions  # noqa: B018 (creates the topics)
            topics = {self._names[topic]: topic for topic in CONSUMERS[group]}
            own = config.consumer_config(self._settings, len(topics))
            own["group.id"] = self._group_id(group)
            consumer = Consumer(config.client_config(self._settings, own))
            return _GroupMember(consumer, topics, self._settings)

    def _group_id(self, group: str | None) -> str:
        return f"{self._settings.namespace}.{group}"

    def _all_partitions(self, topic: Topic) -> list[TopicPartition]:
        return [TopicPartition(self._names[topic], n) for n in range(self._partitions[topic])]

    def bounds(self, topic: Topic) -> list[range]:
        specs: Any = OffsetSpec

        def offsets(spec: Any) -> list[int]:
            partitions = self._all_partitions(topic)
            results = self._admin.list_offsets(
                dict.fromkeys(partitions, spec), request_timeout=TIMEOUT
            )
            return [results[partition].result().offset for partition in partitions]

        with _translated(self._settings):
            return list(map(range, offsets(specs.earliest()), offsets(specs.latest())))

    def read(self, topic: Topic, partition: int, offsets: Collection[int]) -> Iterator[Record]:
        wanted = sorted(offsets, reverse=True)
        with _translated(self._settings), self._reader() as reader:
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
                        yield _record(topic, message)

    def scan(
        self, topic: Topic, partition: int, offsets: range, key_prefix: bytes
    ) -> Iterator[Record]:
        position = offsets.start
        with _translated(self._settings), self._reader() as reader:
            reader.assign([TopicPartition(self._names[topic], partition, position)])
            while position < offsets.stop and (message := self._next(reader, position)) is not None:
                position = message.offset() + 1
                if position <= offsets.stop and (message.key() or b"").startswith(key_prefix):
                    yield _record(topic, message)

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
        with _translated(self._settings):
            return self._partitions[topic]

    @contextmanager
    def _reader(self) -> Iterator[Consumer]:
        try:
            reader = self._idle_readers.get_nowait()
        except Empty:
            own = config.READER | {"group.id": self._group_id("reader")}
            own["fetch.max.bytes"] = config.MAX_MESSAGE_BYTES
            reader = Consumer(config.client_config(self._settings, own))
        try:
            yield reader
        finally:
            reader.unassign()
            self._idle_readers.put(reader)

    def consumed(self, topic: Topic) -> list[int]:
        # The admin client's call for this crashes the process while a group has no coordinator.
        with _translated(self._settings):
            group, partitions = self._group_id(group_of(topic)), self._all_partitions(topic)
            if group not in self._observers:
                own = config.READER | {"group.id": group}
                self._observers[group] = Consumer(config.client_config(self._settings, own))
            observer = self._observers[group]  # It never subscribes, so it is no member.
            observer.poll(0)  # Drops the errors that an outage has queued.
            offsets = {p.partition: p.offset for p in observer.committed(partitions, TIMEOUT)}
            return [max(0, offsets[number]) for number in sorted(offsets)]

    def trim(self) -> None:
        done = [
            TopicPartition(self._names[topic], number, offset)
            for topic in set(Topic) - KEPT_TOPICS
            for number, offset in enumerate(self.consumed(topic))
            if offset
        ]
        with _translated(self._settings):
            for result in self._admin.delete_records(done).values() if done else ():
                result.result(TIMEOUT * 10)

    def compact(self, topic: Topic, key_prefix: bytes) -> None:
        """The broker compacts by itself."""

    def check(self) -> str:
        with _translated(self._settings):
            self._partitions  # noqa: B018 (creates the topics and checks their format)
            brokers = self._admin.list_topics(self._names[Topic.DEAD], timeout=3).brokers
        return f"Kafka at {self._settings.kafka}, {len(brokers)} broker(s)"

    def close(self) -> None:
        while self._observers:
            self._observers.popitem()[1].close()
        with suppress(Empty):
            while True:
                self._idle_readers.get_nowait().close()


def _record(topic: Topic, message: Any) -> Record:
    return Record(
        topic, message.key() or b"", message.value(), message.partition(), message.offset()
    )


class _GroupMember:
    def __init__(self, consumer: Consumer, topics: dict[str, Topic], settings: Settings) -> None:
        self._consumer = consumer
        self._topics = topics
        self._names = {topic: name for name, topic in topics.items()}
        self._settings = settings
        self._assigned: frozenset[int] = frozenset()
        consumer.subscribe(list(topics), on_assign=self._gain, on_revoke=self._lose)

    def _gain(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._assigned |= {p.partition for p in partitions}

    def _lose(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._assigned -= {p.partition for p in partitions}

    def poll(self, limit: int, timeout: float) -> list[Record]:
        with _translated(self._settings):
            # consume() waits out its whole timeout unless it fills, so wait for just one first.
            first = self._consumer.poll(timeout)
            if first is None:
                return []
            messages: list[Any] = [first, *self._consumer.consume(limit - 1, 0)]
            for error in filter(None, (message.error() for message in messages)):
                if error.fatal() or error.code() == KafkaError.INVALID_SESSION_TIMEOUT:
                    raise KafkaException(error)
            return [_record(self._topics[m.topic()], m) for m in messages if not m.error()]

    def commit(self, records: Sequence[Record]) -> None:
        ends = {(record.topic, record.partition): record.offset + 1 for record in records}
        for (topic, partition), offset in ends.items():
            # Refused if the partition has moved on; its new owner then repeats the records.
            with suppress(KafkaException):
                position = TopicPartition(self._names[topic], partition, offset)
                self._consumer.store_offsets(offsets=[position])

    def partitions(self) -> frozenset[int]:
        return self._assigned

    def close(self) -> None:
        self._assigned = frozenset()
        with suppress(KafkaException):
            self._consumer.close()
