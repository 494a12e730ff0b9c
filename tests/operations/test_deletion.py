"""Deleting jobs and collections."""

import pytest

from tests.deployment import wait_until
from tests.operations.helpers import star, stored_pages, stores_of
from tests.site import page
from trawline.errors import NotFound
from trawline.storage.ports.index import RowFilter
from trawline.storage.ports.log import Topic


def test_a_deleted_job_leaves_its_pages_and_a_deleted_collection_leaves_nothing(operated, serve):
    client, stores = operated.client, stores_of(operated)
    hidden = page("hidden", head='<meta name="robots" content="noindex">')
    site = serve(star(3, "mackerel") | {"/p2": hidden})
    kept = operated.crawl(site.url())
    first = operated.crawl(site.url())
    second = operated.crawl(site.url(), collection=first.collection)
    collection_id = stores.catalog.collection(first.collection).id

    assert operated.cli_json("delete", first.id) == {"deleted": first.id}
    assert [job.id for job in client.jobs(first.collection)] == [second.id]
    assert stores.index.ledger.page(first.id, RowFilter(), "", 10)[0] == []
    assert len(operated.found("mackerel", first)) == 3
    assert len(stored_pages(operated, collection_id)) == 4

    operated.cli_json("delete", "--collection", first.collection)
    with pytest.raises(NotFound):
        client.status(second.id)
    assert stored_pages(operated, collection_id) == []
    if not operated.servers:  # Kafka compacts in its own time.
        records = stores.log.read(Topic.PAGES, 0, stores.log.bounds(Topic.PAGES)[0])
        assert not [record for record in records if record.key.startswith(collection_id.encode())]
    client.replay()
    assert {hit.collection for hit in client.search("mackerel").hits} == {kept.collection}
    afresh = operated.crawl(site.url(), collection=first.collection, depth=1)
    assert operated.found("mackerel", afresh) == [site.url()]


def test_pages_in_flight_do_not_outlive_their_collection(operated, held):
    client = operated.client
    job = operated.submit(held.url())
    held.wait_until_held()
    collection_id = stores_of(operated).catalog.collection(job.collection).id
    client.delete_collection(job.collection)
    assert job.collection not in [collection.name for collection in client.collections()]
    held.gate.set()
    operated.crawl(
        held.url("/p0"), connections=1
    )  # It takes its turn at the host after those in flight.
    wait_until(lambda: not stored_pages(operated, collection_id), "the late pages to go", 30)
