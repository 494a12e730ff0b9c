"""Messages that are themselves at fault, set aside so that the rest can go on."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Protobuf

from trawline.crawl.urls import fingerprint
from trawline.runtime import metrics
from trawline.storage.ports.log import Log, Message, Record, Topic
from trawline.v1.api_pb2 import DeadLetter
from trawline.v1.pipeline_pb2 import DeadMessage

M = TypeVar("M", bound=Protobuf)

log = logging.getLogger("trawline")


def dead_letter(record: Record, error: str, url: str = "", job: str = "") -> Message:
    # The id comes from the record's place, so a redelivery makes no second letter.
    id_ = fingerprint(f"{record.topic} {record.partition} {record.offset}")[:12]
    letter = DeadLetter(id=id_, topic=record.topic, url=url, error=error, fail_time=time.time())
    log.warning("dead letter %s from %s: %s", id_, url or record.topic, error, extra={"job": job})
    metrics.DEAD_LETTERS_SENT.inc()
    dead = DeadMessage(letter=letter, key=record.key, value=record.value or b"")
    return Message(Topic.DEAD, id_.encode(), dead.SerializeToString())


def decode(
    records: Sequence[Record], kind: type[M]
) -> tuple[list[tuple[Record, M]], list[Message]]:
    """The records with their messages, and dead letters for those that hold none."""
    decoded, dead = [], []
    for record in records:
        try:
            if record.value is not None:
                decoded.append((record, kind.FromString(record.value)))
        except DecodeError:
            dead.append(dead_letter(record, f"not a {kind.__name__} message"))
    return decoded, dead


def waiting_letters(source: Log) -> Iterator[DeadMessage]:
    [offsets] = source.bounds(Topic.DEAD)
    # Bodies can be large, so only the places of the newest records are held.
    newest = {r.key: r.offset for r in source.read(Topic.DEAD, 0, offsets)}
    for record in source.read(Topic.DEAD, 0, newest.values()):
        if record.value:
            yield DeadMessage.FromString(record.value)
