"""One SQLite file, shared between threads and processes."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from queue import LifoQueue
from typing import Any

from trawline.errors import Misconfigured, Unavailable
from trawline.storage.embedded.sqlite_errors import check_version, translate
from trawline.storage.version import FORMAT_VERSION, check_format

# Follows IN, and takes one parameter: a list of any length, as JSON.
LISTED = "(SELECT value FROM json_each(?))"
# A statement may have 32,766 parameters.
_ROWS_PER_STATEMENT = 512
_PAGES_PER_STEP = 2000
# For each file and process, however many threads there are. Each holds two file descriptors.
_CONNECTIONS = 4
_WAL_BYTES = 24 << 20
_WAIT_MS = 30_000
# Writers wait while the WAL is being emptied, so that does not wait long for readers.
_READER_WAIT_MS = 2000


class _Borrowed(threading.local):
    connection: sqlite3.Connection | None = None


class Database:
    """Only the statements of one `transaction` are sure to share a connection."""

    def __init__(self, path: Path, schema: str, pragmas: str = "") -> None:
        self._path = path
        self._wal = path.with_name(f"{path.name}-wal")
        self._schema = schema
        self._pragmas = pragmas
        self._borrowed = _Borrowed()
        # One writer at a time, so that writers who wait for the file leave connections to readers.
        self._write_lock = threading.Lock()
        self._idle: LifoQueue[sqlite3.Connection | None] = LifoQueue()
        for _ in range(_CONNECTIONS):
            self._idle.put(None)

    def query(self, sql: str, *parameters: Any) -> list[Any]:
        """Run one statement, which is its own transaction outside `transaction`."""
        if own := self._borrowed.connection:
            return own.execute(sql, parameters).fetchall()
        with self._connection() if _only_reads(sql) else self._writer() as connection:
            return connection.execute(sql, parameters).fetchall()

    def query_rows(self, sql: str, rows: Sequence[Sequence[Any]], *after: Any) -> list[Any]:
        """Run `sql` with `{rows}` as a VALUES list. A write is one transaction.

        One statement for many rows gives up the GIL once, where `executemany` does so per row.
        """
        parts, results = list(_parts(rows)), []
        is_whole = len(parts) < 2 or self._borrowed.connection or _only_reads(sql)
        with nullcontext() if is_whole else self.transaction():
            for part in parts:
                values = ",".join(["(" + ",".join("?" * len(part[0])) + ")"] * len(part))
                statement = sql.replace("{rows}", f"VALUES {values}")
                results += self.query(statement, *chain.from_iterable(part), *after)
        return results

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._writer() as connection, _locked(connection):
            self._borrowed.connection = connection
            try:
                yield
            finally:
                self._borrowed.connection = None

    def shrink(self) -> None:
        """Give the space of deleted rows back to the file system."""
        [(free,)] = self.query("SELECT * FROM pragma_freelist_count")
        for _ in range(0, free, _PAGES_PER_STEP):  # Small steps let other writers in.
            with self._writer() as connection:
                # execute() would free a single page.
                connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_PER_STEP})")
        self._empty_wal()

    def wipe(self) -> None:
        """As `shrink`, and leave no copy of any row that was ever deleted or replaced.

        It rewrites the file while writers wait. `secure_delete` is cheaper, but misses the
        copies that rows leave behind when they move between pages.
        """
        self.shrink()  # Makes room for the rewrite on a disk that is nearly full.
        self.query("VACUUM")
        if not self._empty_wal():
            raise Unavailable(f"cannot wipe {self._path} while another program reads it")

    def _empty_wal(self) -> bool:
        with self._write_lock, self._connection() as connection:
            connection.execute(f"PRAGMA busy_timeout={_READER_WAIT_MS}")
            try:
                [(busy, *_)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            finally:
                connection.execute(f"PRAGMA busy_timeout={_WAIT_MS}")
        return not busy

    @contextmanager
    def _writer(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, self._connection() as connection:
            yield connection
            if self._wal_bytes() > _WAL_BYTES:
                self._checkpoint(connection)

    def _wal_bytes(self) -> int:
        try:
            return self._wal.stat().st_size
        except FileNotFoundError:
            raise Misconfigured(f"{self._path} was deleted in use; restart Trawline") from None

    def _checkpoint(self, writer: sqlite3.Connection) -> None:
        """Copy the WAL into the file while no process can write.

        SQLite's automatic checkpoints run beside writers, and before 3.51.3 that can corrupt
        the file (sqlite.org/wal.html, "The WAL-Reset Bug").
        """
        # The caller's write has succeeded, and the next one tries this again.
        with suppress(Unavailable, sqlite3.OperationalError):
            self._flush_wal()
            with _locked(writer), self._connection() as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _flush_wal(self) -> None:
        """A checkpoint starts with this, and other processes need not wait for it."""
        # SQLite has no lock on this file, which closing it would drop.
        with suppress(OSError), self._wal.open("rb") as wal:
            os.fsync(wal)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        connection = self._idle.get()
        try:
            connection = connection or self._open()
            yield connection
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            raise translate(error, self._path) from error
        finally:
            self._idle.put(connection)

    def _open(self) -> sqlite3.Connection:
        check_version()
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        connection = sqlite3.connect(
            self._path, timeout=_WAIT_MS / 1000, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            f"PRAGMA synchronous=NORMAL; PRAGMA secure_delete=OFF; {self._pragmas};"
            f"PRAGMA wal_autocheckpoint=0; PRAGMA journal_size_limit={_WAL_BYTES}"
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


def _only_reads(sql: str) -> bool:
    return sql.startswith(("SELECT", "WITH"))


def _parts(rows: Sequence[Sequence[Any]]) -> Iterator[Sequence[Sequence[Any]]]:
    """Their lengths are powers of two, so that there are few different statements.

    Each one is compiled, and then cached together with a copy of the values that it last had.
    """
    start = 0
    while left := len(rows) - start:
        size = min(1 << left.bit_length() - 1, _ROWS_PER_STATEMENT)
        yield rows[start : start + size]
        start += size


@contextmanager
def _locked(connection: sqlite3.Connection) -> Iterator[None]:
    """A transaction that holds the file's write lock from its start."""
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
