"""A job's link problems in a temporary database, which spills to disk when it is large."""

import sqlite3
import threading
from collections.abc import Iterable
from typing import Any

from trawline.v1.links_pb2 import LinkFilter, LinkProblem, LinkTotals

START = (-1, "")
_SCHEMA = """
CREATE TABLE problems (
    id INTEGER PRIMARY KEY, url TEXT UNIQUE, state INTEGER, problem TEXT, kind INTEGER,
    is_external INTEGER, last_url TEXT, packed BLOB);
CREATE INDEX in_order ON problems (state, url);
CREATE INDEX by_end ON problems (last_url);
CREATE TABLE places (
    problem INTEGER, page TEXT, text TEXT, PRIMARY KEY (problem, page)) WITHOUT ROWID;
"""
_HAS_TEXT = """(instr(lower(url), lower(:text)) OR EXISTS (
    SELECT 1 FROM places WHERE places.problem = id AND instr(lower(page), lower(:text))))"""


class Report:
    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._lock = threading.Lock()
        self.totals = LinkTotals()

    def __del__(self) -> None:
        self._db.close()

    def _query(self, sql: str, values: Any = ()) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def id_of(self, url: str) -> int | None:
        return next(
            (id_ for (id_,) in self._query("SELECT id FROM problems WHERE url = ?", [url])), None
        )

    def add(self, problem: LinkProblem) -> int:
        about = (problem.url, problem.state, problem.problem, problem.kind, problem.is_external)
        last_url = problem.redirect or problem.url.partition("#")[0]
        values = (*about, last_url, problem.SerializeToString())
        sql = "INSERT INTO problems VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id"
        return int(self._query(sql, values)[0][0])

    def add_places(self, places: Iterable[tuple[int, str, str]]) -> None:
        """Each is a problem's id, a page and the link's text."""
        self._db.executemany("INSERT OR IGNORE INTO places VALUES (?, ?, ?)", places)

    def has_link_ending_at(self, url: str) -> bool:
        return bool(self._query("SELECT 1 FROM problems WHERE last_url = ? LIMIT 1", [url]))

    def finish(self) -> None:
        self._db.commit()
        counts = dict(self._query("SELECT state, count(*) FROM problems GROUP BY state"))
        for name, state in LinkProblem.State.items():
            setattr(self.totals, name.lower(), counts.get(state, 0))

    def problem_counts(self, wanted: LinkFilter) -> dict[str, int]:
        where, values = _where(wanted)
        sql = f"SELECT problem, count(*) FROM problems WHERE {where} GROUP BY problem"
        return dict(self._query(sql, values))

    def problems(
        self, wanted: LinkFilter, after: tuple[int, str] = START, limit: int = 1000
    ) -> list[tuple[int, LinkProblem]]:
        """With their ids, and without their pages. `after` is a state and a URL."""
        where, values = _where(wanted)
        rows = self._query(
            f"SELECT id, packed FROM problems WHERE {where}"
            " AND (state, url) > (:after_state, :after_url) ORDER BY state, url LIMIT :limit",
            values | {"after_state": after[0], "after_url": after[1], "limit": limit},
        )
        return [(id_, LinkProblem.FromString(packed)) for id_, packed in rows]

    def with_pages(
        self, id_: int, problem: LinkProblem, limit: int = -1, offset: int = 0
    ) -> LinkProblem:
        places = "FROM places WHERE problem = ?"
        [(count,)] = self._query(f"SELECT count(*) {places}", [id_])
        sql = f"SELECT page, text {places} ORDER BY page LIMIT ? OFFSET ?"
        rows = self._query(sql, (id_, limit, offset))
        pages, texts = zip(*rows, strict=True) if rows else ((), ())
        whole = LinkProblem(pages=pages, texts=texts, page_count=count)
        whole.MergeFrom(problem)
        return whole


def _where(wanted: LinkFilter) -> tuple[str, dict[str, object]]:
    conditions = {
        "state = :state": wanted.state != LinkFilter.ALL,
        "problem = :problem": wanted.problem,
        "is_external": wanted.site == LinkFilter.EXTERNAL,
        "NOT is_external": wanted.site == LinkFilter.INTERNAL,
        "kind = :kind": wanted.HasField("kind"),
        "url = :url": wanted.url,
        _HAS_TEXT: wanted.text,
    }
    values = {name: getattr(wanted, name) for name in ("state", "problem", "kind", "url", "text")}
    return " AND ".join(["1", *(sql for sql, is_set in conditions.items() if is_set)]), values
