"""Documents, and the stored pages that they point at."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from trawline.crawl.urls import fingerprint, host_of
from trawline.search.analysis import FRAME_ONLY, SIGNED, indexed_fields
from trawline.search.word_lists import list_words
from trawline.storage.compression import compress, decompress
from trawline.storage.ports.log import Log, Topic
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document, Fetched, WordLists


def page_key(collection_id: str, url: str) -> bytes:
    return f"{collection_id}/{fingerprint(url)}".encode()


def header(fetched: Fetched, name: str) -> str:
    for field in fetched.headers:
        if field.name == name:
            return field.value
    return ""


def content_of(document: Document) -> Content:
    return Content.FromString(decompress(document.content)) if document.content else Content()


def pack_word_lists(content: Content) -> bytes:
    return compress(list_words(content).SerializeToString())


def unpack_word_lists(packed: bytes) -> WordLists:
    return WordLists.FromString(decompress(packed)) if packed else WordLists()


def as_stored(document: Document) -> Document:
    """A copy that has word lists just if it is searchable. A page's reader has mostly made them."""
    stored = Document()
    stored.CopyFrom(document)
    if not is_searchable(stored):
        stored.ClearField("word_lists")
    elif not stored.word_lists:
        stored.word_lists = pack_word_lists(content_of(stored))
    return stored


def text_hash(content: Content, fetched: Fetched) -> str:
    """Equal for exact duplicates, wherever their links lead."""
    parts = [content.title, content.description, content.fields_json, content.text]
    digest = hashlib.sha256("\0".join(parts).encode())
    if not content.text:  # Frames and pictures are not copies of one another.
        digest.update(decompress(fetched.body))
    return digest.hexdigest()[:24]


def page_hash(packed_content: bytes, content_hash: bytes) -> bytes:
    """Covers all that was read, the frame too."""
    return hashlib.sha256(packed_content + content_hash).digest()[:12]


def is_searchable(document: Document) -> bool:
    return not (document.absent or document.duplicate_of)


def stored_pages(log: Log, documents: Sequence[Document]) -> list[Fetched | None]:
    """The records that documents point at; None where one has been superseded and dropped."""
    found = dict(each_stored_page(log, documents))
    return [found.get(number) for number in range(len(documents))]


def each_stored_page(log: Log, documents: Sequence[Document]) -> Iterator[tuple[int, Fetched]]:
    """Those that still exist, in the log's order, each with its document's place in the list."""
    wanted = defaultdict[int, dict[int, list[int]]](dict)
    for number, document in enumerate(documents):
        wanted[document.position.partition].setdefault(document.position.offset, []).append(number)
    for partition, by_offset in wanted.items():
        for record in log.read(Topic.PAGES, partition, by_offset):
            for number in by_offset[record.offset]:
                document = documents[number]
                if record.value and record.key == page_key(document.collection_id, document.url):
                    yield number, Fetched.FromString(record.value)


def facet_values(document: Document) -> dict[str, str]:
    return {
        "collection": document.collection_id,
        "host": host_of(document.url),
        "language": document.language,
        "media_type": document.media_type,
    }


def is_alias(document: Document) -> bool:
    """Whether it names a canonical URL or is marked as a duplicate."""
    return bool(document.canonical or document.duplicate_of)


def search_fields(document: Document) -> dict[str, str]:
    """What either engine indexes of a document, given `as_stored`."""
    if not is_searchable(document):
        return facet_values(document)
    lists = unpack_word_lists(document.word_lists)
    listed = {FRAME_ONLY: lists.frame_only, SIGNED: lists.signed}
    return facet_values(document) | indexed_fields(content_of(document)) | listed
