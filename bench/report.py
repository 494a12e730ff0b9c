"""Prints and saves results, with the hardware that they were measured on."""

import json
import os
import platform
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil

from bench.tools import WORK


def hardware() -> str:
    named = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor}, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a Markdown table."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def save(benchmark: str, results: object) -> Path:
    WORK.mkdir(exist_ok=True)
    path = WORK / f"{benchmark}-{time.strftime('%Y%m%d-%H%M%S')}.json"
    path.write_text(json.dumps({"hardware": hardware(), "results": results}, indent=2))
    return path
