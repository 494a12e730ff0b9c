"""Processors that keep their reader from running."""

import os
import signal
import time
from pathlib import Path


def freeze_once(document):
    """Stops the reader, or its whole process group, as the page's title says."""
    if not (note := Path(os.environ["FROZEN"])).exists():
        note.touch()
        os.kill(0 if document.title == "group" else os.getpid(), signal.SIGSTOP)
    return document


def sleep(document):
    time.sleep(60)
