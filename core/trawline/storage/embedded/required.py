"""Keeps SQLite from making an empty file in the place of a lost index."""

from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from trawline.storage.index_register import IndexRegister
from trawline.storage.ports.index import Documents, LastSeenTable, Ledger

A = TypeVar("A", bound=Documents | Ledger | LastSeenTable)


def required(adapter: A, path: Path, register: IndexRegister) -> A:
    """The adapter, whose methods raise `IndexLost` for as long as its file is lost."""
    return cast(A, _Required(adapter, path, register))


class _Required:
    def __init__(self, adapter: Any, path: Path, register: IndexRegister) -> None:
        self._adapter = adapter
        create = partial(adapter.get, [("", "")])
        self._require = partial(register.require, path.stem, str(path), path.exists, create)
        self._is_there = False

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._adapter, name)
        return method if self._is_there or name == "close" else partial(self._first_call, method)

    def _first_call(self, method: Any, *arguments: Any, **options: Any) -> Any:
        self._require()
        self._is_there = True
        return method(*arguments, **options)
