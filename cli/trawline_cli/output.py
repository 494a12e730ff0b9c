"""Printing. Text from crawled pages never reaches the terminal as control codes."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Sequence

from google.protobuf.message import Message

from trawline.rpc.json_format import to_plain
from trawline.v1.api_pb2 import Range

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPED_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


def safe(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def say(text: str = "") -> None:
    print(safe(text))


def note(text: str) -> None:
    """For the person, not for the program that reads our output."""
    print(safe(text), file=sys.stderr)


def print_json(value: Message | object) -> None:
    text = json.dumps(to_plain(value) if isinstance(value, Message) else value, ensure_ascii=False)
    print(_ESCAPED_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def styled(text: str, code: str) -> str:
    colours = sys.stdout.isatty() and "NO_COLOR" not in os.environ
    return f"\x1b[{code}m{safe(text)}\x1b[0m" if colours and text else safe(text)


def marked(text: str, ranges: Iterable[Range], around: str = "0") -> str:
    shown, position = "", 0
    for mark in ranges:
        shown += styled(text[position : mark.start], around)
        shown += styled(text[mark.start : mark.end], "1;33")
        position = mark.end
    return shown + styled(text[position:], around)


def local_minute(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment)) if moment else "-"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [header, *([f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [isinstance(cell, int) for cell in (rows[0] if rows else header)]
    for row in cells:
        columns = zip(row, widths, numeric, strict=True)
        say("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in columns).rstrip())


class Progress:
    """One line that rewrites itself on a terminal, and a line now and then elsewhere."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._shown = time.monotonic()

    def show(self, text: str) -> None:
        if time.monotonic() < self._shown + (0.1 if self._is_terminal else 5):
            return
        self._shown = time.monotonic()
        if self._is_terminal:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{safe(text)[:width]}", end="", file=sys.stderr, flush=True)
        else:
            note(text)

    def close(self) -> None:
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
