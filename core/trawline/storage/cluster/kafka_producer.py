"""Publishes to Kafka, and tells a message that is at fault from a broker that is."""

import logging
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from trawline.errors import MessageRefused
from trawline.settings import Settings
from trawline.storage.cluster import kafka_config as config
from trawline.storage.cluster.kafka_errors import BAD_MESSAGE
from trawline.storage.ports.log import Message, Topic

Position = tuple[int, int]

log = logging.getLogger("trawline")


class KafkaProducer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._names = {topic: config.topic_name(settings, topic) for topic in Topic}
        self._producer: Producer | None = None
        self._lock = threading.Lock()

    def publish(self, messages: Sequence[Message]) -> list[Position]:
        with self._lock:
            answers = self._send(messages)
            if any(isinstance(answer, KafkaError) for answer in answers):
                self._resend_singly(messages, answers)
        positions = [(-1, -1) if isinstance(answer, KafkaError) else answer for answer in answers]
        refused = {
            number: self._cause(messages[number], answer)
            for number, answer in enumerate(answers)
            if isinstance(answer, KafkaError)
        }
        for cause in refused.values():
            log.warning("%s", cause)
        if refused:
            raise MessageRefused(refused, positions)
        return positions

    def _resend_singly(
        self, messages: Sequence[Message], answers: list[Position | KafkaError]
    ) -> None:
        """A broker refuses a whole batch of records, so only a lone message is surely at fault."""
        resent = set()
        for number, message in enumerate(messages):
            # Later messages with the same key go again too, to stay in order.
            if isinstance(answers[number], KafkaError) or (message.topic, message.key) in resent:
                [answers[number]] = self._send([message])
                if not isinstance(answers[number], KafkaError):
                    resent.add((message.topic, message.key))

    def _send(self, messages: Sequence[Message]) -> list[Position | KafkaError]:
        """Raises any error that is not the fault of a message."""
        answers: list[Any] = [None] * len(messages)

        def delivered(number: int, error: KafkaError | None, message: Any) -> None:
            answers[number] = error or (message.partition(), message.offset())

        producer, self._producer = self._producer or self._connect(), None
        for number, (topic, key, value, partition) in enumerate(messages):
            where = -1 if partition is None else partition
            report = partial(delivered, number)
            try:
                producer.produce(self._names[topic], value, key, where, on_delivery=report)
            except KafkaException as error:
                answers[number] = error.args[0]
        producer.flush()
        for answer in answers:
            if isinstance(answer, KafkaError) and answer.code() not in BAD_MESSAGE:
                raise KafkaException(answer)
        self._producer = producer  # One that has failed may be beyond use, so it is dropped.
        return answers

    def _connect(self) -> Producer:
        return Producer(config.client_config(self._settings, config.PRODUCER))

    def _cause(self, message: Message, error: KafkaError) -> str:
        size, topic = len(message.value or b""), self._names[message.topic]
        hint = "" if error.code() == KafkaError.INVALID_RECORD else "; see its max.message.bytes"
        return f"the Kafka topic {topic} refused {size:,} bytes ({error.str()}){hint}"
