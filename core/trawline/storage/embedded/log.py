"""The Log in SQLite: a file for each topic, with one partition and one consumer."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from trawline.storage.embedded import compaction
from trawline.storage.embedded.database import Database
from trawline.storage.ports.log import (
    CONSUMERS,
    KEPT_TOPICS,
    MAX_BATCH_BYTES,
    Message,
    Record,
    Topic,
    group_of,
)

_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB, value BLOB);
CREATE TABLE IF NOT EXISTS consumed AS SELECT 1 AS next
"""
# With the second, compaction finds the deleted keys without reading every page.
_KEY_INDEXES = """; CREATE INDEX IF NOT EXISTS by_key ON records (key);
CREATE INDEX IF NOT EXISTS tombstones ON records (key) WHERE value IS NULL"""
_LONGEST_PAUSE = 0.04


class SqliteLog:
    def __init__(self, folder: Path) -> None:
        self._files = {
            topic: Database(
                folder / f"{topic}.db",
                _SCHEMA + (_KEY_INDEXES if topic in KEPT_TOPICS else ""),
                "PRAGMA page_size=16384",
            )
            for topic in Topic
        }
        self._wiped_to: dict[Topic, int] = {}

    def publish(self, messages: Sequence[Message]) -> list[tuple[int, int]]:
        by_topic = defaultdict(list)
        for message in messages:
            by_topic[message.topic].append((message.key, message.value))
        offsets = {}
        for topic, rows in by_topic.items():
            file = self._files[topic]
            with file.transaction():
                file.query_rows("INSERT INTO records (key, value) {rows}", rows)
                [(last,)] = file.query("SELECT last_insert_rowid()")
            offsets[topic] = iter(range(last - len(rows) + 1, last + 1))
        return [(0, next(offsets[message.topic])) for message in messages]

    def consumer(self, group: str) -> "_Consumer":
        return _Consumer({topic: self._files[topic] for topic in CONSUMERS[group]})

    def bounds(self, topic: Topic) -> list[range]:
        [(first, last)] = self._files[topic].query(
            "SELECT (SELECT min(id) FROM records), coalesce((SELECT seq FROM sqlite_sequence), 0)"
        )
        return [range(first or last + 1, last + 1)]

    def read(self, topic: Topic, partition: int, offsets: Collection[int]) -> Iterator[Record]:
        ordered = sorted(offsets)
        for start in range(0, len(ordered), 64):
            for offset, key, value in self._files[topic].query(
                "SELECT id, key, value FROM records"
                " WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
                json.dumps(ordered[start : start + 64]),
            ):
                yield Record(topic, key, value, 0, offset)

    def scan(
        self, topic: Topic, partition: int, offsets: range, key_prefix: bytes
    ) -> Iterator[Record]:
        start = offsets.start
        while rows := self._files[topic].query(
            "SELECT id, key, value FROM records NOT INDEXED"
            " WHERE id >= ? AND id < ? AND key BETWEEN ? AND ? ORDER BY id LIMIT 500",
            *(start, offsets.stop, key_prefix, key_prefix + b"\xff"),
        ):
            yield from (Record(topic, key, value, 0, offset) for offset, key, value in rows)
            start = rows[-1][0] + 1

    def partition_count(self, topic: Topic) -> int:
        return 1

    def consumed(self, topic: Topic) -> list[int]:
        return [_next_offset(self._files[topic])]

    def trim(self) -> None:
        for topic in set(Topic) - KEPT_TOPICS:  # Committing has already deleted the records.
            [span], file = self.bounds(topic), self._files[topic]
            # Wiping an empty file is quick, and takes a deleted collection's late results away.
            if span:
                file.shrink()
            elif span.stop > self._wiped_to.get(topic, 1):
                file.wipe()
                self._wiped_to[topic] = span.stop

    def compact(self, topic: Topic, key_prefix: bytes) -> None:
        file = self._files[topic]
        # A record that waits for its consumer stays, or its URL would never close.
        horizon = _next_offset(file) if group_of(topic) else self.bounds(topic)[0].stop
        if key_prefix:
            compaction.compact_keys(file, key_prefix, horizon)
        else:
            compaction.compact_new_records(file, horizon)

    def remove(self, topic: Topic, offsets: Sequence[int]) -> None:
        """Delete records, consumed or not."""
        compaction.remove(self._files[topic], offsets)

    def remove_keys(self, key_prefix: bytes) -> None:
        """Delete every record with such a key from the kept topics, consumed or not."""
        for topic in KEPT_TOPICS:
            sql = "DELETE FROM records WHERE key BETWEEN ? AND ?"
            self._files[topic].query(sql, key_prefix, key_prefix + b"\xff")

    def wipe(self) -> None:
        for file in self._files.values():
            file.wipe()

    def check(self) -> str:
        for topic in Topic:
            self.bounds(topic)
        return f"SQLite {sqlite3.sqlite_version}"

    def close(self) -> None:
        """Nothing is buffered."""


def _next_offset(file: Database) -> int:
    return int(file.query("SELECT next FROM consumed")[0][0])


class _Consumer:
    def __init__(self, files: dict[Topic, Database]) -> None:
        self._files = files
        self._next = {topic: _next_offset(file) for topic, file in files.items()}
        self._last_record = time.monotonic()

    def poll(self, limit: int, timeout: float) -> list[Record]:
        deadline = time.monotonic() + timeout
        while True:
            records = [record for topic in self._files for record in self._take(topic, limit)]
            now = time.monotonic()
            if records:
                # Only once every topic is read, or an error in one would skip another's records.
                self._next |= {record.topic: record.offset + 1 for record in records}
                self._last_record = now
            if records or now >= deadline:
                return records
            # Quick while records flow and nearly free when idle, with no signals to lose.
            time.sleep(min(_LONGEST_PAUSE, 0.001 + (now - self._last_record) / 20))

    def _take(self, topic: Topic, limit: int) -> list[Record]:
        rows = self._files[topic].query(
            """SELECT id, key, value FROM records WHERE id IN (
                   SELECT id FROM (
                       SELECT id, total(size) OVER (ORDER BY id) - size AS before FROM (
                           SELECT id, coalesce(length(value), 0) AS size FROM records
                           WHERE id >= ? ORDER BY id LIMIT ?))
                   WHERE before < ?) ORDER BY id""",
            *(self._next[topic], limit, MAX_BATCH_BYTES),
        )
        return [Record(topic, key, value, 0, offset) for offset, key, value in rows]

    def commit(self, records: Sequence[Record]) -> None:
        for topic, offset in {record.topic: record.offset for record in records}.items():
            file = self._files[topic]
            with file.transaction():
                file.query("UPDATE consumed SET next = ?", offset + 1)
                if topic not in KEPT_TOPICS:
                    file.query("DELETE FROM records WHERE id <= ?", offset)

    def partitions(self) -> frozenset[int]:
        return frozenset({0})

    def close(self) -> None:
        """There is no group to leave."""
