"""What both peers' programs share: their arguments, and the index that they fill."""

import json
import signal
import sqlite3
import sys
from pathlib import Path

CHROMIUM = sys.argv[1]
SEEDS = Path(sys.argv[2]).read_text().split()
RESULT = Path(sys.argv[3])
TABS = 4
# Every page of the benchmark's sites has one, once its content is there.
CONTENT = "h2"

_index = sqlite3.connect(RESULT.with_suffix(".db"))
_index.execute("CREATE VIRTUAL TABLE pages USING fts5(url, markdown)")


def add(url: str, markdown: str) -> None:
    _index.execute("INSERT INTO pages VALUES (?, ?)", (url, markdown))


def finish() -> None:
    """Waits to be stopped, so that the CPU time of the browser can still be read."""
    _index.commit()
    draft = RESULT.with_suffix(".new")
    draft.write_text(json.dumps([text for (text,) in _index.execute("SELECT markdown FROM pages")]))
    draft.replace(RESULT)
    signal.pause()
