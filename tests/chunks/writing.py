"""Pages of random content, and their chunks."""

from tests.content.reading import URL, Read
from trawline.storage.compression import compress
from trawline.v1.api_pb2 import PageParts
from trawline.v1.pipeline_pb2 import Document
from trawline_api.pages.parts import to_page


def words(rng, count):
    return " ".join("".join(rng.choices("bdghklmnprstaeiou", k=7)) for _ in range(count))


def paragraph(rng, sentences=3):
    return "<p>" + " ".join(f"{words(rng, rng.randint(2, 9))}." for _ in range(sentences)) + "</p>"


def page_of(html, size=0):
    read = Read(f"<title>Tides</title><main>{html}</main>")
    document = Document(url=URL, media_type="text/html")
    document.content = compress(read.content.SerializeToString())
    read.fetched.body = compress(read.body)
    parts = PageParts(markdown=True, chunks=True, chunk_size=size)
    return to_page(document, "test", read.fetched, parts)


class Store:
    """What a reader of the feed holds. `needless` counts the lines that changed nothing."""

    def __init__(self, chunks=(), cursor=""):
        self.chunks, self.cursor, self.needless = dict(chunks), cursor, 0

    def copy(self):
        return Store(self.chunks, self.cursor)

    def apply(self, changes):
        for change in changes:
            before = self.chunks.pop(change.id, None)
            if change.op == change.PUT:
                self.chunks[change.id] = change.chunk
            self.needless += before == self.chunks.get(change.id)
            self.cursor = change.cursor
        return self
