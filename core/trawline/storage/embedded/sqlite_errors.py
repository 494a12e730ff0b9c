"""What SQLite's result codes mean for the caller (sqlite.org/rescode.html)."""

import sqlite3
from pathlib import Path

from trawline.errors import Misconfigured, Unavailable

_OLDEST_VERSION = (3, 34)
_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
}
_REMEDIES = {
    sqlite3.SQLITE_CANTOPEN: "check its permissions, and the limit on open files (ulimit -n)",
    sqlite3.SQLITE_READONLY: "check its permissions and those of its folder",
    sqlite3.SQLITE_CORRUPT: "restore it from a backup",
    sqlite3.SQLITE_NOTADB: "restore it from a backup",
}


def translate(error: sqlite3.DatabaseError | OSError, path: Path) -> Unavailable:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The upper bits only add detail.
    message = f"cannot use {path}: {error}"
    if code in _OUTAGES:
        return Unavailable(message)
    if code in _REMEDIES:
        return Misconfigured(f"{message}; {_REMEDIES[code]}")
    return Misconfigured(f"{message} (SQLite {sqlite3.sqlite_version})" if code else message)


def check_version() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        needed = ".".join(map(str, _OLDEST_VERSION))
        raise Misconfigured(
            f"Trawline needs SQLite {needed} or newer; this Python has {sqlite3.sqlite_version}"
        )
