"""Copies of a collection, kept by its feeds and by a sink while the faults land."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tests.chaos.deployments import patiently
from tests.chaos.results import content, differences
from trawline.errors import Unavailable
from trawline.v1.api_pb2 import Change, PageParts

CHUNK_SIZE = 400
SINK_SECONDS = 60


class Reader:
    """Follows one feed by its cursor, as the docs say to."""

    def __init__(self, client, collection, **options):
        self._changes = lambda: client.changes(collection, after=self._cursor, **options)
        self._cursor, self.copy = "", {}

    def read(self, most=None):
        for change in islice(self._changes(), most):
            if change.op == Change.DELETE:
                self.copy.pop(change.id, None)
            else:
                self.copy[change.id] = change
            self._cursor = change.cursor
        return True


class Followers:
    def __init__(self, run):
        self._client, self._collection = run.deployment.client, run.collection
        self._sunk = Path(run.deployment.settings["CHAOS_COPY"])
        self._pages = Reader(self._client, run.collection)
        self._chunks = Reader(self._client, run.collection, chunks=True, chunk_size=CHUNK_SIZE)
        self._stop, self._turn = threading.Event(), threading.Lock()
        self._thread = ThreadPoolExecutor(1)
        self._following = self._thread.submit(self._follow, random.Random(run.rng.random()))

    def _follow(self, rng):
        while not self._stop.wait(rng.uniform(0, 0.6)):
            with self._turn, suppress(Unavailable):
                # A reader may stop anywhere, too.
                rng.choice([self._pages, self._chunks]).read(rng.choice([None, None, 3, 30]))

    def check(self):
        """That each copy is the collection. No work may be under way."""
        if self._following.done():
            self._following.result()
        with self._turn:
            [found] = patiently(lambda: [self._feed_differences()], "the feeds")
        assert not found, f"in the feeds' copies: {found}"
        deadline = time.monotonic() + SINK_SECONDS
        while found := patiently(lambda: [self._sink_differences()], "the pages")[0]:
            assert time.monotonic() < deadline, f"in the sink's copy: {found}"
            time.sleep(0.5)

    def _feed_differences(self):
        self._pages.read()
        self._chunks.read()
        copy = {c.page.url: content(c.page) for c in self._pages.copy.values()}
        copy |= {id_: change.chunk for id_, change in self._chunks.copy.items()}
        parts = PageParts(chunks=True, chunk_size=CHUNK_SIZE)
        pages = list(self._client.pages(self._collection, parts=parts))
        chunks = {chunk.id: chunk for page in pages for chunk in page.chunks}
        assert chunks
        return differences(copy, {page.url: content(page) for page in pages} | chunks)

    def _sink_differences(self):
        copy = {}
        for path in self._sunk.glob("*.json"):
            with suppress(FileNotFoundError):
                url, *copy[url] = json.loads(path.read_text())
        pages = self._client.pages(self._collection, duplicates=True)
        stored = {p.url: [p.title, p.text, json.loads(p.fields_json or "{}")] for p in pages}
        return differences(copy, stored)

    def close(self):
        self._stop.set()
        self._thread.shutdown()
