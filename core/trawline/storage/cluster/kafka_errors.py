"""What Kafka's and librdkafka's error codes mean for the caller."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import KafkaError, KafkaException

from trawline.errors import InvalidInput, Misconfigured, Unavailable
from trawline.settings import Settings

BAD_MESSAGE = {
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
}
MISSING_TOPIC = {
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError._UNKNOWN_TOPIC,
    KafkaError._UNKNOWN_PARTITION,
}
_OUTAGES = {
    # librdkafka's own, for a broker that it cannot reach.
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._TRANSPORT,
    KafkaError._RESOLVE,
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._MSG_TIMED_OUT,
    KafkaError._WAIT_COORD,
    KafkaError._MAX_POLL_EXCEEDED,
    KafkaError._DESTROY_BROKER,
    KafkaError._NOENT,  # No partition that was asked about has a leader yet.
    # Those that the protocol calls retriable (kafka.apache.org/protocol, "Error Codes").
    KafkaError.INVALID_MSG,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.REPLICA_NOT_AVAILABLE,
    KafkaError.NETWORK_EXCEPTION,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
    KafkaError.NOT_ENOUGH_REPLICAS,
    KafkaError.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
    KafkaError.NOT_CONTROLLER,
    KafkaError.KAFKA_STORAGE_ERROR,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError.THROTTLING_QUOTA_EXCEEDED,
}
_REMEDIES = {
    KafkaError._AUTHENTICATION: "check the login in TRAWLINE_KAFKA_OPTIONS",
    KafkaError._SSL: "check the TLS settings in TRAWLINE_KAFKA_OPTIONS",
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "allow this user the namespace's topics",
    KafkaError.GROUP_AUTHORIZATION_FAILED: "allow this user the namespace's groups",
    KafkaError.INVALID_SESSION_TIMEOUT: "TRAWLINE_LEASE_SECONDS is outside the broker's range",
    KafkaError.INVALID_REPLICATION_FACTOR: "start more brokers, or lower TRAWLINE_REPLICAS",
    KafkaError.INVALID_TIMESTAMP: "set this machine's clock",
    **dict.fromkeys(MISSING_TOPIC, "a topic is missing; restart a service to create it"),
}


def is_outage(error: KafkaError) -> bool:
    return error.code() in _OUTAGES or error.retriable()


def translate(error: KafkaError, settings: Settings) -> Unavailable:
    message = f"Kafka at {settings.kafka}: {error.str()}"
    if error.code() in _REMEDIES:
        return Misconfigured(f"{message}; {_REMEDIES[error.code()]}")
    return Unavailable(message) if is_outage(error) else Misconfigured(message)


@contextmanager
def translated(settings: Settings) -> Iterator[None]:
    try:
        yield
    except KafkaException as failure:
        error = failure.args[0]
        if error.code() == KafkaError._INVALID_ARG:
            raise InvalidInput(f"TRAWLINE_KAFKA_OPTIONS: {error.str()}") from failure
        raise translate(error, settings) from failure
