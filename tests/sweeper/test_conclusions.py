"""A job's last step works out again what the writes may have changed, and nothing else."""

import threading
from copy import copy

import pytest

from trawline.crawl.writes import index_message, revision_at
from trawline.runtime.worker import Worker
from trawline.storage.compression import compress
from trawline.storage.embedded import documents as embedded_documents
from trawline.storage.ports.log import Record
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Collection, Document, Entry, Position, ReplayTask, Task
from trawline_api.search import vocabulary_store
from trawline_api.sweeper import vocabulary
from trawline_api.sweeper.tasks import do_task
from trawline_api.sweeper.whole_collection import conclude_collection
from trawline_indexer.stage import Store

URL = "http://site.test/"


def page(text, footer="2026", links=b"", **fields):
    content = Content(text=f"{text}\n{footer}", frame=[len(text), len(text) + 1 + len(footer)])
    defaults = {"content_hash": text.encode(), "link_targets": links}
    packed = compress(content.SerializeToString())
    return Document(collection_id="c", url=URL, content=packed, **(defaults | fields))


@pytest.fixture
def index(stores):
    """Applies a document at an offset. Returns the conclusions that were then drawn again."""
    stores.catalog.collections.put("c", Collection(id="c"))
    stage = Store(Worker("indexer", stores, threading.Event()))

    def apply(offset, document):
        before = stores.catalog.statistics_stored.all()
        if document:
            document.position.CopyFrom(Position(offset=offset))
            message = index_message("c", URL, Entry(document=document))
            stage([Record(message.topic, message.key, message.value, 0, offset)])
        conclude_collection(stores, "c")
        after = stores.catalog.statistics_stored.all()
        return {key[2:] or "links" for key in after if after[key] != before.get(key)}

    return apply


def words(stores):
    return set(vocabulary_store.load(stores.state, "c", set()).keys_starting_with(""))


def test_a_new_footer_leaves_the_vocabulary_as_it_is(stores, index):
    assert index(1, page("red herring")) == {"duplicates", "links", "words"}
    assert index(2, None) == set()
    assert index(3, page("red herring", "2027")) == {"duplicates"}
    assert index(4, page("red herring", "2028", b"link")) == {"duplicates", "links"}
    assert words(stores) == {"red", "herring"}
    assert list(stores.catalog.link_counts.get("c").counts) == [1]


def test_new_words_are_listed_even_if_the_page_counts_as_unchanged(stores, index):
    index(1, page("red herring"))
    assert "words" in index(2, page("blue whale", content_hash=b"red herring"))
    assert words(stores) == {"blue", "whale"}


def test_a_repeated_message_has_everything_counted_again(index):
    index(1, page("red herring"))
    index(2, page("red herring", "2027"))
    assert index(2, page("red herring", "2027")) == {"duplicates", "links", "words"}


def test_a_page_that_was_stored_without_word_lists_keeps_its_words(stores, index, monkeypatch):
    monkeypatch.setattr(embedded_documents, "as_stored", copy)
    index(1, page("red herring"))
    assert words(stores) == {"red", "herring"}


def test_a_replay_counts_again_when_state_is_older_than_the_index(stores, index):
    index(1, page("red herring"))
    stores.index.documents.write([page("blue whale", revision=revision_at(2))])
    index(3, page("blue whale"))
    stores.catalog.tasks.put("replay", Task(replay=ReplayTask(collection_id="c")))
    do_task(stores, "replay", lambda: True)
    assert words(stores) == {"blue", "whale"}


def test_a_full_vocabulary_keeps_the_commonest_words(stores, index, monkeypatch):
    monkeypatch.setattr(vocabulary, "_MOST_WORDS", 3)
    monkeypatch.setattr(vocabulary, "_MOST_WORDS_HELD", 5)
    pages = [page(f"zebra yak once{number} {'x' * 65}", revision=1) for number in range(9)]
    for number, document in enumerate(pages):
        document.url = document.text_hash = f"{URL}{number}"
    stores.index.documents.write(pages)
    index(1, None)
    assert words(stores) == {"zebra", "yak", "once0"}
