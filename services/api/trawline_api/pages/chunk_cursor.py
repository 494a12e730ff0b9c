"""A reader's place in a feed of chunks, and what that says about the chunks that it holds."""

from typing import NamedTuple, Self
from zlib import crc32

from trawline.v1.pipeline_pb2 import ChunkHistory


class ChunkCursor(NamedTuple):
    feed_id: int
    size: int
    # The last entry that the reader has applied.
    version: int = 0
    serial: int = 0
    # It was never sent the chunks that came after the first of these versions and had gone by the
    # second, so it needs no deletes for them.
    skipped_from: int = 0
    skipped_to: int = 0

    def __str__(self) -> str:
        numbers = "{:x}.{:x}.{:x}.{:x}.{:x}.{:x}".format(*self)
        return f"{numbers}.{crc32(numbers.encode()) & 0xFFFF:04x}"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        try:
            cursor = cls(*(int(digits, 16) for digits in text.split(".")[:-1]))
        except (TypeError, ValueError):
            return None
        return cursor if str(cursor) == text else None

    def at(self, entry: ChunkHistory.Entry, end: int) -> Self:
        """The place after an entry, in a read from this place up to the version `end`."""
        is_skipping = entry.version > self.skipped_to
        skipped = (self.skipped_to, end) if is_skipping else (self.skipped_from, self.skipped_to)
        return type(self)(self.feed_id, self.size, entry.version, entry.serial, *skipped)

    def is_before(self, entry: ChunkHistory.Entry) -> bool:
        return (self.version, self.serial) < (entry.version, entry.serial)

    def needs(self, entry: ChunkHistory.Entry) -> bool:
        return self.is_before(entry) and (bool(entry.hash) or self._may_hold(entry))

    def _may_hold(self, entry: ChunkHistory.Entry) -> bool:
        was_skipped = self.skipped_from < entry.first_version and entry.version <= self.skipped_to
        return entry.first_version <= self.version and not was_skipped
