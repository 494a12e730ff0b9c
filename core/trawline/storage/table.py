"""One kind of record in State, as protobuf messages."""

from collections.abc import Callable, Iterable, Sequence
from secrets import token_bytes
from typing import Generic, TypeVar

from google.protobuf.message import Message

from trawline.storage.ports.state import Records

M = TypeVar("M", bound=Message)
# A key, and what to do to its value.
Change = tuple[str, Callable[[M], object]]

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
        while not self._records.swap(self._name, key, None, value.SerializeToString()):
            if (stored := self.get(key)) is not None:  # It may have been deleted meanwhile.
                return stored
        return value

    def update(self, key: str, change: Callable[[M], object]) -> M | None:
        """Apply `change` atomically; it may run more than once. None if there is no such key."""
        return self.update_many([(key, change)])[0]

    def update_many(self, changes: Sequence[Change[M]], creates: bool = False) -> list[M | None]:
        """Each as by `update`, and one key's in order. `creates` starts a missing key as empty."""
        results: list[M | None] = [None] * len(changes)
        waiting = dict(enumerate(changes))
        while waiting:
            firsts = {key: number for number, (key, _) in reversed(waiting.items())}
            swaps = {}
            for key, old in zip(firsts, self._records.get(self._name, [*firsts]), strict=True):
                results[firsts[key]] = None
                if old is not None or creates:
                    results[firsts[key]] = value = self._kind.FromString(old or b"")
                    waiting[firsts[key]][1](value)
                    if (new := value.SerializeToString()) != old:
                        swaps[key] = old, new
            done = self._records.swap_many(self._name, swaps) if swaps else []
            lost = {key for key, is_done in zip(swaps, done, strict=True) if not is_done}
            for key in firsts.keys() - lost:
                del waiting[firsts[key]]
        return results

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
