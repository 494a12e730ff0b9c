"""A processor that keeps a replay unfinished, and a sink that keeps a copy."""

import json
import os
import time
from pathlib import Path
from urllib.parse import quote


def hold(document):
    while document.title == "last" and Path(os.environ["CHAOS_HOLD"]).exists():
        time.sleep(0.02)
    return document


def copy(documents):
    """A file for each page, which a kill leaves whole and a freeze does not lock."""
    folder = Path(os.environ["CHAOS_COPY"])
    draft = folder / f"{os.getpid()}.draft"
    for page in documents:
        path = folder / f"{quote(page.url, safe='')}.json"
        if page.removed:
            path.unlink(missing_ok=True)
        else:
            draft.write_text(json.dumps([page.url, page.title, page.text, page.fields]))
            draft.replace(path)
