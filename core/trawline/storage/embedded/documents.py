"""Documents in SQLite, with their terms in tantivy.

SQLite is the record. Each write gets a higher `change` number, and tantivy follows those numbers,
so after a crash it catches up and no commit has to span the two.
"""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from trawline.crawl.documents import as_stored, is_alias
from trawline.errors import Unavailable
from trawline.runtime.batches import batched
from trawline.search.query import Found, Lookup
from trawline.storage.embedded.database import LISTED, Database
from trawline.storage.embedded.term_index import TermIndex, document_id
from trawline.storage.ports.index import Selection
from trawline.v1.pipeline_pb2 import Document

_SCHEMA = """
CREATE TABLE IF NOT EXISTS documents (
    change INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER UNIQUE, collection TEXT, url TEXT,
    version INTEGER, absent INTEGER, text_hash TEXT, is_alias INTEGER,
    duplicate_of TEXT, searched_as TEXT, document BLOB, content BLOB);
CREATE INDEX IF NOT EXISTS by_url ON documents (collection, url);
CREATE INDEX IF NOT EXISTS by_hash ON documents (collection, text_hash) WHERE NOT absent;
CREATE INDEX IF NOT EXISTS aliases ON documents (collection, duplicate_of) WHERE is_alias
"""
_COLUMNS = (
    "id, collection, url, version, absent, text_hash, is_alias, duplicate_of, searched_as,"
    " document, content"
)
_CONTENT = {True: "content", False: "x''"}
_COMMIT_SECONDS = 3.0
# Each commit makes a segment that has to be merged, so it waits again while much text arrives.
_BUSY_BYTES, _MOST_WAITS = 2 << 20, 4


class SqliteDocuments:
    """Any process may read. Only the one that runs the indexer may write or refresh."""

    def __init__(self, folder: Path) -> None:
        pragmas = "PRAGMA page_size=8192; PRAGMA cache_size=-4000; PRAGMA mmap_size=0"
        self._db = Database(folder / "documents.db", _SCHEMA, pragmas)
        self._terms = TermIndex(folder / "terms")
        self._writing = threading.RLock()
        self._commit_timer: threading.Timer | None = None

    def write(self, documents: Sequence[Document]) -> dict[int, str]:
        if not documents:
            return {}
        ids = [document_id(d.collection_id, d.url) for d in documents]
        with self._writing:
            self._catch_up()
            sql = f"SELECT id, version, searched_as FROM documents WHERE id IN {LISTED}"
            stored = {row[0]: row[1:] for row in self._db.query(sql, json.dumps(ids))}
            newest: dict[int, Document] = {}
            for id_, document in zip(ids, documents, strict=True):
                version = newest[id_].revision if id_ in newest else stored.get(id_, (-1,))[0]
                if document.revision > version:
                    newest[id_] = as_stored(document)
            rows = [_row(*item) for item in newest.items()]
            self._db.query_rows(f"REPLACE INTO documents ({_COLUMNS}) {{rows}}", rows)
            changed = {
                id_: document
                for id_, document in newest.items()
                if id_ not in stored or stored[id_][1] != _searched_as(document)
            }
            self._terms.update(changed, replacing=stored.keys(), change=self._last_change())
            self._commit_soon()
        return {}

    def _last_change(self) -> int:
        return int(self._db.query("SELECT total(seq) FROM sqlite_sequence")[0][0])

    def _catch_up(self) -> None:
        while rows := self._db.query(
            "SELECT change, id, document, content FROM documents"
            " WHERE change > ? ORDER BY change LIMIT 200",
            self._terms.change(),
        ):
            documents = {
                id_: as_stored(_document(rest, content, True)) for _, id_, rest, content in rows
            }
            self._terms.update(documents, replacing=documents.keys(), change=rows[-1][0])

    def _commit_soon(self, waits: int = 0) -> None:
        if self._commit_timer is None:
            self._commit_timer = threading.Timer(_COMMIT_SECONDS, self._commit_if_due, [waits + 1])
            self._commit_timer.daemon = True
            self._commit_timer.start()

    def _commit_if_due(self, waits: int) -> None:
        with self._writing:
            self._commit_timer = None
            if waits < _MOST_WAITS and self._terms.uncommitted_bytes > waits * _BUSY_BYTES:
                self._commit_soon(waits)
            else:
                self._commit_quietly()

    def _commit_quietly(self) -> None:
        with self._writing, suppress(Unavailable):  # The next write or refresh reports it.
            self._terms.commit()

    def refresh(self) -> None:
        with self._writing:
            self._catch_up()
            self._terms.commit()

    def refresh_scans(self) -> None:
        """They read SQLite."""

    def get(
        self, keys: Sequence[tuple[str, str]], with_content: bool = True
    ) -> list[Document | None]:
        return self._by_id([document_id(*key) for key in keys], with_content)

    def _by_id(
        self, ids: list[int], with_content: bool = True, with_word_lists: bool = False
    ) -> list[Document | None]:
        sql = f"SELECT id, document, {_CONTENT[with_content]} FROM documents WHERE id IN {LISTED}"
        rows = self._db.query(sql, json.dumps(ids))
        found = {id_: _document(rest, content, with_word_lists) for id_, rest, content in rows}
        return [found.get(id_) for id_ in ids]

    def search(self, lookup: Lookup) -> Found:
        total, ranked, facets = self._terms.search(lookup)
        documents = self._by_id([id_ for _, id_ in ranked])
        hits = [(score, d) for (score, _), d in zip(ranked, documents, strict=True) if d]
        return Found(total, hits, facets)

    def sizes(self) -> dict[str, int]:
        return self._terms.sizes()

    def scan(self, selection: Selection) -> Iterator[Document]:
        index, where, values = _conditions(selection)
        with_content, with_lists = selection.with_content, selection.with_word_lists
        url = ""
        # A narrow index gives rows out of URL order, so those are sorted once, by id alone.
        if index != "by_url":
            sql = f"SELECT id FROM documents INDEXED BY {index} WHERE {where} ORDER BY url"
            ids = [id_ for (id_,) in self._db.query(sql, *values)]
            for start in range(0, len(ids), 200):
                yield from filter(
                    None, self._by_id(ids[start : start + 200], with_content, with_lists)
                )
            return
        while rows := self._db.query(
            f"SELECT url, document, {_CONTENT[with_content]} FROM documents INDEXED BY by_url"
            f" WHERE {where} AND url > ? ORDER BY url LIMIT 200",
            *(*values, url),
        ):
            yield from (_document(rest, content, with_lists) for _, rest, content in rows)
            url = rows[-1][0]

    def shared_text_hashes(self, collection_id: str) -> Iterator[str]:
        rows = self._db.query(
            "SELECT text_hash FROM documents INDEXED BY by_hash"
            " WHERE collection = ? AND NOT absent GROUP BY text_hash HAVING count(*) > 1",
            collection_id,
        )
        return (text_hash for (text_hash,) in rows)

    def delete_collection(self, collection_id: str) -> None:
        with self._writing:
            self._catch_up()
            self._terms.delete_collection(collection_id)
            self._db.query("DELETE FROM documents WHERE collection = ?", collection_id)

    def wipe(self, collection_id: str) -> None:
        """Take what is left of a deleted collection out of the files."""
        self._db.wipe()
        with self._writing:
            self._catch_up()
            segments = self._terms.segments_with_deletions()
        for segment in segments:
            if self._terms.has_traces_of(collection_id):
                self._index_again(self._terms.ids_in(segment))
        with self._writing:
            self._terms.remove_unused_files()

    def _index_again(self, ids: Sequence[int]) -> None:
        """tantivy cannot be told to merge a segment, but drops one whose documents have moved."""
        for batch in batched(ids, 200):
            with self._writing:
                self._catch_up()
                found = zip(batch, self._by_id(batch, with_word_lists=True), strict=True)
                documents = {id_: as_stored(document) for id_, document in found if document}
                self._terms.update(
                    documents, replacing=documents.keys(), change=self._terms.change()
                )
            time.sleep(0.001)  # Lets the indexer take the lock.
        self.refresh()

    def check(self) -> str:
        self._last_change()
        return f"SQLite and tantivy, {sum(self.sizes().values()):,} pages"

    def close(self) -> None:
        """Ends the writing. Reads still work."""
        with self._writing:
            self._commit_quietly()
            self._terms.release()


def _conditions(selection: Selection) -> tuple[str, str, list[object]]:
    """The index to use, and a WHERE clause with its values."""
    index, where = "by_url", "collection = ?"
    values: list[object] = [selection.collection_id]
    if not selection.with_absent:
        where += " AND NOT absent"
    if selection.only_aliases or selection.duplicates_of is not None:
        index, where = "aliases", f"{where} AND is_alias"
    if selection.duplicates_of is not None:
        where += f" AND duplicate_of IN {LISTED}"
        values.append(json.dumps(selection.duplicates_of))
    if selection.text_hashes is not None:
        index, where = "by_hash", f"{where} AND NOT absent AND text_hash IN {LISTED}"
        values.append(json.dumps(selection.text_hashes))
    return index, where, values


def _searched_as(document: Document) -> str:
    """Changes whenever the document's terms would."""
    return f"{document.absent:d}{bool(document.duplicate_of):d}{document.page_hash.hex()}"


def _row(id_: int, d: Document) -> tuple[object, ...]:
    rest = Document()
    rest.CopyFrom(d)
    rest.ClearField("content")
    return (
        *(id_, d.collection_id, d.url, d.revision, d.absent),
        *(d.text_hash, is_alias(d), d.duplicate_of, _searched_as(d)),
        *(rest.SerializeToString(), d.content),
    )


def _document(rest: bytes, content: bytes, with_word_lists: bool) -> Document:
    document = Document.FromString(rest)
    document.content = content
    if not with_word_lists:
        document.ClearField("word_lists")
    return document
