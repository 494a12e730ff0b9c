"""The ledger in SQLite."""

from collections.abc import Sequence
from pathlib import Path

from trawline.storage.embedded.database import Database
from trawline.storage.ports.index import RowFilter, row_version
from trawline.v1.pipeline_pb2 import Row

_SCHEMA = """
CREATE TABLE IF NOT EXISTS ledger (
    job TEXT, url TEXT, visit INTEGER, outcome INTEGER, reason TEXT, row BLOB,
    UNIQUE (job, url));
CREATE INDEX IF NOT EXISTS with_reason ON ledger (job, url) WHERE reason != ''
"""
_HAS_REASON = "AND reason != ''"


class SqliteLedger:
    def __init__(self, path: Path) -> None:
        self._db = Database(path, _SCHEMA, "PRAGMA cache_size=-4000")

    def add(self, rows: Sequence[Row]) -> list[Row]:
        values = [
            (r.job_id, u.url, row_version(r), u.outcome, u.reason, r.SerializeToString())
            for r in rows
            for u in (r.record,)
        ]
        with self._db.transaction():
            [(before,)] = self._db.query("SELECT total_changes()")
            self._db.query_rows(
                "INSERT INTO ledger (job, url, visit, outcome, reason, row) {rows}"
                " ON CONFLICT (job, url) DO UPDATE SET (visit, outcome, reason, row) ="
                " (excluded.visit, excluded.outcome, excluded.reason, excluded.row)"
                " WHERE excluded.visit > visit",
                values,
            )
            [(after,)] = self._db.query("SELECT total_changes()")
            if after - before == len(rows):
                return list(rows)
            return [row for row in self.get([value[:2] for value in values]) if row]

    def get(self, keys: Sequence[tuple[str, str]]) -> list[Row | None]:
        rows = self._db.query_rows(
            "SELECT row FROM ({rows}) LEFT JOIN ledger ON job = column1 AND url = column2", keys
        )
        return [Row.FromString(row) if row else None for (row,) in rows]

    def refresh(self) -> None:
        """Rows are visible as soon as they are stored."""

    def page(self, job: str, where: RowFilter, cursor: str, limit: int) -> tuple[list[Row], str]:
        # Rows with a reason are few and often asked for, so they have an index of their own.
        narrow = bool(where.reason)
        rows = self._db.query(
            f"SELECT url, row FROM ledger {'INDEXED BY with_reason' if narrow else ''}"
            " WHERE job = ? AND url > ? AND outcome = coalesce(?, outcome)"
            f" AND reason = coalesce(?, reason) {_HAS_REASON if narrow else ''}"
            " ORDER BY url LIMIT ?",
            *(job, cursor, where.outcome, where.reason or None, limit),
        )
        return [Row.FromString(row) for _, row in rows], rows[-1][0] if len(rows) == limit else ""

    def delete_job(self, job: str) -> None:
        self._db.query("DELETE FROM ledger WHERE job = ?", job)
        self._db.shrink()

    def wipe(self) -> None:
        self._db.wipe()
