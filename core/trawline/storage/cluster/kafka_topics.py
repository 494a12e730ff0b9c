"""Creates Trawline's topics, and checks and mends the settings of those that exist."""

import logging
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ConfigSource,
    NewTopic,
    TopicMetadata,
)

from trawline.errors import Misconfigured
from trawline.settings import Settings
from trawline.storage.cluster.kafka_config import MAX_MESSAGE_BYTES, TIMEOUT, topic_name
from trawline.storage.cluster.kafka_errors import is_outage
from trawline.storage.ports.log import KEPT_TOPICS, Topic
from trawline.storage.version import check_format

TOPICS_WITH_TEXT = frozenset(Topic) - {Topic.SUBMIT, Topic.FRONTIER}
_DAY = 86_400_000
# Where Kafka keeps each group's place. A group stops if its partition of this is lost.
_OFFSETS_TOPIC = "__consumer_offsets"

log = logging.getLogger("trawline")


class TopicSetup(NamedTuple):
    """What a topic was found to have."""

    partitions: int
    segment_ms: int
    # What `doctor` should report, though work can go on.
    problem: str


def prepare_topics(admin: AdminClient, settings: Settings) -> dict[Topic, TopicSetup]:
    """Raises `Misconfigured` if a topic would lose messages and cannot be mended."""
    existing = _existing_topics(admin, settings)
    wanted = {topic: _new_topic(settings, topic) for topic in Topic}
    _create(admin, [new for new in wanted.values() if new.topic not in existing])
    found = _describe(admin, [new.topic for new in wanted.values() if new.topic in existing])
    setups = {}
    for topic, new in wanted.items():
        made = existing.get(new.topic)
        config, unread = _defaults(topic, _copies(made) or settings.replicas), ""
        try:
            if new.topic in found:
                config |= _mend(admin, topic, new.topic, found[new.topic].result(), config)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise
            unread = error.args[0].str()
        partitions = len(made.partitions if made else ()) or new.num_partitions
        problem = _problem(topic, new.topic, config, unread)
        for each in (made, existing.get(_OFFSETS_TOPIC)):
            problem = problem or _too_few_copies(each, settings)
        setups[topic] = TopicSetup(partitions, int(config["segment.ms"]), problem)
    return setups


def _problem(topic: Topic, name: str, config: dict[str, str], unread: str) -> str:
    if unread:
        return f"cannot check the Kafka topic {name} ({unread}); allow this user DescribeConfigs"
    if (
        topic in TOPICS_WITH_TEXT
        and (limit := int(config["max.message.bytes"])) < MAX_MESSAGE_BYTES
    ):
        return (
            f"the Kafka topic {name} has max.message.bytes={limit}, so larger pages fail; "
            f"set it to {MAX_MESSAGE_BYTES}"
        )
    return ""


def _copies(made: TopicMetadata | None) -> int:
    """The fewest that any partition is meant to have, or 0 if that is not known."""
    partitions = made.partitions.values() if made else ()
    return min((len(partition.replicas) for partition in partitions), default=0)


def _too_few_copies(made: TopicMetadata | None, settings: Settings) -> str:
    if made and 0 < (copies := _copies(made)) < settings.replicas:
        return (
            f"the Kafka topic {made.topic} has a replication factor of {copies}, and "
            f"TRAWLINE_REPLICAS is {settings.replicas}; add replicas with kafka-reassign-partitions"
        )
    return ""


def describe_copies(made: TopicMetadata) -> str:
    in_sync = min((len(partition.isrs) for partition in made.partitions.values()), default=0)
    return f"{in_sync} of {_copies(made)} replica(s) in sync"


def _required(topic: Topic) -> dict[str, str]:
    """With any other value, Kafka would drop messages that are needed, or keep deleted ones."""
    if topic in KEPT_TOPICS:
        return {"cleanup.policy": "compact"}
    # The sweeper trims what has been consumed.
    return {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}


def _defaults(topic: Topic, copies: int) -> dict[str, str]:
    """An operator may give a topic other values."""
    values = {
        "max.message.bytes": MAX_MESSAGE_BYTES,
        "segment.ms": _DAY,
        "segment.bytes": 128 << 20,
        "min.insync.replicas": copies // 2 + 1,
    }
    if topic in KEPT_TOPICS:
        values |= {"min.compaction.lag.ms": 7 * _DAY, "max.compaction.lag.ms": 14 * _DAY}
    return {name: str(value) for name, value in values.items()}


def _existing_topics(admin: AdminClient, settings: Settings) -> dict[str, TopicMetadata]:
    try:
        existing = admin.list_topics(timeout=TIMEOUT / 2).topics
    except KafkaException:
        admin.poll(0)  # Raises the real cause, if that was a refused login or certificate.
        raise
    for name in existing:
        stem, _, version = name.rpartition(".v")
        if stem.startswith(f"{settings.namespace}.") and version.isdecimal():
            check_format(int(version), f"the Kafka topic {name}")
    return dict(existing)


def _new_topic(settings: Settings, topic: Topic) -> NewTopic:
    partitions = {
        Topic.FRONTIER: settings.frontier_partitions,
        Topic.SUBMIT: 1,
        Topic.DEAD: 1,
    }.get(topic, settings.partitions)
    return NewTopic(
        topic_name(settings, topic),
        num_partitions=partitions,
        replication_factor=settings.replicas,
        config=_defaults(topic, settings.replicas) | _required(topic),
    )


def _create(admin: AdminClient, topics: list[NewTopic]) -> None:
    for created in admin.create_topics(topics, request_timeout=30).values() if topics else ():
        try:
            created.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise


def _describe(admin: AdminClient, names: list[str]) -> dict[str, Any]:
    """A future of each topic's settings."""
    resources = [ConfigResource(ConfigResource.Type.TOPIC, name) for name in names]
    answers = admin.describe_configs(resources, request_timeout=TIMEOUT) if names else {}
    return {resource.name: answer for resource, answer in answers.items()}


def _mend(
    admin: AdminClient, topic: Topic, name: str, found: dict[str, Any], defaults: dict[str, str]
) -> dict[str, str]:
    """Returns the settings that the topic has afterwards."""
    values = {key: entry.value for key, entry in found.items()}
    own = {key for key, e in found.items() if e.source == ConfigSource.DYNAMIC_TOPIC_CONFIG.value}
    wrong = {
        key: value for key, value in _required(topic).items() if values.get(key, value) != value
    }
    unset = {key: value for key, value in defaults.items() if key in found.keys() - own}
    if wrong and (refusal := _alter(admin, name, wrong)):
        raise Misconfigured(
            f"the Kafka topic {name} would lose messages, and Trawline may not change it "
            f"({refusal}); set {_listed(wrong)}"
        )
    return values | ({} if not unset or _alter(admin, name, unset) else unset)


def _alter(admin: AdminClient, name: str, values: dict[str, str]) -> str:
    """Returns why the broker refused, if it did."""
    entries = [
        ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
        for key, value in values.items()
    ]
    resource = ConfigResource(ConfigResource.Type.TOPIC, name, incremental_configs=entries)
    try:
        admin.incremental_alter_configs([resource], request_timeout=TIMEOUT)[resource].result()
    except KafkaException as error:
        if is_outage(error.args[0]):
            raise
        return str(error.args[0].str())
    log.warning("set %s on the Kafka topic %s", _listed(values), name)
    return ""


def _listed(values: dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())
