"""Decides when a page may be reached inside its application, which costs half of a fresh load.

An application can leave a part of the last page standing, or ignore the move. So a move counts
only if all that stayed is something that every fresh load shows too, and the first moves, and
some later ones, are compared with a fresh load of the same page.
"""

import re
from typing import NamedTuple

# Left over from the last page, one of these would keep a page out of the index.
_DIRECTIVE = re.compile(r"canonical=|robots=.*no", re.IGNORECASE)
_FIRST_CHECKS = 2
_CHECK_EVERY = 50
_MOVES_BEFORE_JUDGING = 8


class Facts(NamedTuple):
    """A page's texts, link targets and meta tags."""

    every: list[str]
    # Those whose nodes the last move left as they were.
    stayed: list[str]


class Application:
    """The pages of a job that have one and the same shell."""

    def __init__(self) -> None:
        self._frame: set[str] | None = None
        self._moves = self._checks = 0
        self._is_sound = True

    def is_worth_moving_in(self) -> bool:
        is_wasteful = self._checks > max(_MOVES_BEFORE_JUDGING, self._moves / 2)
        return self._is_sound and not is_wasteful

    def accepts(self, moved: Facts) -> bool:
        self._moves += 1
        is_due = self._checks < _FIRST_CHECKS or self._moves % _CHECK_EVERY == 0
        if is_due or not self._is_sound or self._frame is None:
            return False
        return self._frame.issuperset(moved.stayed) and not self._frame.issuperset(moved.every)

    def compare(self, moved: Facts | None, loaded: Facts | None) -> None:
        """Each is None if it gave no page, as when it led elsewhere."""
        if loaded is None and moved is None:
            return
        self._checks += 1
        if loaded is None or moved is None or moved.every != loaded.every:
            self._is_sound = False
            return
        shown = {fact for fact in loaded.every if not _DIRECTIVE.match(fact)}
        self._frame = shown if self._frame is None else self._frame & shown
