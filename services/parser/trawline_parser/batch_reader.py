"""Reads a batch of fetched pages in the reader processes."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from trawline.storage.ports.log import Record
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Collection, Fetched, Position
from trawline_parser.outlinks import Outlinks, packed_rules
from trawline_parser.pool import Died, ReaderPool, Result, Task
from trawline_parser.stored_bodies import StoredBodies
from trawline_parser.unread import interpret_unread

# After one of its pages kills a quick reader, a collection's pages go to the slow topic so long.
_SUSPECT_SECONDS = 10
_MANY_LINKS = 200


class Page(NamedTuple):
    record: Record
    fetched: Fetched
    partition: int
    offset: int

    @property
    def position(self) -> Position:
        return Position(partition=self.partition, offset=self.offset)


class BatchReader:
    """A `final` reader tries every page. Another leaves what it cannot read at once."""

    def __init__(self, stores: Stores, pool: ReaderPool, final: bool) -> None:
        self.final = final
        self._stores = stores
        self._pool = pool
        self._bodies = StoredBodies(stores)
        self._suspects: dict[str, float] = {}

    def settle_unread(self, pages: Sequence[Page]) -> tuple[list[tuple[Page, Result]], list[Page]]:
        """The results of those that need no reader, and the other pages."""
        rules = {id_: packed_rules(each) for id_, each in self._collections(pages).items()}
        has_processors = bool(self._stores.settings.processors)
        settled, rest, shared = [], [], dict[str, str]()
        for page in pages:
            fetched, unread = page.fetched, None
            if not fetched.is_check and (own := rules.get(fetched.collection_id)) is not None:
                unread = interpret_unread(fetched, page.position, own, has_processors)
            if unread and not (fetched.not_modified and self._bodies.may_be_lost(fetched)):
                entry, outlinks = unread
                settled.append(
                    (page, Result(entry.SerializeToString(), _sharing(outlinks, shared)))
                )
            else:
                rest.append(page)
        return settled, rest

    def read(self, pages: Sequence[Page]) -> list[tuple[Page, Result | Died | None]]:
        """Pages of deleted collections are left out."""
        found = self._collections(pages)
        collections = {id_: _for_readers(collection) for id_, collection in found.items()}
        now = time.monotonic()
        self._suspects = {id_: until for id_, until in self._suspects.items() if until > now}
        pages = [page for page in pages if page.fetched.collection_id in collections]
        aside = [page for page in pages if page.fetched.collection_id in self._suspects]
        pages = [page for page in pages if page.fetched.collection_id not in self._suspects]
        tasks = [
            Task(f.SerializeToString(), partition, offset, collections[f.collection_id])
            for _, f, partition, offset in pages
        ]
        results = self._read_each(tasks) if self.final else self._pool.read(tasks)
        for page, result in zip(pages, results, strict=True):
            if isinstance(result, Died) and not self.final:
                self._suspects[page.fetched.collection_id] = time.monotonic() + _SUSPECT_SECONDS
        return [*zip(pages, results, strict=True), *((page, None) for page in aside)]

    def _collections(self, pages: Sequence[Page]) -> dict[str, Collection]:
        ids = {page.fetched.collection_id for page in pages}
        found = self._stores.catalog.collections.get_many(ids) if ids else {}
        checks = {page.fetched.collection_id for page in pages if page.fetched.is_check}
        return found | {id_: Collection(id=id_) for id_ in checks}

    def _read_each(self, tasks: list[Task]) -> list[Result | Died | None]:
        results: list[Result | Died | None] = [None] * len(tasks)
        crashed_once: set[int] = set()
        while unread := [number for number, result in enumerate(results) if result is None]:
            answers = self._pool.read([tasks[number] for number in unread])
            for number, result in zip(unread, answers, strict=True):
                if isinstance(result, Died) and result.crashed and number not in crashed_once:
                    crashed_once.add(number)  # The reader may have been killed by someone else.
                else:
                    results[number] = result
        return results


def _sharing(outlinks: Outlinks, shared: dict[str, str]) -> Outlinks:
    """A long menu on each page of a batch would take hundreds of megabytes as separate strings."""
    if len(links := outlinks.links) < _MANY_LINKS:
        return outlinks
    return outlinks._replace(links=list(map(shared.setdefault, links, links)))


def _for_readers(collection: Collection) -> bytes:
    """Only what reading depends on, since readers cache their set-up by it."""
    return Collection(
        id=collection.id, name=collection.name, rules=collection.rules
    ).SerializeToString()
