"""A sink that keeps a SQLite table equal to the crawled pages.

PAGES_DB=pages.db TRAWLINE_SINKS=examples.sqlite_sink:store trawline crawl example.com
"""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from trawline.hooks import Document

_SCHEMA = """CREATE TABLE IF NOT EXISTS pages (
    collection TEXT, url TEXT, title TEXT, text TEXT, fields TEXT, PRIMARY KEY (collection, url))"""


def store(pages: Sequence[Document]) -> None:
    """A batch may come twice, so every write can be repeated."""
    path = os.environ.get("PAGES_DB", "pages.db")
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        database.execute(_SCHEMA)
        for page in pages:
            key = (page.collection, page.url)
            if page.removed:
                database.execute("DELETE FROM pages WHERE collection = ? AND url = ?", key)
            else:
                row = (*key, page.title, page.text, json.dumps(page.fields))
                database.execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", row)
