"""Publishes a stage's messages, with smaller ones in the place of any that the Log refuses."""

from collections.abc import Sequence
from zlib import crc32

from trawline.crawl.links import new_row
from trawline.crawl.reasons import Reason
from trawline.errors import MessageRefused, Misconfigured
from trawline.runtime.dead_letters import dead_letter
from trawline.storage.ports.log import Log, Message, Record, Topic
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.pipeline_pb2 import DeadMessage, Entry, Fetched, FrontierBatch, Row, SlowPage


def publish_or_replace(log: Log, messages: Sequence[Message]) -> None:
    """Raises `Misconfigured` when even the smallest form of a message is refused."""
    while messages:
        try:
            log.publish(messages)
            return
        except MessageRefused as error:
            refused = [(messages[number], cause) for number, cause in error.refused.items()]
            messages = [smaller for pair in refused for smaller in _replacements(*pair)]


def _replacements(message: Message, cause: str) -> list[Message]:
    value = message.value or b""
    smaller = []
    match message.topic if value else None:
        case Topic.INDEX:
            entry = Entry.FromString(value)
            url = entry.document.url or entry.seen.url or entry.mark.url
            smaller = [_failed(message, entry.row, url, cause)]
        case Topic.SLOW:
            smaller = [_failed_page(message, SlowPage.FromString(value).fetched, cause)]
        case Topic.PAGES | Topic.RESULTS:
            smaller = [_failed_page(message, Fetched.FromString(value), cause)]
        case Topic.DEAD:
            smaller = _without_content(message, DeadMessage.FromString(value))
        case Topic.FRONTIER:
            smaller = _halves(message, FrontierBatch.FromString(value))
    if not smaller or message in smaller:
        raise Misconfigured(cause)
    return smaller


def _failed_page(message: Message, fetched: Fetched, cause: str) -> Message:
    row = new_row(fetched.job_id, fetched.link, FAILED) if fetched.job_id else Row()
    return _failed(message, row, fetched.link.url, cause)


def _failed(message: Message, row: Row, url: str, cause: str) -> Message:
    """The row alone, which closes its URL. With no row, a dead letter reports the loss."""
    if not row.ticket:
        # A letter's id comes from its record's offset, and this message never had one.
        record = Record(message.topic, message.key, None, -1, crc32(message.key))
        return dead_letter(record, cause, url)
    own = row.record
    if own.reason != Reason.NOT_STORED:
        own.outcome, own.reason, own.detail = FAILED, Reason.NOT_STORED, cause
    row.added = False
    return Message(Topic.INDEX, message.key, Entry(row=row).SerializeToString())


def _without_content(message: Message, dead: DeadMessage) -> list[Message]:
    if not dead.value:
        return []
    dead.value = b""
    dead.letter.error += " (too large to be kept for a retry)"
    return [message._replace(value=dead.SerializeToString())]


def _halves(message: Message, batch: FrontierBatch) -> list[Message]:
    middle = len(batch.links) // 2
    halves = [
        FrontierBatch(job_id=batch.job_id, host=batch.host, links=links)
        for links in (batch.links[:middle], batch.links[middle:])
    ]
    return [message._replace(value=half.SerializeToString()) for half in halves if middle]
