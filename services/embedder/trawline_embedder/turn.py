"""One collection's turn at an embedder: embed its next changes, a slice at a time.

A slice's offset moves after its vectors are stored, so a crash only repeats work. Its lease only
keeps other embedders from repeating it too: the index keeps each page's newest revision.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import NamedTuple

from trawline.errors import Unavailable
from trawline.runtime import metrics
from trawline.runtime.worker import Stopping, Worker
from trawline.storage.ports.log import Record
from trawline.v1.pipeline_pb2 import ChangeRecord
from trawline.v1.vectors_pb2 import PageVectors, VectorSet
from trawline.vectors.models import encoder_for
from trawline.vectors.sets import SLICES, slice_of
from trawline_embedder.backlog import Backlog
from trawline_embedder.pages import page_vectors

_PAGES_AT_ONCE = 32
# After this, the turn ends with the page that it is at.
_TURN_SECONDS = 2


class Change(NamedTuple):
    offset: int
    url: str


class Turn:
    def __init__(
        self, worker: Worker, threads: Executor, collection_id: str, vector_set: VectorSet
    ) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._threads = threads
        self.collection_id = collection_id
        self.vector_set = vector_set
        self._deadline = self._renewal_time = 0.0
        self._lease_name = ""

    def take(self, backlog: Backlog) -> bool:
        """Work towards its end. False if other embedders have all the work."""
        waiting, end = self._by_slice(backlog.records), backlog.end
        offsets = self.vector_set.offsets
        idle = {n: end for n in range(SLICES) if n not in waiting and offsets[n] < end}
        self._advance(idle)
        if waiting:
            encoder_for(self.vector_set.model)  # Loading it may take longer than a turn or a lease.
        has_moved, self._deadline = bool(idle), time.monotonic() + _TURN_SECONDS
        for number in random.sample(list(waiting), len(waiting)):
            if time.monotonic() < self._deadline:
                has_moved |= self._embed_slice(number, waiting[number], end)
        return has_moved

    def _by_slice(self, records: Sequence[Record]) -> dict[int, list[Change]]:
        """The changes that are not embedded."""
        offsets = self.vector_set.offsets
        waiting = defaultdict(list)
        for record in records:
            if record.value and record.offset >= offsets[number := slice_of(record.key)]:
                url = ChangeRecord.FromString(record.value).url
                waiting[number].append(Change(record.offset, url))
        return waiting

    def _embed_slice(self, number: int, changes: Sequence[Change], end: int) -> bool:
        with self._leasing(number) as is_ours:
            if not is_ours or not self._is_unchanged(number):
                return False
            done = self._embed_pages([change.url for change in changes[:_PAGES_AT_ONCE]])
            self._advance({number: changes[done].offset if done < len(changes) else end})
        self._worker.handled += done
        metrics.MESSAGES.labels("embedder").inc(done)
        return True

    def _is_unchanged(self, number: int) -> bool:
        """Whether no other embedder has moved the slice since the turn began."""
        current = self._current_set()
        return current is not None and current.offsets[number] == self.vector_set.offsets[number]

    def _current_set(self) -> VectorSet | None:
        current = self._stores.catalog.vector_sets.get(self.collection_id)
        return current if current and current.id == self.vector_set.id else None

    def _embed_pages(self, urls: Sequence[str]) -> int:
        """Returns how many of them there was time for: one at the least."""
        set_id = self.vector_set.id
        documents = self._stores.index.documents.get([(self.collection_id, url) for url in urls])
        pages, done = [], 0
        for document, stored in zip(documents, self._stores.vectors.get(set_id, urls), strict=True):
            if document and not (stored and stored.revision >= document.revision):
                pages.append(page_vectors(set_id, document, stored, self._embed))
            done += 1
            if time.monotonic() > self._deadline:
                break
        self._write(pages)
        return done

    def _embed(self, texts: Sequence[str]) -> Iterator[bytes]:
        for vector in self._threads.map(encoder_for(self.vector_set.model).passage, texts):
            if self._worker.stop.is_set():
                raise Stopping
            if time.monotonic() > self._renewal_time:
                self._lease(self._worker.settings.lease_seconds)
            yield vector

    def _write(self, pages: Sequence[PageVectors]) -> None:
        if pages and self._current_set():
            self._stores.vectors.write(pages)
            if not self._current_set():  # Its deletion may have come before this write.
                self._stores.vectors.delete_set(self.vector_set.id)

    @contextmanager
    def _leasing(self, number: int) -> Iterator[bool]:
        # Without the collection's id, of which a deletion leaves nothing.
        self._lease_name = f"vectors:{self.vector_set.id.rpartition('-')[2]}:{number}"
        try:
            yield self._lease(self._worker.settings.lease_seconds)
        finally:
            with suppress(Unavailable):
                self._lease(0)

    def _lease(self, seconds: float) -> bool:
        self._renewal_time = time.monotonic() + seconds / 3
        return self._stores.state.lease([self._lease_name], self._stores.owner, seconds)[0]

    def _advance(self, offsets: Mapping[int, int]) -> None:
        def advance(current: VectorSet) -> None:
            current.error = ""
            for number, offset in offsets.items():
                if current.offsets[number] == self.vector_set.offsets[number]:  # Not rewound.
                    current.offsets[number] = offset

        if offsets:
            self.update(advance)

    def update(self, change: Callable[[VectorSet], None]) -> None:
        """Change the set's record, unless another set has taken its place."""

        def change_ours(current: VectorSet) -> None:
            if current.id == self.vector_set.id:
                change(current)

        self._stores.catalog.vector_sets.update(self.collection_id, change_ours)
