"""`bytes.find` and its kin with vector instructions, which on a page are ten times as quick."""

from typing import Protocol

import stringzilla  # type: ignore[import-not-found]


class _Search(Protocol):
    def __call__(self, body: bytes, wanted: bytes, start: int = ..., end: int = ..., /) -> int: ...


find: _Search = stringzilla.find
rfind: _Search = stringzilla.rfind
count: _Search = stringzilla.count
contains: _Search = stringzilla.contains
