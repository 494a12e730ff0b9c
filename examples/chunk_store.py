"""Keeps a SQLite table equal to a collection's chunks, and embeds only those that changed.

    trawline crawl example.com --collection docs
    python examples/chunk_store.py docs chunks.db

Run it again after each refresh. Put your own model in `embed`, and your own store in `apply`.
"""

import argparse
import json
import sqlite3
from collections import Counter
from contextlib import closing
from zlib import crc32

from trawline import Client
from trawline.errors import TrawlineError
from trawline.settings import Settings
from trawline.v1.api_pb2 import Change, Chunk

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS chunks (id TEXT PRIMARY KEY, url, hash, markdown, vector);
CREATE TABLE IF NOT EXISTS cursors (collection TEXT PRIMARY KEY, cursor);
"""
_DIMENSIONS = 64


def embed(chunk: Chunk) -> list[int]:
    """Counts of hashed words, which need no model. The headings give the text its context."""
    text = " ".join([chunk.title, *chunk.headings, chunk.markdown])
    counts = Counter(crc32(word.encode()) % _DIMENSIONS for word in text.lower().split())
    return [counts[dimension] for dimension in range(_DIMENSIONS)]


def apply(database: sqlite3.Connection, change: Change) -> None:
    if change.op == Change.DELETE:
        database.execute("DELETE FROM chunks WHERE id = ?", [change.id])
    else:
        chunk = change.chunk
        row = chunk.id, chunk.url, chunk.hash, chunk.markdown, json.dumps(embed(chunk))
        database.execute("REPLACE INTO chunks VALUES (?, ?, ?, ?, ?)", row)


def synchronize(client: Client, collection: str, path: str) -> Counter[int]:
    """A cursor is saved with or after its change, so this may be stopped at any point."""
    applied = Counter[int]()
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_SCHEMA)
        saved = database.execute("SELECT cursor FROM cursors WHERE collection = ?", [collection])
        [cursor] = saved.fetchone() or [""]
        for change in client.changes(collection, after=cursor, chunks=True):
            with database:
                apply(database, change)
                database.execute("REPLACE INTO cursors VALUES (?, ?)", [collection, change.cursor])
            applied[change.op] += 1
    return applied


def main() -> None:
    parser = argparse.ArgumentParser(description="Keep a SQLite file equal to a collection.")
    parser.add_argument("collection")
    parser.add_argument("database")
    arguments = parser.parse_args()
    try:
        settings = Settings.from_environment()
        with Client() if settings.server or settings.is_cluster else Client.local() as client:
            applied = synchronize(client, arguments.collection, arguments.database)
    except TrawlineError as error:
        raise SystemExit(str(error)) from None
    print(f"{applied[Change.PUT]} put, {applied[Change.DELETE]} deleted")


if __name__ == "__main__":
    main()
