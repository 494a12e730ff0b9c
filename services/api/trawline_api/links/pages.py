"""The links of a job's pages: a check has them in its ledger, and a crawl in its stored pages."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from urllib.parse import unquote
from zlib import crc32

from trawline.check.found import links_in_pdf, links_in_tree
from trawline.crawl.documents import each_stored_page, header, stored_pages
from trawline.crawl.link_targets import may_link_to
from trawline.crawl.urls import target_of
from trawline.page.markup import parse_markup
from trawline.page.media_types import readable_type
from trawline.page.signatures import PDF
from trawline.runtime.batches import batched
from trawline.storage.compression import decompress
from trawline.storage.ports.index import RowFilter, Selection, all_rows
from trawline.storage.stores import Stores
from trawline.v1.links_pb2 import FoundLinks
from trawline.v1.pipeline_pb2 import Document, Fetched

Page = tuple[str, FoundLinks]

# Of a larger collection, only so many pages are searched for links that a crawl does not follow.
PAGES_SEARCHED = 20_000
# Each batch costs a seek in every partition. Only the pages to parse are held together.
_SEARCHED_AT_ONCE, _PARSED_AT_ONCE = 2000, 100
_MOST_WORDS = 200
_WORD = re.compile(r"[A-Za-z0-9_-]+")


def checked_pages(stores: Stores, job_id: str) -> Iterator[Page]:
    for row in chain.from_iterable(all_rows(stores.index.ledger, job_id, RowFilter())):
        if row.checked.links:
            yield row.record.url, FoundLinks.FromString(decompress(row.checked.links))


class StoredLinks:
    """Reads those pages of a collection that may link to some URLs."""

    def __init__(self, stores: Stores, collection_id: str, urls: Collection[str]) -> None:
        self._stores = stores
        self._collection_id = collection_id
        self._urls = urls
        self._checksums = {crc32(url.encode()) for url in urls}
        words = {_standing_alone(_word_of(url)) for url in urls}
        self._words = re.compile(b"|".join(words) if len(words) <= _MOST_WORDS else b"")
        self._searched = 0

    @property
    def has_searched_all(self) -> bool:
        return self._searched <= PAGES_SEARCHED

    def __iter__(self) -> Iterator[Page]:
        for documents in batched(self._candidates(), _PARSED_AT_ONCE):
            bodies = stored_pages(self._stores.log, documents)
            for document, stored in zip(documents, bodies, strict=True):
                if stored and stored.body:
                    yield document.url, _links_in(stored, decompress(stored.body), self._urls)

    def _candidates(self) -> Iterator[Document]:
        selection = Selection(self._collection_id, with_content=False, with_absent=True)
        for batch in batched(self._stores.index.documents.scan(selection), _SEARCHED_AT_ONCE):
            self._searched += len(batch)
            chosen = {document.url for document in batch if self._is_likely(document)}
            if self.has_searched_all:
                chosen.update(self._with_a_word([d for d in batch if d.url not in chosen]))
            yield from (document for document in batch if document.url in chosen)

    def _with_a_word(self, documents: Sequence[Document]) -> Iterator[str]:
        if self._words.match(b""):  # Any page may have the link, so none is read twice.
            yield from (document.url for document in documents)
            return
        for number, stored in each_stored_page(self._stores.log, documents):
            if stored.body and self._words.search(decompress(stored.body)):
                yield documents[number].url

    def _is_likely(self, document: Document) -> bool:
        """A crawl does not list a PDF's links, and its body hides them from a search."""
        return document.media_type == PDF or may_link_to(document.link_targets, self._checksums)


def _word_of(url: str) -> bytes:
    """What nearly any way of writing a link to the URL contains."""
    last = unquote(target_of(url)).rstrip("/").rpartition("/")[2]
    word: str = max(_WORD.findall(last.rpartition(".")[0] or last), key=len, default="")
    return word.encode()


def _standing_alone(word: bytes) -> bytes:
    """A short name such as `os` is within some word of every page. An escape may come before it."""
    return word and rb"%b(?![\w-])(?:(?<![\w-]%b)|(?<=%%..%b))" % (word, word, word)


def _links_in(stored: Fetched, body: bytes, wanted: Collection[str]) -> FoundLinks:
    url, content_type = stored.link.url, header(stored, "content-type")
    with suppress(Exception):  # A page is stored even if it could not be read.
        media_type = readable_type(content_type, url, body)
        if media_type == PDF:
            return links_in_pdf(body, url)[0]
        if media_type and (tree := parse_markup(body, media_type, content_type)):
            return links_in_tree(tree, url, wanted)
    return FoundLinks()
