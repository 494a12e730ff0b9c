"""Asks the person at a terminal before what cannot be undone."""

import sys
from collections.abc import Callable
from typing import TypeVar

from trawline.errors import Unconfirmed
from trawline_cli.output import note, safe

T = TypeVar("T")


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def ask(question: str) -> None:
    """Returns only if the answer is yes."""
    print(f"{safe(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Unconfirmed("nothing was done")


def with_confirmation(call: Callable[[bool], T], confirmed: bool) -> T:
    """Makes the call, and again as confirmed if it needs that and the person agrees."""
    try:
        return call(confirmed)
    except Unconfirmed as error:
        if not can_ask():
            raise Unconfirmed(f"{error}; confirm with --publish-signed-in") from None
        note(f"trawline: {error}")
        ask("Publish them?")
    return call(True)
