"""Bounds the memory of counting over a whole collection."""

from typing import TypeVar

K = TypeVar("K", bytes, int)


def keep_commonest(counts: dict[K, int], most: int) -> None:
    """Ties go to the lowest keys, so the order of counting does not matter."""
    if len(counts) > most:
        keys = sorted(counts)
        keys.sort(key=counts.__getitem__, reverse=True)
        del keys[most:]
        values = list(map(counts.__getitem__, keys))
        counts.clear()  # Deleting the others would make its table grow.
        dict.update(counts, zip(keys, values, strict=True))  # A Counter's would count the pairs.
