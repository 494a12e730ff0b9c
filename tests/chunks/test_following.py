"""Copies that follow the feeds of a running deployment, compared with fresh exports."""

import json
import os
import random
import sqlite3
import sys
from contextlib import closing, suppress
from itertools import islice

import pytest

from examples import chunk_store
from tests.chunks.writing import Store, paragraph, words
from tests.deployment import wait_until
from tests.site import Reply
from trawline.errors import Unavailable, WrongState
from trawline.v1.api_pb2 import Change, PageParts

SIZE = 400
RULES = [[], [{"content": "main"}], [{"remove": [".extra"]}], [{"content": "body"}]]
# HISTORIES=20 tries more.
SEEDS = range(int(os.environ.get("HISTORIES", 1)))


class Handbook:
    """A site whose pages are lists of sections, each an anchor, a heading and blocks."""

    def __init__(self, deployment, site, rng):
        self.deployment, self.client, self.site, self.rng = deployment, deployment.client, site, rng
        self.pages = {f"/{name}": self._new_page() for name in "abcd"}
        site.default = self._answer
        self.collection = deployment.crawl(site.url(), connections=8).collection

    def _new_page(self):
        return [self._new_section() for _ in range(4)]

    def _new_section(self):
        rng = self.rng
        code = "\n".join(words(rng, 4) for _ in range(20))
        last = rng.choice(["", f"<pre>{code}</pre>", f"<div class=extra>{paragraph(rng)}</div>"])
        heading = rng.choice(["Example", words(rng, 1)])
        return [rng.choice(["", words(rng, 1)]), heading, paragraph(rng), paragraph(rng), last]

    def _answer(self, request):
        if request.target == "/":
            return "".join(f'<p><a href="{path}">{path}</a>' for path in self.pages)
        if request.target not in self.pages:
            return Reply(status=410)
        sections = (
            f'<h2 id="{anchor}">{heading}</h2>{"".join(blocks)}'
            for anchor, heading, *blocks in self.pages[request.target]
        )
        return f"<title>Handbook</title><main>{''.join(sections)}</main><footer>Harbour</footer>"

    def _some_page(self):
        return self.pages[self.rng.choice(sorted(self.pages))]

    def edit(self):
        rng, page = self.rng, self._some_page()
        page.insert(rng.randrange(len(page)), self._new_section())
        page.pop(rng.randrange(len(page)))
        rng.choice(self._some_page()).insert(3, paragraph(rng))
        rng.choice(self._some_page())[2] = paragraph(rng)

    def rename_anchor(self):
        self.rng.choice(self._some_page())[0] = words(self.rng, 1)

    def remove_and_add(self):
        del self.pages[self.rng.choice(sorted(self.pages))]
        self.pages.setdefault(f"/{self.rng.choice('abcdef')}", self._new_page())

    def duplicate(self):
        """The copy has the shorter URL, so the original becomes the duplicate."""
        self.pages["/0"] = json.loads(json.dumps(self._some_page()))

    def refresh(self, job=None):
        job = job or self.client.refresh(self.collection).job
        if self.deployment.finish(job).job.changes.held_back:
            with suppress(WrongState):
                self.client.confirm_removals(job.id)

    def chunk_changes(self, store):
        return self.client.changes(
            self.collection, after=store.cursor, chunks=True, chunk_size=SIZE
        )

    def exported(self):
        parts = PageParts(markdown=True, chunks=True, chunk_size=SIZE)
        pages = list(self.client.pages(self.collection, parts=parts))
        return {c.id: c for p in pages for c in p.chunks}, {p.url: p.markdown for p in pages}


class MarkdownCopy:
    def __init__(self, pages=(), cursor=""):
        self.pages, self.cursor = dict(pages), cursor

    def follow(self, book, limit=None):
        parts = PageParts(markdown=True)
        changes = list(book.client.changes(book.collection, after=self.cursor, parts=parts))
        copy = MarkdownCopy(self.pages, self.cursor)
        for change in changes[:limit]:
            copy.pages.pop(change.page.url, None)
            copy.pages |= {change.page.url: change.page.markdown} if change.op == Change.PUT else {}
            copy.cursor = change.cursor
        return copy


def crash(book, store):
    """Kills the API and the indexer while a refresh runs and a reader is part of the way."""
    deployment = book.deployment
    book.edit()
    job = book.client.refresh(book.collection).job
    reading = book.chunk_changes(store)
    store.apply(islice(reading, 3))
    for name in ("indexer", "api") if deployment.servers else ("up",):
        deployment.stop(name)
        deployment.start(name)
    with suppress(Unavailable):
        store.apply(reading)
    wait_until(book.client.system)
    book.refresh(job)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_feeds_give_a_fresh_export_from_any_cursor(own_deployment, serve, seed):
    with own_deployment(TRAWLINE_LEASE_SECONDS=6) as deployment:
        rng = random.Random(f"{seed} {bool(deployment.servers)}")
        book = Handbook(deployment, serve(), rng)
        steady, stores, copies = Store(), [Store()], [MarkdownCopy()]
        steps = ["edit", "edit", "rename_anchor", "remove_and_add", "duplicate", "crash", *RULES]
        for step in ["", *rng.sample(steps, len(steps))]:
            if step == "crash":
                stores.append(Store())
                crash(book, stores[-1])
            elif isinstance(step, list):
                book.client.replay(book.collection, rules=step)
            elif step:
                getattr(book, step)()
                book.refresh()
            chunks, markdown = book.exported()
            needless = steady.needless
            assert steady.apply(book.chunk_changes(steady)).chunks == chunks, step
            assert steady.needless == needless or step == "crash", step
            store = rng.choice(stores).copy()
            stores += (
                steady.copy(),
                store.apply(list(book.chunk_changes(store))[: rng.randrange(40)]),
            )
            copies += rng.choice(copies).follow(book, rng.randrange(5)), copies[-1].follow(book)
            assert copies[-1].pages == markdown, step
        assert all(store.apply(book.chunk_changes(store)).chunks == chunks for store in stores)
        assert all(copy.follow(book).pages == markdown for copy in copies)


def test_the_commands_print_the_same_chunks(embedded, serve):
    book = Handbook(embedded, serve(), random.Random(1))

    def printed(*arguments):
        result = embedded.cli(*arguments, "--collection", book.collection, "--chunk-size", SIZE)
        return {line["id"]: line for line in map(json.loads, result.stdout.splitlines())}

    exported, changes = printed("export", "--format", "chunks"), printed("changes", "--chunks")
    assert exported.keys() == book.exported()[0].keys()
    for id_, line in exported.items():
        assert list(line) == ["id", "url", "page_url", "title", "headings", "markdown", "hash"]
        assert changes[id_] == line | {"op": "put", "cursor": changes[id_]["cursor"]}


def test_the_example_keeps_its_table_in_step(embedded, serve, tmp_path, monkeypatch, capsys):
    book, path = Handbook(embedded, serve(), random.Random(2)), str(tmp_path / "chunks.db")
    monkeypatch.setenv("TRAWLINE_SERVER", embedded.address)
    monkeypatch.setattr(sys, "argv", ["chunk_store.py", book.collection, path])
    chunk_store.main()
    book.pages["/a"][0][2] += "<p>One more line."
    del book.pages["/b"][1]
    book.refresh()
    chunk_store.main()
    assert capsys.readouterr().out.endswith("\n1 put, 1 deleted\n")
    pages = book.client.pages(book.collection, parts=PageParts(chunks=True))
    with closing(sqlite3.connect(path)) as database:
        stored = dict(database.execute("SELECT id, markdown FROM chunks"))
    assert stored == {chunk.id: chunk.markdown for page in pages for chunk in page.chunks}
