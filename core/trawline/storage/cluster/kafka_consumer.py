"""A member of a Kafka consumer group."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from trawline.settings import Settings
from trawline.storage.cluster import kafka_config as config
from trawline.storage.cluster.kafka_errors import MISSING_TOPIC, is_outage, translated
from trawline.storage.ports.log import CONSUMERS, Record, Topic

_REJOIN_SECONDS = 10
_PROBE_SECONDS = 1
# Of the errors that concern the whole client, librdkafka gets over the others by itself.
_CLIENT_ERRORS = {KafkaError._ALL_BROKERS_DOWN, KafkaError._AUTHENTICATION, KafkaError._SSL}


class GroupMember:
    """librdkafka reports an error once. This raises it at each poll until it has passed."""

    def __init__(self, settings: Settings, group: str) -> None:
        self._settings = settings
        self._group = group
        self._names = {topic: config.topic_name(settings, topic) for topic in CONSUMERS[group]}
        self._topics = {name: topic for topic, name in self._names.items()}
        self._assigned: frozenset[int] = frozenset()
        self._error: KafkaError | None = None
        self._error_time = 0.0
        self._consumer = self._join()

    def _join(self) -> Consumer:
        own = config.consumer_config(self._settings, len(self._topics))
        own |= {"group.id": config.group_id(self._settings, self._group)}
        own |= {"error_cb": self._note_client_error}
        consumer = Consumer(config.client_config(self._settings, own))
        consumer.subscribe(list(self._topics), on_assign=self._gain, on_revoke=self._lose)
        return consumer

    def _gain(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._assigned |= {p.partition for p in partitions}

    def _lose(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._assigned -= {p.partition for p in partitions}

    def _note_client_error(self, error: KafkaError) -> None:
        if error.fatal() or error.code() in _CLIENT_ERRORS:
            self._note(error)

    def _note(self, error: KafkaError) -> None:
        if self._error is None or is_outage(self._error):
            self._error, self._error_time = error, time.monotonic()

    def poll(self, limit: int, timeout: float) -> list[Record]:
        with translated(self._settings):
            # consume() waits out its whole timeout unless it fills, so wait for just one first.
            first = self._consumer.poll(timeout)
            messages: list[Any] = (
                [] if first is None else [first, *self._consumer.consume(limit - 1, 0)]
            )
            for error in filter(None, (message.error() for message in messages)):
                self._note(error)
            records = [record_of(self._topics[m.topic()], m) for m in messages if not m.error()]
            if not records and self._error:
                self._recover(self._error)
            return records

    def _recover(self, error: KafkaError) -> None:
        """Raises unless the error may have passed."""
        if is_outage(error):
            self._topics_exist()  # Raises while no broker answers.
        elif self._may_be_mended(error):
            self.close()
            self._consumer = self._join()  # A new member meets the error again, if it is there.
        else:
            raise KafkaException(error)
        self._error = None

    def _may_be_mended(self, error: KafkaError) -> bool:
        is_due = time.monotonic() > self._error_time + _REJOIN_SECONDS
        return is_due or (error.code() in MISSING_TOPIC and self._topics_exist())

    def _topics_exist(self) -> bool:
        return not any(
            self._consumer.list_topics(name, timeout=_PROBE_SECONDS).topics[name].error
            for name in self._topics
        )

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


def record_of(topic: Topic, message: Any) -> Record:
    return Record(
        topic, message.key() or b"", message.value(), message.partition(), message.offset()
    )
