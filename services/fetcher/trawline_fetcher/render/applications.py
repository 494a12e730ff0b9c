"""Decides when a page may be reached inside its application, which costs half of a fresh load.

An application can ignore the move, leave a part of the last page standing, or draw that part again.
So a move counts only if what the two pages share is known from fresh loads. The first moves, and
some later ones, are compared with a fresh load of the same page.
"""

import re
from typing import NamedTuple

# Left over from the last page, one of these would keep a page out of the index.
_DIRECTIVE = re.compile(r"canonical=|robots=.*no", re.IGNORECASE)
_FIRST_CHECKS = 2
_CHECK_EVERY = 50
_MOVES_BEFORE_JUDGING = 8
# Two pages often have a shorter text in common.
_PARAGRAPH_CHARACTERS = 60
_MAX_COMMON_PARAGRAPHS = 10_000
_LAST_PART = re.compile(r"(?:#!?/)?[^/=#]*$")


class Facts(NamedTuple):
    """A page's texts, link targets and meta tags."""

    every: list[str]
    # Those whose nodes the last move left as they were.
    stayed: list[str]
    # Those of the page before the last move.
    before: list[str]

    def repeated_paragraphs(self) -> set[int]:
        repeated = set(self.before).intersection(self.every)
        return {hash(f) for f in repeated if len(f) >= _PARAGRAPH_CHARACTERS and " " in f}


def folder_of(url: str) -> str:
    """A move stays within it: applications may read a language or a version only as they start."""
    return _LAST_PART.sub("", url.removesuffix("/") if url.count("/") > 3 else url, count=1)


class Application:
    """The pages of a job that have one and the same shell."""

    def __init__(self) -> None:
        self._frame: set[str] | None = None
        self._common_paragraphs: set[int] = set()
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
        every = set(moved.every)
        return (
            self._frame.issuperset(moved.stayed)
            and not (every <= self._frame or every.issuperset(moved.before))
            and moved.repeated_paragraphs() <= self._common_paragraphs
        )

    def compare(self, moved: Facts | None, loaded: Facts | None) -> None:
        """Each is None if it gave no page, as when it led elsewhere."""
        if loaded is None and moved is None:
            return
        self._checks += 1
        if loaded is None or moved is None or moved.every != loaded.every:
            self._is_sound = False
            return
        if len(self._common_paragraphs) < _MAX_COMMON_PARAGRAPHS:
            self._common_paragraphs |= moved.repeated_paragraphs()
        shown = {fact for fact in loaded.every if not _DIRECTIVE.match(fact)}
        self._frame = shown if self._frame is None else self._frame & shown
