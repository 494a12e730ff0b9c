"""A collection whose log has been lost, and partly filled again by others, takes no writes."""

import shutil
from contextlib import closing

import pytest

from tests.sweeper.jobs import SEED
from tests.sweeper.test_driver import Driven
from trawline.crawl.writes import revision_at
from trawline.errors import WrongState
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ReplayRequest
from trawline.v1.pipeline_pb2 import Document
from trawline_api.sweeper.requests import delete_pages, replay


def fill(stores, topic, count):
    return [offset for _, offset in stores.log.publish([Message(topic, b"key", b"")] * count)]


@pytest.mark.parametrize(("pages", "index"), [(2, 3), (3, 2)])
def test_it_is_noticed_while_any_page_is_out_of_reach(stores, clock, tmp_path, pages, index):
    first = Driven(stores, clock)
    for stored, written in zip(
        fill(stores, Topic.PAGES, 3), fill(stores, Topic.INDEX, 3), strict=True
    ):
        document = Document(collection_id=first.record.collection_id, url=f"{SEED}{stored}")
        document.position.offset, document.revision = stored, revision_at(written)
        document.text_hash = document.url
        stores.index.documents.write([document])
    first.cancel()
    assert first.wait(2).end_time
    stores.close()
    shutil.rmtree(tmp_path / "log")

    with closing(Stores(stores.settings)) as stores:
        fill(stores, Topic.PAGES, pages)
        fill(stores, Topic.INDEX, index)
        for _ in range(2):
            assert "has lost the messages" in Driven(stores, clock).wait(0).error
        with pytest.raises(WrongState, match="has lost the messages"):
            next(replay(stores, ReplayRequest(collection="site")))
        with pytest.raises(WrongState, match="has lost the messages"):
            delete_pages(stores, "site", ["*"])
