"""Readers of the feed of chunks that stop, overlap and come back late."""

import os
import random
from contextlib import closing
from itertools import count, islice

import pytest

from tests.chunks.writing import Store, paragraph
from tests.content.reading import Read
from trawline import Client
from trawline.crawl.changes import change_message
from trawline.errors import InvalidInput, NotFound
from trawline.settings import Settings
from trawline.storage.catalog import chunks_table
from trawline.storage.compression import compress
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import PageParts
from trawline.v1.pipeline_pb2 import Collection, Document
from trawline_api.handlers import Handlers
from trawline_api.pages import chunk_feed, chunk_history, streaming


class Shelf:
    """Writes documents and their changes as the indexer does, in two steps."""

    def __init__(self, stores):
        self.stores, self.client = stores, Client(Handlers(stores, None))
        self.pages, self.revisions, self.unpublished = {}, count(1), []
        for table, key in (
            (stores.catalog.collections, "id"),
            (stores.catalog.collection_names, "c"),
        ):
            table.put(key, Collection(id="id", name="c"))

    def write(self, name, sections):
        self.pages[name] = sections
        html = "".join(f"<h2>{heading}</h2>{text}" for heading, text in sections.items())
        document = Document(collection_id="id", url=f"http://site.test/{name}", absent=not sections)
        document.content = compress(Read(f"<main>{html}</main>").content.SerializeToString())
        document.revision = next(self.revisions)
        self.stores.index.documents.write([document])
        self.unpublished.append(document)
        return self

    def publish(self):
        log, documents, self.unpublished = self.stores.log, self.unpublished, []
        log.publish([change_message(log, document) for document in documents])
        log.compact(Topic.CHANGES, b"id")

    def edit(self, rng, texts):
        """`texts` is short, so that sections often return to what they were."""
        name = rng.choice("abc")
        sections = dict(self.pages.get(name, {})) if rng.random() < 0.9 else {}
        for heading in rng.sample("VWXYZ", 2) * bool(sections or rng.random() < 0.6):
            sections[heading] = texts() if rng.random() < 0.7 else ""
        return self.write(name, {heading: text for heading, text in sections.items() if text})

    def changes(self, store=None, **options):
        return self.client.changes("c", after=store.cursor if store else "", chunks=True, **options)

    def exported(self, size=0):
        self.stores.index.documents.refresh()
        pages = self.client.pages("c", parts=PageParts(chunks=True, chunk_size=size))
        return {chunk.id: chunk for page in pages for chunk in page.chunks}


@pytest.fixture
def shelf(tmp_path):
    with closing(Stores(Settings.from_environment({"TRAWLINE_DATA": str(tmp_path)}))) as stores:
        yield Shelf(stores)


@pytest.mark.parametrize("seed", range(3))
def test_from_any_cursor_the_feed_gives_only_what_differs(shelf, seed):
    rng, stores = random.Random(seed), [Store()]
    for _ in range(15):
        shelf.edit(rng, lambda: paragraph(rng)).publish()
        store = rng.choice(stores).copy()
        lines = list(shelf.changes(store))
        stores += [store.apply([line]).copy() for line in lines]
        assert store.chunks == shelf.exported()
    lines = list(shelf.changes())
    for number, line in enumerate(lines, 1):
        assert list(shelf.changes(line)) == lines[number:]
    for store in rng.sample(stores, min(30, len(stores))):
        lines = list(shelf.changes(store))
        assert not [c for c in lines if c.op == c.PUT and store.chunks.get(c.id) == c.chunk]
        assert store.apply(lines).chunks == shelf.exported()


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 3))))
def test_readers_that_overlap_each_other_and_the_indexer_all_end_in_step(shelf, seed, monkeypatch):
    monkeypatch.setattr(streaming, "_PAGES_PER_TURN", 1)
    monkeypatch.setattr(streaming, "map_on_cores", lambda make, turns, **_: map(make, turns))
    rng, stores, reading = random.Random(seed), [Store() for _ in range(4)], {}
    for _ in range(120):
        store, luck = rng.choice(stores), rng.random()
        if luck < 0.2:
            shelf.edit(rng, lambda: rng.choice(["<p>ebb", "<p>flood"]))
        elif luck < 0.35:
            shelf.publish()
        elif luck < 0.6 or store not in reading:
            reading[store] = shelf.changes(store)
        store.apply(islice(reading.get(store, ()), rng.randrange(3)))
    shelf.publish()
    for store in stores:
        store.apply(reading.get(store, ()))
        assert store.apply(shelf.changes(store)).chunks == shelf.exported()


def test_a_reader_that_is_behind_hides_no_new_chunk_from_another(shelf, monkeypatch):
    monkeypatch.setattr(streaming, "_PAGES_PER_TURN", 1)
    shelf.write("a", {"X": "<p>one"}).write("b", {"X": "<p>two"}).publish()
    store, slow = Store().apply(shelf.changes()), shelf.changes()
    next(slow)
    shelf.write("b", {"X": "<p>two", "Y": "<p>three"}).publish()
    list(shelf.changes())
    list(slow)
    assert store.apply(shelf.changes(store)).chunks == shelf.exported()


def test_a_change_that_compaction_moves_past_the_end_of_a_read_is_not_lost(shelf, monkeypatch):
    shelf.write("a", {"X": "<p>one", "Y": "<p>two"}).write("b", {"X": "<p>three"}).publish()
    Store().apply(shelf.changes())
    scan = chunk_feed.last_changes

    def scan_after_an_edit(records):
        shelf.write("a", {"X": "<p>one", "Y": "<p>four"}).publish()
        return scan(records)

    with monkeypatch.context() as patch:
        patch.setattr(chunk_feed, "last_changes", scan_after_an_edit)
        store = Store().apply(shelf.changes())
    assert store.apply(shelf.changes(store)).chunks == shelf.exported()


def test_a_page_remembers_a_bounded_number_of_deletions(shelf, monkeypatch):
    monkeypatch.setattr(chunk_history, "KEPT_DELETIONS", 5)
    store, stores, sizes = Store(), [], []
    for day in range(20):
        shelf.write("news", {"About": "<p>us", f"Day {day}": "<p>rain"}).publish()
        stores.append(store.apply(shelf.changes(store)).copy())
        sizes.append(sum(map(len, shelf.stores.state.scan(chunks_table("id")).values())))
    assert store.needless == 0
    assert sizes[-1] < sizes[9] + 10
    for late in (Store(), stores[-5]):
        assert late.apply(shelf.changes(late)).chunks == shelf.exported()
        assert late.needless == 0
    with pytest.raises(InvalidInput, match="start again with no cursor"):
        next(shelf.changes(stores[0]))


def test_a_cursor_keeps_its_size_and_is_refused_where_it_would_mislead(shelf):
    rng = random.Random(0)
    shelf.write("a", {"X": paragraph(rng, 20)}).publish()
    store, [page] = Store().apply(shelf.changes(chunk_size=200)), shelf.client.changes("c")
    table, state = chunks_table("id"), shelf.stores.state
    backup = state.scan(table)
    shelf.write("a", {"X": paragraph(rng, 20)}).publish()
    assert store.apply(shelf.changes(store)).chunks == shelf.exported(200) != shelf.exported()

    def refused(cursor, match="not one that the collection c gave", **options):
        with pytest.raises(InvalidInput, match=match):
            list(shelf.client.changes("c", after=cursor, **{"chunks": True} | options))

    refused(store.cursor, "is for chunks of 200 characters", chunk_size=300)
    refused("", "from 100 to 1,000,000", chunk_size=5)
    refused(store.cursor, duplicates=True)
    refused(store.cursor, chunks=False)
    for cursor in (page.cursor, store.cursor[:-1], store.cursor[1:], "1.2", "é"):
        refused(cursor)
    state.put(table, backup)
    refused(store.cursor)
    state.drop(table)
    list(shelf.changes(chunk_size=200))
    refused(store.cursor)


def test_a_read_fails_and_leaves_nothing_if_its_collection_is_deleted(shelf):
    shelf.write("a", {"X": "<p>one"}).publish()
    for stream in (streams := [shelf.changes(), shelf.client.pages("c")]):
        next(stream)
    shelf.stores.catalog.collections.delete("id")
    for stream in streams:
        with pytest.raises(NotFound, match="deleted while it was being read"):
            list(stream)
    assert shelf.stores.state.scan(chunks_table("id")) == {}
