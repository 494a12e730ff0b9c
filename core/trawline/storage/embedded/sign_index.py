"""One bit for each dimension of each passage, which Faiss compares with a query's.

Every passage is compared. Unlike a graph, that gives the same answer whatever the order of writes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from trawline.storage.ports.vectors import FILTERS
from trawline.vectors.similarity import signs_of

# A page may have many of the nearest passages.
_PASSAGES_PER_PAGE = 20


@dataclass(frozen=True, slots=True)
class SignIndex:
    """One set's passages, as of a change. Each array has a row for each passage."""

    change: int
    signs: NDArray[np.uint8]
    pages: NDArray[np.int64]
    groups: NDArray[np.int32]
    # The number of each combination of the filters' values.
    group_numbers: dict[tuple[str, ...], int]

    @classmethod
    def empty(cls, dimensions: int) -> Self:
        signs = np.empty((0, (dimensions + 7) // 8), np.uint8)
        return cls(0, signs, np.empty(0, np.int64), np.empty(0, np.int32), {})

    def updated(self, rows: Iterable[Any]) -> "SignIndex":
        """Each row has a change number, a page's id, its signs and its values for the filters."""
        if not (newest := {row[1]: row for row in rows}):
            return self
        numbers, width = dict(self.group_numbers), self.signs.shape[1]
        groups = [numbers.setdefault(row[3:], len(numbers)) for row in newest.values()]
        counts = [len(row[2]) // width for row in newest.values()]
        signs = np.frombuffer(b"".join(row[2] for row in newest.values()), np.uint8)
        pages = np.array(list(newest), np.int64)
        kept = ~np.isin(self.pages, pages)
        return SignIndex(
            max(row[0] for row in newest.values()),
            np.concatenate([self.signs.compress(kept, axis=0), signs.reshape(-1, width)]),
            np.concatenate([self.pages[kept], pages.repeat(counts)]),
            np.concatenate([self.groups[kept], np.array(groups, np.int32).repeat(counts)]),
            numbers,
        )

    def nearest(self, query: bytes, filters: Mapping[str, str], count: int) -> dict[int, int]:
        """For the pages of the `count` nearest passages, how many signs differ at the least."""
        signs, pages = self._matching(filters)
        if not (count := min(count, len(pages))):
            return {}
        faiss.omp_set_num_threads(1)  # It holds for one thread only.
        own = np.frombuffer(signs_of(query, 1), np.uint8).reshape(1, -1)
        [distances], [rows] = faiss.knn_hamming(own, signs, count)
        if count < len(pages) and distances[0] < distances[-1]:
            # Which of the farthest were taken depends on their order.
            rows = rows[distances < distances[-1]]
        nearest_last = (pages[rows][::-1].tolist(), distances[: len(rows)][::-1].tolist())
        return dict(zip(*nearest_last, strict=True))

    def _matching(self, filters: Mapping[str, str]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        wanted = [(FILTERS.index(name), value) for name, value in filters.items()]
        groups = self.group_numbers if wanted else ()
        allowed = [all(group[place] == value for place, value in wanted) for group in groups]
        if all(allowed):
            return self.signs, self.pages
        rows = np.flatnonzero(np.array(allowed)[self.groups])
        return self.signs.take(rows, axis=0), self.pages.take(rows)


def nearest_pages(
    indexes: Sequence[SignIndex], query: bytes, filters: Mapping[str, str], count: int
) -> list[int]:
    distances: dict[int, int] = {}
    for index in indexes:
        distances |= index.nearest(query, filters, count * _PASSAGES_PER_PAGE)
    ordered = sorted(distances, key=distances.__getitem__)
    # Pages that tie with the last one come too, within reason.
    farthest = distances[ordered[:count][-1]] if ordered else 0
    return [page for page in ordered[: 2 * count] if distances[page] <= farthest]
