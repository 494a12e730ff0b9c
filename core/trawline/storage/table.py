"""One kind of record in State, as protobuf messages."""

from collections.abc import Callable, Iterable
from secrets import token_bytes
from typing import Generic, TypeVar

from google.protobuf.message import Message

from trawline.storage.ports.state import Records

M = TypeVar("M", bound=Message)

_STAMPS = "table-stamps"


class Table(Generic[M]):
    def __init__(self, records: Records, name: str, kind: type[M]) -> None:
        self._records = records
        self._name = name
        self._kind = kind

    def get(self, key: str) -> M | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[str]) -> dict[str, M]:
        wanted = list(keys)
        found = zip(wanted, self._records.get(self._name, wanted), strict=True)
        return {key: self._kind.FromString(value) for key, value in found if value is not None}

    def missing(self, keys: Iterable[str]) -> list[str]:
        wanted = list(keys)
        found = zip(wanted, self._records.get(self._name, wanted), strict=True)
        return [key for key, value in found if value is None]

    def all(self) -> dict[str, M]:
        return {k: self._kind.FromString(v) for k, v in self._records.scan(self._name).items()}

    def put(self, key: str, value: M) -> None:
        self._records.put(self._name, {key: value.SerializeToString()})

    def create(self, key: str, value: M) -> M:
        """Store the value unless the key has one. Returns the one that it has now."""
        self._records.swap(self._name, key, None, value.SerializeToString())
        return self.get(key) or value

    def update(self, key: str, change: Callable[[M], object]) -> M | None:
        """Apply `change` atomically; it may run more than once. None if there is no such key."""
        while (old := self._records.get(self._name, [key])[0]) is not None:
            value = self._kind.FromString(old)
            change(value)
            new = value.SerializeToString()
            if new == old or self._records.swap(self._name, key, old, new):
                return value
        return None

    def delete(self, *keys: str) -> None:
        self._records.delete(self._name, keys)


class StampedTable(Table[M]):
    """Has a stamp that changes when a key comes or goes, so that a reader need not list them."""

    def stamp(self) -> bytes | None:
        return self._records.get(_STAMPS, [self._name])[0]

    def put(self, key: str, value: M) -> None:
        super().put(key, value)
        self._renew_stamp()

    def create(self, key: str, value: M) -> M:
        if (stored := self.get(key)) and self.stamp():
            return stored
        stored = super().create(key, value)
        self._renew_stamp()
        return stored

    def delete(self, *keys: str) -> None:
        super().delete(*keys)
        self._renew_stamp()

    def _renew_stamp(self) -> None:
        self._records.put(_STAMPS, {self._name: token_bytes(8)})
