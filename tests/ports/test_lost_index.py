"""An index that is closed, blocked, lost or behind a request limit."""

import random
import shutil
import time
from contextlib import closing

import pytest
from opensearchpy import OpenSearch

from deploy.stack import ports
from tests.deploy.nginx import nginx
from tests.deployment import wait_until
from tests.ports.test_index import row
from trawline.errors import Misconfigured, Unavailable
from trawline.search.query import AllOf, Lookup
from trawline.storage.ports.index import RowFilter, Selection
from trawline.v1.pipeline_pb2 import Collection, Document, LastSeen
from trawline_api.system import describe


@pytest.fixture
def opensearch(servers):
    with closing(OpenSearch(servers["TRAWLINE_OPENSEARCH"], timeout=60)) as client:
        yield client


def document(url, size=0, collection="c"):
    """Search never reads a document that is absent, so its content can be any bytes."""
    content = random.Random(url).randbytes(size)
    return Document(collection_id=collection, url=url, revision=1, absent=True, content=content)


def with_a_page(stores):
    stores.catalog.collections.put("c", Collection(id="c"))
    assert stores.index.documents.write([document("http://h/a")]) == {}
    return stores


def assert_all_fail(stores, cause):
    documents = stores.index.documents
    for use in (
        lambda: documents.write([document("http://h/b")]),
        lambda: documents.get([("c", "http://h/a")]),
        lambda: documents.search(Lookup(AllOf(()))),
        lambda: list(documents.scan(Selection("c"))),
        documents.sizes,
        documents.refresh,
        stores.check_index,
    ):
        with pytest.raises(Misconfigured, match=cause):
            use()


def test_a_closed_index_is_named_until_it_is_opened(own_namespace, opensearch):
    stores, index = with_a_page(own_namespace.open()), f"{own_namespace.name}.documents"
    opensearch.indices.close(index=index)
    assert_all_fail(stores, f"{index} is closed")
    assert_all_fail(own_namespace.open(), f"{index} is closed")
    opensearch.indices.open(index=index)
    assert stores.index.documents.write([document("http://h/b")]) == {}

    opensearch.indices.put_settings(index=index, body={"blocks.write": True})
    for use in (stores.check_index, lambda: stores.index.documents.write([document("http://h/c")])):
        with pytest.raises(Misconfigured, match="block"):
            use()


def test_a_lost_index_is_named_and_made_again_only_for_a_replay(own, request):
    running = with_a_page(own.open())
    running.check_index()
    if own.servers:
        request.getfixturevalue("opensearch").indices.delete(index=f"{own.name}.*")
        assert_all_fail(running, "documents is missing.*trawline replay")
    else:
        for folder in ("index", "ledger"):
            shutil.rmtree(own.folder / folder)
    stores = own.open()
    assert_all_fail(stores, "documents.* is missing.*trawline replay")
    for use in (
        lambda: stores.index.ledger.add([row("job", "a")]),
        lambda: stores.index.ledger.page("job", RowFilter(), "", 1),
        lambda: stores.index.last_seen.put([LastSeen(collection_id="c", url="http://h/a", run=1)]),
    ):
        with pytest.raises(Misconfigured, match="is missing"):
            use()
    assert [check.ok for check in describe(stores).checks if check.name == "index"] == [False]

    own.open().recreate_lost_indexes()
    assert stores.check_index()
    assert (running if own.servers else stores).index.documents.write(
        [document("http://h/b")]
    ) == {}
    assert stores.index.documents.get([("c", "http://h/a"), ("c", "http://h/b")]) == [
        None,
        document("http://h/b"),
    ]


def test_an_index_that_no_collection_needs_is_simply_made_again(own_folder):
    own_folder.open().check_index()
    shutil.rmtree(own_folder.folder / "index")
    assert own_folder.open().index.documents.write([document("http://h/a")]) == {}


def test_only_a_document_over_the_request_limit_is_refused(own_namespace, tmp_path):
    upstream = own_namespace.servers["TRAWLINE_OPENSEARCH"]
    directives = f"client_max_body_size 1m; location / {{ proxy_pass {upstream}; }}"
    batch = [document(f"http://h/{n}", 900_000 if n == 3 else 300_000) for n in range(7)]
    with nginx(tmp_path, directives) as address:
        index = own_namespace.open(TRAWLINE_OPENSEARCH=f"http://{address}").index
        refused = index.documents.write(batch)
        assert list(refused) == [3]
        assert "over the request limit" in refused[3]
        assert index.documents.get([("c", d.url) for d in batch]) == [*batch[:3], None, *batch[4:]]
        seen = [LastSeen(collection_id="c", url=d.url, proposal={"document": d}) for d in batch]
        assert list(index.last_seen.put(seen[2:5])) == [1]


def test_a_server_that_is_down_is_an_outage(own_namespace):
    stores = own_namespace.open(TRAWLINE_OPENSEARCH=f"http://127.0.0.1:{ports.spare()}")
    with pytest.raises(Unavailable, match="refused") as raised:
        stores.check_index()
    assert not isinstance(raised.value, Misconfigured)


def test_a_deleted_collection_leaves_opensearchs_files_within_two_days(own_namespace, opensearch):
    stores, index = own_namespace.open(), f"{own_namespace.name}.documents"
    documents = stores.index.documents
    documents.write(
        [document("http://h/a", collection="gone"), *(document(f"http://h/{n}") for n in range(50))]
    )
    documents.delete_collection("gone")

    def deleted():
        opensearch.indices.refresh(index=index)
        [shard] = opensearch.indices.segments(index=index)["indices"][index]["shards"]["0"]
        return sum(segment["deleted_docs"] for segment in shard["segments"].values())

    stores.purge_deleted(time.time())
    assert deleted()
    # Closing ends the time that deletions are kept for replicas, which a day would outlast.
    opensearch.indices.close(index=index)
    opensearch.indices.open(index=index)
    stores.purge_deleted(time.time() + 2 * 86_400)
    wait_until(lambda: not deleted(), "the merge")
