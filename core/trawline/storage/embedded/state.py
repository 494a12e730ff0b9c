"""State in SQLite."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from trawline.storage.embedded.database import LISTED, Database
from trawline.storage.ports.state import (
    ACTIVE,
    KEPT,
    OVERFLOW,
    STAGES,
    Claim,
    Stage,
    Swaps,
    Waiting,
)
from trawline.storage.version import FORMAT_VERSION

_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (tab TEXT, key TEXT, value BLOB, UNIQUE (tab, key));
CREATE TABLE IF NOT EXISTS leases (name TEXT PRIMARY KEY, owner TEXT, expires REAL);
CREATE TABLE IF NOT EXISTS counters (
    job TEXT, name TEXT, value INTEGER, PRIMARY KEY (job, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS seen (job TEXT, ticket TEXT, PRIMARY KEY (job, ticket)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS open (
    id INTEGER PRIMARY KEY, job TEXT, ticket TEXT, stage TEXT, depth INTEGER, host TEXT,
    part INTEGER, entry BLOB, UNIQUE (job, ticket));
CREATE INDEX IF NOT EXISTS held ON open (job, depth) WHERE stage = 'held';
CREATE INDEX IF NOT EXISTS queues ON open (job, host, depth) WHERE stage = 'queued'
"""
# Without the hint, SQLite may walk a whole queue to find a few tickets.
_BY_TICKET = "open INDEXED BY sqlite_autoindex_open_1"


class SqliteState:
    def __init__(self, path: Path) -> None:
        # Jobs' credentials are kept here, so deleted rows are wiped.
        self._db = Database(path, _SCHEMA, "PRAGMA secure_delete=FAST; PRAGMA cache_size=-16000")

    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]:
        sql = f"SELECT key, value FROM records WHERE tab = ? AND key IN {LISTED}"
        found = dict(self._db.query(sql, table, json.dumps(keys)))
        return [found.get(key) for key in keys]

    def scan(self, table: str) -> dict[str, bytes]:
        return dict(self._db.query("SELECT key, value FROM records WHERE tab = ?", table))

    def put(self, table: str, values: Mapping[str, bytes]) -> None:
        self._db.query_rows("REPLACE INTO records {rows}", [(table, *v) for v in values.items()])

    def swap(self, table: str, key: str, old: bytes | None, new: bytes | None) -> bool:
        return self.swap_many(table, {key: (old, new)})[0]

    def swap_many(self, table: str, swaps: Swaps) -> list[bool]:
        with self._db.transaction():
            values = dict(zip(swaps, self.get(table, list(swaps)), strict=True))
            due = {key: new for key, (old, new) in swaps.items() if values[key] == old}
            if gone := [key for key, new in due.items() if new is None]:
                self.delete(table, gone)
            self.put(table, {key: new for key, new in due.items() if new is not None})
        return [values[key] in pair for key, pair in swaps.items()]

    def delete(self, table: str, keys: Sequence[str]) -> None:
        sql = f"DELETE FROM records WHERE tab = ? AND key IN {LISTED}"
        self._db.query(sql, table, json.dumps(keys))

    def drop(self, table: str) -> None:
        self._db.query("DELETE FROM records WHERE tab = ?", table)

    def lease(self, names: Sequence[str], owner: str, seconds: float) -> list[bool]:
        now = time.time()
        with self._db.transaction():
            self._db.query(
                f"DELETE FROM leases WHERE expires <= ? OR owner = ? AND name IN {LISTED}",
                now,
                owner,
                json.dumps(names),
            )
            others = {name for (name,) in self._db.query("SELECT name FROM leases")}
            taken = [(name, owner, now + seconds) for name in names if name not in others]
            self._db.query_rows("REPLACE INTO leases {rows}", taken if seconds else [])
        return [name not in others for name in names]

    def raise_format(self) -> None:
        self._db.query(f"PRAGMA user_version={FORMAT_VERSION}")

    def check(self) -> str:
        self.scan("")
        return f"SQLite {sqlite3.sqlite_version}"

    def begin(self, job: str) -> None:
        self._add(job, dict.fromkeys(STAGES, 0))

    def end(self, job: str) -> None:
        with self._db.transaction():
            for table in ("counters", "seen", "open"):
                self._db.query(f"DELETE FROM {table} WHERE job = ?", job)
        self._db.shrink()

    def claim(self, job: str, claims: Sequence[Claim], limit: int, max_held: int) -> list[bytes]:
        with self._db.transaction():
            if not (counters := self.counters(job)):
                return []
            known = self._known(job, [claim.ticket for claim in claims])
            room, held_room = _room(counters, limit), max_held - counters["held"]
            moved: Counter[str] = Counter()
            opened, claimed = [], []
            for ticket, depth, hold, entry in claims:
                stage, known_depth, known_entry = known.get(ticket, ("new", 0, b""))
                if stage == "claimed":
                    claimed.append(known_entry)
                if stage != "new" and not (stage == "held" and depth < known_depth):
                    continue
                target = "held" if hold or moved["claimed"] >= room else "claimed"
                if stage == "new" and target == "held" and moved["held"] >= held_room:
                    moved[OVERFLOW] += 1
                    continue
                moved[target] += 1
                moved["held"] -= stage == "held"
                opened.append((job, ticket, target, depth, entry))
                known[ticket] = (target, depth, entry)
                if target == "claimed":
                    claimed.append(entry)
            self._db.query_rows("INSERT OR IGNORE INTO seen {rows}", [row[:2] for row in opened])
            self._db.query_rows(
                "REPLACE INTO open (job, ticket, stage, depth, entry) {rows}", opened
            )
            self._add(job, moved)
            return claimed

    def _known(self, job: str, tickets: list[str]) -> dict[str, tuple[str, int, bytes]]:
        rows = self._db.query(
            "SELECT ticket, stage, depth, iif(stage = 'claimed', entry, NULL)"
            f" FROM seen LEFT JOIN open USING (job, ticket) WHERE job = ? AND ticket IN {LISTED}",
            *(job, json.dumps(tickets)),
        )
        return {row[0]: row[1:] for row in rows}

    def release(self, job: str, depth: int, limit: int, count: int) -> list[bytes]:
        with self._db.transaction():
            if not (counters := self.counters(job)):
                return []
            rows = self._db.query(
                "SELECT id, entry FROM open"
                " WHERE job = ? AND stage = 'held' AND depth <= ? ORDER BY depth, id LIMIT ?",
                *(job, depth, max(0, min(count, _room(counters, limit)))),
            )
            ids = json.dumps([id_ for id_, _ in rows])
            self._db.query(f"UPDATE open SET stage = 'claimed' WHERE id IN {LISTED}", ids)
            self._count_moves(job, "held", "claimed", len(rows))
            return [entry for _, entry in rows]

    def held_depth(self, job: str) -> int | None:
        sql = "SELECT min(depth) FROM open WHERE job = ? AND stage = 'held'"
        depth: int | None = self._db.query(sql, job)[0][0]
        return depth

    def enqueue(self, job: str, urls: Sequence[Waiting]) -> None:
        with self._db.transaction():
            before = self._changes()
            # Replacing a row gives it a new id, which puts it at the end of its queue.
            self._db.query_rows(
                "REPLACE INTO open (job, ticket, stage, depth, host, part, entry)"
                " SELECT job, ticket, 'queued', column2, column3, column4, entry"
                f" FROM ({{rows}}) CROSS JOIN {_BY_TICKET}"
                " WHERE job = ? AND ticket = column1 AND stage = 'claimed'",
                list({url.ticket: url for url in urls}.values()),
                job,
            )
            self._count_moves(job, "claimed", "queued", self._changes() - before)

    def _changes(self) -> int:
        return int(self._db.query("SELECT total_changes()")[0][0])

    def _count_moves(self, job: str, old: Stage, new: Stage, count: int) -> None:
        self._add(job, {old: -count, new: count} if count else {})

    def hosts(self, job: str, partition: int, count: int) -> list[str]:
        # Steps from host to host in the index, rather than through every queued URL.
        rows = self._db.query(
            """WITH RECURSIVE hosts (name) AS (
                   SELECT '' UNION ALL
                   SELECT (SELECT min(host) FROM open INDEXED BY queues
                           WHERE job = ?1 AND stage = 'queued' AND host > name)
                   FROM hosts WHERE name IS NOT NULL)
               SELECT name FROM hosts WHERE ?2 = (
                   SELECT part FROM open INDEXED BY queues
                   WHERE job = ?1 AND stage = 'queued' AND host = name LIMIT 1) LIMIT ?3""",
            *(job, partition, count),
        )
        return [host for (host,) in rows]

    def peek(self, job: str, counts: Mapping[str, int]) -> list[list[bytes]]:
        sql = (
            "SELECT entry FROM open WHERE job = ? AND stage = 'queued' AND host = ?"
            " ORDER BY depth, id LIMIT ?"
        )
        return [[entry for (entry,) in self._db.query(sql, job, *item)] for item in counts.items()]

    def dequeue(self, job: str, tickets: Sequence[str]) -> None:
        with self._db.transaction():
            before = self._changes()
            self._db.query(
                f"UPDATE {_BY_TICKET} SET stage = 'fetched'"
                f" WHERE job = ? AND ticket IN {LISTED} AND stage = 'queued'",
                *(job, json.dumps(tickets)),
            )
            self._count_moves(job, "queued", "fetched", self._changes() - before)

    def close(self, job: str, tickets: Mapping[str, Mapping[str, int]]) -> None:
        with self._db.transaction():
            amounts: Counter[str] = Counter()
            these = f"FROM {_BY_TICKET} WHERE job = ? AND ticket IN {LISTED}"
            listed = json.dumps(list(tickets))
            closed = self._db.query(f"SELECT ticket, stage {these}", job, listed)
            self._db.query(f"DELETE {these}", job, listed)
            for ticket, stage in closed:
                amounts[stage] -= 1
                for name, amount in tickets[ticket].items():
                    amounts[name] += amount
            self._add(job, amounts)

    def counters(self, job: str) -> dict[str, int]:
        return dict(self._db.query("SELECT name, value FROM counters WHERE job = ?", job))

    def entries(self, job: str, stages: Sequence[Stage], cursor: str) -> tuple[list[bytes], str]:
        rows = self._db.query(
            f"SELECT ticket, entry FROM {_BY_TICKET} WHERE job = ? AND ticket > ?"
            f" AND stage IN {LISTED} ORDER BY ticket LIMIT 1000",
            *(job, cursor, json.dumps(stages)),
        )
        return [entry for _, entry in rows], rows[-1][0] if len(rows) == 1000 else ""

    def entry(self, job: str, ticket: str) -> bytes | None:
        rows = self._db.query("SELECT entry FROM open WHERE job = ? AND ticket = ?", job, ticket)
        return rows[0][0] if rows else None

    def _add(self, job: str, amounts: Mapping[str, int]) -> None:
        self._db.query_rows(
            "INSERT INTO counters {rows} ON CONFLICT (job, name)"
            " DO UPDATE SET value = value + excluded.value",
            [(job, *item) for item in amounts.items()],
        )


def _room(counters: Mapping[str, int], limit: int) -> int:
    return limit - sum(counters.get(name, 0) for name in (*ACTIVE, KEPT))
