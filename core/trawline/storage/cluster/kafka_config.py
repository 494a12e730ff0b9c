"""How Trawline sets up Kafka's clients."""

import json
import logging
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline.storage.ports.log import Topic

# The largest page limit that a job may set, and room for its headers.
MAX_MESSAGE_BYTES = 60 << 20
TIMEOUT = 10.0


def topic_name(settings: Settings, topic: Topic) -> str:
    """It ends in the format that brought the topic. Renaming one would renumber its records."""
    return f"{settings.namespace}.{topic}.v{2 if topic == Topic.CHANGES else 1}"


def group_id(settings: Settings, group: str | None) -> str:
    return f"{settings.namespace}.{group}"


def client_config(settings: Settings, own: dict[str, Any]) -> dict[str, Any]:
    try:
        extra = dict(json.loads(settings.kafka_options or "{}"))
    except (TypeError, ValueError):
        raise InvalidInput("TRAWLINE_KAFKA_OPTIONS must be a JSON object of settings") from None
    return {
        "bootstrap.servers": settings.kafka,
        "message.max.bytes": MAX_MESSAGE_BYTES,
        "reconnect.backoff.max.ms": 1000,
        "socket.nagle.disable": True,
        "enable.metrics.push": False,
        # Outages are reported once, by the caller, instead of at every reconnect.
        "logger": logging.getLogger("librdkafka"),
        "log_level": 2,
        **own,
        **extra,
    }


def _raise_refusal(error: KafkaError) -> None:
    if error.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL):
        raise KafkaException(error)


ADMIN = {"error_cb": _raise_refusal}
PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "linger.ms": 50,  # Every publish ends in a flush, which sends at once.
    "message.timeout.ms": 30_000,
    "queue.buffering.max.messages": 0,
}
READER = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",
    "fetch.wait.max.ms": 5,
    "fetch.queue.backoff.ms": 5,
    "max.partition.fetch.bytes": 256 << 10,
    "queued.max.messages.kbytes": 1024,
}


def consumer_config(settings: Settings, topics: int) -> dict[str, Any]:
    return {
        "enable.auto.offset.store": False,
        "auto.offset.reset": "earliest",
        "auto.commit.interval.ms": 500,
        # The sticky assignor balances counts alone, and could give one member all of a busy topic.
        "partition.assignment.strategy": "cooperative-sticky" if topics == 1 else "range",
        "session.timeout.ms": int(settings.lease_seconds * 1000),
        "max.poll.interval.ms": max(300_000, int(settings.parse_seconds * 20_000)),
        "heartbeat.interval.ms": 500,
        "fetch.max.bytes": MAX_MESSAGE_BYTES,
        "max.partition.fetch.bytes": 1 << 20,
        "queued.max.messages.kbytes": 16 << 10,
        "fetch.queue.backoff.ms": 20,
    }
