"""The Log port: topics of keyed messages."""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol


class Topic(StrEnum):
    SUBMIT = "submit"
    FRONTIER = "frontier"
    PAGES = "pages"
    RESULTS = "results"
    SLOW = "slow"
    INDEX = "index"
    DEAD = "dead"
    CHANGES = "changes"


# These keep the newest message of each key for ever; the others are dropped once consumed.
KEPT_TOPICS = frozenset({Topic.PAGES, Topic.DEAD, Topic.CHANGES})
# Topics that one consumer reads together.
CONSUMERS = {
    "api": (Topic.SUBMIT,),
    "fetcher": (Topic.FRONTIER,),
    "parser": (Topic.PAGES, Topic.RESULTS),
    "slow-parser": (Topic.SLOW,),
    "indexer": (Topic.INDEX,),
}
MAX_BATCH_BYTES = 16 << 20


class Message(NamedTuple):
    topic: Topic
    key: bytes
    # None deletes the key from a kept topic.
    value: bytes | None
    # By default, the key picks it.
    partition: int | None = None


class Record(NamedTuple):
    topic: Topic
    key: bytes
    value: bytes | None
    partition: int
    offset: int


class Consumer(Protocol):
    """One member of a group. Used from one thread, except for `partitions`."""

    def poll(self, limit: int, timeout: float) -> list[Record]:
        """Wait for one record, then take what else is ready without waiting."""

    def commit(self, records: Sequence[Record]) -> None:
        """Mark a polled batch as done. What is not marked is delivered again after a crash."""

    def partitions(self) -> frozenset[int]:
        """The partitions that this member has now."""

    def close(self) -> None: ...


class Log(Protocol):
    def publish(self, messages: Sequence[Message]) -> list[tuple[int, int]]:
        """Return each message's partition and offset, once all are stored.

        Messages with one key share a partition, and a later one has a higher offset.
        Raises `MessageRefused` for those that can never be accepted, having stored the rest.
        """

    def consumer(self, group: str) -> Consumer:
        """Join one of the `CONSUMERS`."""

    def bounds(self, topic: Topic) -> list[range]:
        """The offsets that each partition spans."""

    def read(self, topic: Topic, partition: int, offsets: Collection[int]) -> Iterator[Record]:
        """Those of the records that still exist, in order."""

    def scan(
        self, topic: Topic, partition: int, offsets: range, key_prefix: bytes
    ) -> Iterator[Record]:
        """The records of a span whose keys start so, in order. The span may be of any size."""

    def partition_count(self, topic: Topic) -> int: ...

    def consumed(self, topic: Topic) -> list[int]:
        """The offset before which each partition's records are committed."""

    def trim(self) -> None:
        """Free the space of consumed records, in topics that are not kept."""

    def compact(self, topic: Topic, key_prefix: bytes) -> None:
        """Allow superseded and deleted records of a kept topic to go."""

    def check(self) -> str:
        """What the store is, having checked that it answers."""

    def close(self) -> None: ...


def group_of(topic: Topic) -> str | None:
    return next((group for group, topics in CONSUMERS.items() if topic in topics), None)
