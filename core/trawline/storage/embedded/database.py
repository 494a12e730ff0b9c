"""One SQLite file, shared between threads and processes."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from trawline.errors import Unavailable
from trawline.storage.version import FORMAT_VERSION, check_format

# Follows IN, and takes one parameter: a list of any length, as JSON.
LISTED = "(SELECT value FROM json_each(?))"
# A statement may have 32,766 parameters.
_ROWS_PER_STATEMENT = 1000
_PAGES_PER_STEP = 2000


class Database:
    def __init__(self, path: Path, schema: str, pragmas: str = "") -> None:
        self._path = path
        self._schema = schema
        self._pragmas = pragmas
        self._local = threading.local()

    def query(self, sql: str, *parameters: Any) -> list[Any]:
        """Run one statement, which is its own transaction outside `transaction`."""
        try:
            return self._connection().execute(sql, parameters).fetchall()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            raise Unavailable(f"cannot use {self._path}: {error}") from error

    def query_rows(self, sql: str, rows: Sequence[Sequence[Any]], *after: Any) -> list[Any]:
        """Run `sql` with `{rows}` as a VALUES list.

        One statement for many rows gives up the GIL once, where `executemany` does so per row.
        """
        results = []
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            part = rows[start : start + _ROWS_PER_STATEMENT]
            values = "VALUES " + ",".join(["(" + ",".join("?" * len(part[0])) + ")"] * len(part))
            flat = [value for row in part for value in row]
            results += self.query(sql.replace("{rows}", values), *flat, *after)
        return results

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            if self._connection().in_transaction:
                self.query("ROLLBACK")

    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = self._open()
        return connection

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        connection = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        connection.executescript(
            "PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=33554432;"
            f"PRAGMA secure_delete=OFF; PRAGMA wal_autocheckpoint=4000; {self._pragmas}"
        )
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        check_format(version, str(self._path))
        if version == 0:
            self._create(connection)
        return connection

    def _create(self, connection: sqlite3.Connection) -> None:
        from filelock import FileLock

        # Switching to WAL fails at once, without waiting, if another process is doing the same.
        with FileLock(self._path.parent / "create.lock"):
            connection.executescript(
                "PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL; BEGIN IMMEDIATE;"
                f"{self._schema}; PRAGMA user_version={FORMAT_VERSION}; COMMIT"
            )

    def shrink(self) -> None:
        """Give the space of deleted rows back to the file system, and leave no copy of them."""
        [(free,)] = self.query("PRAGMA freelist_count")
        try:
            # Small steps let other writers in. execute() would free a single page.
            for _ in range(0, free, _PAGES_PER_STEP):
                self._connection().executescript(f"PRAGMA incremental_vacuum({_PAGES_PER_STEP})")
        except sqlite3.DatabaseError as error:
            raise Unavailable(f"cannot use {self._path}: {error}") from error
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")
