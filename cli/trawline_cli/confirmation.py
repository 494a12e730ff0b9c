"""Asks before pages that were fetched signed in become public."""

import sys
from collections.abc import Callable
from typing import TypeVar

from trawline.errors import Unconfirmed
from trawline_cli.output import note

T = TypeVar("T")


def with_confirmation(call: Callable[[bool], T], confirmed: bool) -> T:
    """Makes the call, and again as confirmed if it needs that and the person agrees."""
    try:
        return call(confirmed)
    except Unconfirmed as error:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        note(f"trawline: {error}")
        print("Publish them? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Unconfirmed("nothing was done") from None
    return call(True)
