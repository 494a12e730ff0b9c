"""A processor that keeps a replay unfinished."""

import os
import time
from pathlib import Path


def hold(document):
    while document.title == "last" and Path(os.environ["CHAOS_HOLD"]).exists():
        time.sleep(0.02)
    return document
