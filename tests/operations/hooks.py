"""A processor that makes some pages fatal to their reader, for as long as a file exists."""

import os
import signal
import time
from pathlib import Path


def poison(document):
    switch = Path(os.environ["POISON"])
    while document.title == "hang" and switch.exists():
        time.sleep(0.02)
    if document.title == "crash" and switch.exists():
        os.kill(os.getpid(), signal.SIGKILL)
    return None if "withdrawn" in document.text else document
