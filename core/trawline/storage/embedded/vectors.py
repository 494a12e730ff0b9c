"""Vectors in SQLite, searched with Faiss.

SQLite is the record. Each write gets a higher `change` number, and a process that searches follows
those numbers, keeping only the sign of each dimension in memory.
"""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trawline.storage.embedded.database import LISTED, Database
from trawline.storage.index_register import IndexRegister
from trawline.storage.ports.vectors import FILTERS, filter_values
from trawline.v1.vectors_pb2 import PageVectors

if TYPE_CHECKING:
    from trawline.storage.embedded.sign_index import SignIndex

# The records are apart so that reading every page's signs is quick.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS pages (
    change INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER UNIQUE, set_id TEXT, revision INTEGER,
    signs BLOB, host TEXT, language TEXT, media_type TEXT);
CREATE INDEX IF NOT EXISTS by_set ON pages (set_id);
CREATE TABLE IF NOT EXISTS records (id INTEGER PRIMARY KEY, record BLOB)
"""
_FILTERS = ", ".join(FILTERS)
_ROWS_PER_STEP = 2000
# Signs only roughly say which pages are nearest, so this many times more are returned.
_OVERSAMPLING = 4


class SqliteVectors:
    """NumPy and Faiss are imported where needed: deleting works without them."""

    def __init__(self, path: Path, register: IndexRegister) -> None:
        self._path = path
        self._register = register
        self._file = Database(path, _SCHEMA, "PRAGMA page_size=16384")
        self._indexes: dict[str, SignIndex] = {}
        self._following = threading.Lock()

    @cached_property
    def _db(self) -> Database:
        self._require()
        return self._file

    def _require(self) -> None:
        path = self._path
        self._register.require("vectors", str(path), path.exists, self._count_changes)

    def _count_changes(self) -> object:
        return self._file.query("SELECT max(change) FROM pages")

    def write(self, pages: Sequence[PageVectors]) -> None:
        from trawline.vectors.similarity import signs_of

        with self._db.transaction():
            for page in pages:
                id_ = _id_of(page.set_id, page.url)
                newer = "SELECT 1 FROM pages WHERE id = ? AND revision >= ?"
                if self._db.query(newer, id_, page.revision):
                    continue
                signs = signs_of(page.vectors, len(page.hashes))
                row = (None, id_, page.set_id, page.revision, signs, *filter_values(page).values())
                self._db.query_rows("REPLACE INTO pages {rows}", [row])
                self._db.query("REPLACE INTO records VALUES (?, ?)", id_, page.SerializeToString())

    def get(self, set_id: str, urls: Sequence[str]) -> list[PageVectors | None]:
        return self._by_id([_id_of(set_id, url) for url in urls])

    def _by_id(self, ids: list[int]) -> list[PageVectors | None]:
        sql = f"SELECT id, record FROM records WHERE id IN {LISTED}"
        found = dict(self._db.query(sql, json.dumps(ids)))
        return [PageVectors.FromString(found[id_]) if id_ in found else None for id_ in ids]

    def refresh(self) -> None:
        """A search follows the writes by itself."""

    def nearest(
        self, query: bytes, set_ids: Sequence[str], filters: Mapping[str, str], limit: int
    ) -> list[PageVectors]:
        from trawline.storage.embedded.sign_index import nearest_pages

        with self._following:
            indexes = [self._up_to_date(set_id, len(query)) for set_id in set_ids]
        ids = nearest_pages(indexes, query, filters, _OVERSAMPLING * limit)
        return [page for page in self._by_id(ids) if page and page.hashes]

    def _up_to_date(self, set_id: str, dimensions: int) -> "SignIndex":
        from trawline.storage.embedded.sign_index import SignIndex

        if set_id not in self._indexes:
            self._indexes = {id_: own for id_, own in self._indexes.items() if self._has(id_)}
        index = self._indexes.get(set_id) or SignIndex.empty(dimensions)
        self._indexes[set_id] = index.updated(self._changes(set_id, index.change))
        return self._indexes[set_id]

    def _has(self, set_id: str) -> bool:
        return bool(self._db.query("SELECT 1 FROM pages WHERE set_id = ? LIMIT 1", set_id))

    def _changes(self, set_id: str, after: int) -> Iterator[Any]:
        while rows := self._db.query(
            f"SELECT change, id, signs, {_FILTERS} FROM pages WHERE set_id = ? AND change > ?"
            " ORDER BY change LIMIT ?",
            *(set_id, after, _ROWS_PER_STEP),
        ):
            yield from rows
            after = rows[-1][0]

    def set_ids(self) -> list[str]:
        rows = self._file.query("SELECT DISTINCT set_id FROM pages") if self._path.exists() else []
        return [set_id for (set_id,) in rows]

    def delete_set(self, set_id: str) -> None:
        own = "SELECT id FROM pages WHERE set_id = ? LIMIT ?"
        while ids := [id_ for (id_,) in self._db.query(own, set_id, _ROWS_PER_STEP)]:
            with self._db.transaction():
                for table in ("pages", "records"):
                    self._db.query(f"DELETE FROM {table} WHERE id IN {LISTED}", json.dumps(ids))
        self._db.shrink()

    def wipe(self) -> None:
        if self._path.exists():
            self._file.wipe()

    def check(self) -> str:
        self._require()
        self._count_changes()
        return "SQLite and Faiss"


def _id_of(set_id: str, url: str) -> int:
    return int.from_bytes(blake2b(f"{set_id} {url}".encode(), digest_size=8).digest(), signed=True)
