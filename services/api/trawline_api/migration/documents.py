"""Gives documents their sections, hashes and revision, and leaves their words as they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from trawline.crawl.documents import content_of, pack_word_lists, page_hash, stored_pages, text_hash
from trawline.crawl.link_targets import pack_targets
from trawline.crawl.writes import revision_at
from trawline.errors import WrongState
from trawline.page.model import content_from, words_hash
from trawline.page.readers.by_media_type import read
from trawline.page.readers.reading import Reading
from trawline.page.rewriting import with_text
from trawline.page.structured_data import withhold
from trawline.runtime.batches import batched
from trawline.runtime.processes import map_on_cores
from trawline.search.analysis import terms_of
from trawline.storage.compression import compress, decompress
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document, Fetched

# Below the revision of any message, and above any version of format 1.
UPGRADED = revision_at(-2)
_BATCH = 100
_SHORT_TEXT = 2000

WithBody = tuple[Document, Fetched | None]


def upgrade_collection(
    stores: Stores, collection_id: str, runs: Mapping[str, int]
) -> Iterator[int]:
    """Yields the number of pages passed, a batch at a time."""
    everything = stores.index.documents.scan(Selection(collection_id, with_absent=True))
    batches = batched(everything, _BATCH)
    loaded = (with_bodies(stores, [d for d in batch if not d.revision], runs) for batch in batches)
    for upgraded in map_on_cores(upgrade_each, loaded):
        write(stores, upgraded)
        yield _BATCH


def with_bodies(
    stores: Stores, documents: Sequence[Document], runs: Mapping[str, int]
) -> list[WithBody]:
    for document in documents:
        document.revision = document.revision or UPGRADED
        document.first_run = runs.get(document.added_by_job, 0)
    return list(zip(documents, stored_pages(stores.log, documents), strict=True))


def write(stores: Stores, documents: Sequence[Document]) -> None:
    for number, why in stores.index.documents.write(documents).items():
        raise WrongState(f"cannot upgrade {documents[number].url}: {why}")


def upgrade_each(pages: list[WithBody]) -> list[Document]:
    for document, stored in pages:
        if not document.absent:
            _upgrade(document, stored)
    return [document for document, _ in pages]


def _upgrade(document: Document, stored: Fetched | None) -> None:
    """No rule or processor runs: they may not be set here, and their results are kept."""
    old = content_of(document)
    reading = _read(document, stored) or Reading(text=old.text, headings=list(old.headings))
    reading.language, reading.canonical = document.language, document.canonical
    content = _content(old, with_text(reading, old.text) if old.rewritten else reading)
    # Equal to what the next refresh finds, so that the new reader itself changes no page.
    document.content_hash = words_hash(content, reading)
    if content.text != old.text and terms_of(content.text) != terms_of(old.text):
        # No processor has seen the words that the new reader finds.
        content = _content(old, with_text(reading, old.text))
    packed = content.SerializeToString()
    document.content = compress(packed)
    document.word_lists = pack_word_lists(content)
    document.page_hash = page_hash(packed, document.content_hash)
    document.has_password_field = reading.has_password_field
    document.link_targets = pack_targets(reading, document.url)
    if stored or content.text:
        document.text_hash = text_hash(content, stored or Fetched())
    if document.changed_by_job != document.added_by_job and len(old.text) < _SHORT_TEXT:
        document.last_modified = ""  # Format 1 let a notice with a later date replace a page.


def _read(document: Document, stored: Fetched | None) -> Reading | None:
    try:
        return stored and read(stored, decompress(stored.body), document.media_type, stored.agent)
    except Exception:
        return None  # It keeps its text, as one section.


def _content(old: Content, reading: Reading) -> Content:
    content = content_from(replace(reading, title=old.title, description=old.description))
    content.fields_json, content.rewritten = old.fields_json, old.rewritten
    # A processor may have been set. If not, the next refresh or replay adds the structured data.
    withhold(content.metadata)
    return content
