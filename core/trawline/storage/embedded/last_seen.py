"""What each page last answered, in SQLite."""

from collections.abc import Sequence
from pathlib import Path

from trawline.storage.embedded.database import Database
from trawline.storage.ports.index import seen_version
from trawline.v1.pipeline_pb2 import LastSeen

_SCHEMA = """
CREATE TABLE IF NOT EXISTS last_seen (
    collection TEXT, url TEXT, version INTEGER, job TEXT, record BLOB, UNIQUE (collection, url));
CREATE INDEX IF NOT EXISTS proposals ON last_seen (collection, url) WHERE job != ''
"""


class SqliteLastSeen:
    def __init__(self, path: Path) -> None:
        self._db = Database(path, _SCHEMA)

    def put(self, records: Sequence[LastSeen]) -> dict[int, str]:
        rows = [
            (r.collection_id, r.url, seen_version(r), r.proposal.job_id, r.SerializeToString())
            for r in records
        ]
        self._db.query_rows(
            "INSERT INTO last_seen {rows} ON CONFLICT (collection, url) DO UPDATE"
            " SET (version, job, record) = (excluded.version, excluded.job, excluded.record)"
            " WHERE excluded.version > version",
            rows,
        )
        return {}

    def get(self, keys: Sequence[tuple[str, str]]) -> list[LastSeen | None]:
        rows = self._db.query_rows(
            "SELECT record FROM ({rows})"
            " LEFT JOIN last_seen ON collection = column1 AND url = column2",
            keys,
        )
        return [LastSeen.FromString(record) if record else None for (record,) in rows]

    def refresh(self) -> None:
        """Records are visible as soon as they are stored."""

    def proposals(
        self, collection_id: str, job_id: str, cursor: str, limit: int
    ) -> tuple[list[LastSeen], str]:
        rows = self._db.query(
            "SELECT record FROM last_seen INDEXED BY proposals WHERE collection = ? AND url > ?"
            " AND job != '' AND job = coalesce(?, job) ORDER BY url LIMIT ?",
            *(collection_id, cursor, job_id or None, limit),
        )
        records = [LastSeen.FromString(record) for (record,) in rows]
        return records, records[-1].url if len(records) == limit else ""

    def delete_collection(self, collection_id: str) -> None:
        self._db.query("DELETE FROM last_seen WHERE collection = ?", collection_id)

    def wipe(self) -> None:
        self._db.wipe()
