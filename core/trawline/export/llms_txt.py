"""`llms.txt`, a site's index as llmstxt.org describes it, and `llms-full.txt`, all of its text."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, takewhile
from urllib.parse import unquote

from trawline.export.files import output_file
from trawline.export.places import is_stream
from trawline.export.rows import without_controls
from trawline.page.markdown.convert import text_to_markdown
from trawline.page.markdown.links import link_target
from trawline.runtime.scratch import scratch_database
from trawline.v1.api_pb2 import Page

_NAME = re.compile(r"(-full)?(\.txt(?:\.gz)?)$", re.IGNORECASE)
_LONGEST_NOTE = 300
_TOP_SECTION = "Pages"
# With fewer in each on average, the folders are the pages' own and say nothing.
_LEAST_PAGES_A_SECTION = 2


def write(pages: Iterable[Page], to: str) -> int:
    """Both files, into a folder or side by side. A stream gets the index alone."""
    with _gathered(pages) as site:
        if is_stream(to):
            _write(to, site.index())
        else:
            named = to if _NAME.search(to) else f"{to.rstrip('/')}/llms.txt"
            _write(_NAME.sub(r"-full\2", named), site.full_text())
            _write(_NAME.sub(r"\2", named), site.index())
        return site.size


def write_full(pages: Iterable[Page], to: str) -> int:
    with _gathered(pages) as site:
        _write(to, site.full_text())
        return site.size


def _write(to: str, texts: Iterable[str]) -> None:
    with output_file(to) as stream:
        stream.writelines(without_controls(text).encode() for text in texts)


@contextmanager
def _gathered(pages: Iterable[Page]) -> Iterator["_Site"]:
    with scratch_database() as database:
        database.execute(
            "CREATE TABLE pages (url TEXT UNIQUE, title, description, collection, markdown)"
        )
        kept = (page for page in pages if not page.removed)
        rows = ((p.url, p.title, p.description, p.collection, p.markdown) for p in kept)
        database.executemany("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", rows)
        yield _Site(database)


def _shared_folder(first: str, last: str) -> str:
    """Empty if the URLs have different schemes."""
    folders = (url.partition("?")[0].split("/")[:-1] for url in (first, last))
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(*folders, strict=False))
    return "".join(f"{name}/" for name, _ in shared)


class _Site:
    """The pages in the order of their URLs, by the folder below the one that they share."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._query = database.execute
        [(size, first, last)] = self._query("SELECT count(*), min(url), max(url) FROM pages")
        self.size: int = size
        self._root = _shared_folder(first or "", last or "")
        home = self._query(
            "SELECT title, description, collection FROM pages"
            " WHERE rowid = (SELECT rowid FROM pages ORDER BY length(url), url LIMIT 1)"
        )
        title, description, collection = home.fetchone() or ["", "", "No pages"]
        self._name: str = title or collection
        self._summary: str = description
        database.create_function("folder", 1, self._folder, deterministic=True)
        self._query(
            "CREATE TABLE sections AS SELECT folder(url) AS name FROM pages"
            " GROUP BY 1 HAVING count(*) >= ?",
            [_LEAST_PAGES_A_SECTION],
        )

    def _folder(self, url: str) -> str:
        """For pages of several hosts, the host."""
        rest = url.removeprefix(self._root) if self._root else url.partition("://")[2]
        folder, slash, _ = rest.partition("?")[0].partition("/")
        return unquote(folder) if slash else ""

    def _in_order(self) -> Iterator[tuple[str, int]]:
        section = "CASE WHEN folder(url) IN sections THEN folder(url) ELSE '' END"
        return self._query(f"SELECT {section}, rowid FROM pages ORDER BY 1, url")

    def _page(self, number: int, column: str) -> tuple[str, str, str]:
        """Its URL and title as Markdown, and another column."""
        sql = f"SELECT url, title, {column} FROM pages WHERE rowid = ?"
        [(url, title, value)] = self._query(sql, [number])
        return link_target(url, url), text_to_markdown(title) or text_to_markdown(url), value

    def _heading(self) -> str:
        summary = text_to_markdown(self._summary) or f"The {self.size:,} pages of this site."
        return f"# {text_to_markdown(self._name)}\n\n> {summary}\n"

    def index(self) -> Iterator[str]:
        yield self._heading()
        for section, rows in groupby(self._in_order(), lambda row: row[0]):
            # A section named "Optional" is one that readers may skip.
            name = f"{section}/" if section.lower() == "optional" else section
            yield f"\n## {text_to_markdown(name) or _TOP_SECTION}\n\n"
            for _, number in rows:
                url, title, description = self._page(number, "description")
                is_note = description != self._summary
                note = text_to_markdown(description[:_LONGEST_NOTE]) if is_note else ""
                yield f"- [{title}]({url})" + (f": {note}\n" if note else "\n")

    def full_text(self) -> Iterator[str]:
        yield self._heading()
        for _, number in self._in_order():
            url, title, markdown = self._page(number, "markdown")
            heading, _, rest = markdown.partition("\n")
            if not heading.startswith("# "):
                heading, rest = f"# {title}", f"\n{markdown}"
            yield f"\n---\n\n{heading}\n\nSource: {url}\n{rest.rstrip()}\n"
