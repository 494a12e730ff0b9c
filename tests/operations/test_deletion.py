"""Deleting jobs and collections."""

import random
import string
from contextlib import closing

import pytest

from tests.deployment import run_cli, wait_until
from tests.operations.helpers import dead_letters, star, stored_pages, stores_of
from tests.site import page
from tests.sweeper.jobs import submit_job
from trawline.crawl.changes import changes_partition
from trawline.errors import NotFound
from trawline.settings import Settings
from trawline.storage.catalog import chunks_table
from trawline.storage.ports.index import RowFilter, Selection
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Fetched, SavedCrawl, Seeds
from trawline_api.sweeper.seeding import claim_seeds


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


def marker():
    """A word that does not compress, so that it shows in a file's bytes."""
    return "".join(random.choices(string.ascii_lowercase, k=24))


def files_holding(folder, traces):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {
        path.name for path in files for held in [path.read_bytes()] for t in traces if t in held
    }


def newest_changes(log, collection_id):
    partition = changes_partition(log, collection_id)
    span = log.bounds(Topic.CHANGES)[partition]
    records = log.scan(Topic.CHANGES, partition, span, collection_id.encode())
    return [value for value in {record.key: record.value for record in records}.values() if value]


def stored_blobs(stores, collection_id):
    """Pieces of the compressed text and bodies."""
    documents = stores.index.documents.scan(Selection(collection_id))
    blobs = [document.content for document in documents]
    blobs += [
        Fetched.FromString(r.value).body
        for r in stores.log.scan(
            Topic.PAGES, 0, stores.log.bounds(Topic.PAGES)[0], collection_id.encode()
        )
    ]
    return [blob[-24:] for blob in blobs if blob]


def test_a_deleted_collection_takes_its_letters_changes_and_bytes_with_it(operated, serve):
    client, stores, poison = operated.client, stores_of(operated), operated.folder / "poison"
    path, old, new = marker(), marker(), marker()
    neighbour = operated.crawl(serve(star(30, "anchovy")).url())
    links = [f"/{path}/{name}" for name in ("edited", "crash", "gone")]
    site = serve({link: page(f"{old} {link}", title=link.rpartition("/")[2]) for link in links})
    site.routes["/"] = page(old, *links)
    poison.touch()
    try:
        first = operated.crawl(site.url())
    finally:
        poison.unlink()
    id_ = stores.catalog.collection(first.collection).id
    traces = [word.encode() for word in (path, old, new, site.url())] + stored_blobs(stores, id_)
    site.routes[links[0]] = page(new)
    del site.routes[links[2]]
    operated.crawl(site.url(), collection=first.collection)
    traces += stored_blobs(stores, id_)
    seen = [(id_, site.url(link)) for link in links]

    def leftovers():
        letters = [letter for letter in dead_letters(operated) if path in letter.url]
        found = [
            *(letters, newest_changes(stores.log, id_), any(stores.index.last_seen.get(seen))),
            stores.catalog.saved_crawls.get(id_),
            stores.state.scan(chunks_table(id_)),
        ]
        return list(map(bool, found))

    stores.catalog.saved_crawls.create(id_, SavedCrawl(seeds=Seeds(urls=[site.url()])))
    assert list(client.changes(first.collection, chunks=True))
    assert leftovers() == [True] * 5
    assert operated.servers or files_holding(operated.folder / "data", traces)
    client.delete_collection(first.collection)
    assert leftovers() == [False] * 5
    assert files_holding(operated.folder / "data", traces) == set()
    assert len(operated.found("anchovy", neighbour)) == 31


def test_the_links_of_an_interrupted_crawl_go_though_no_fetcher_runs(tmp_path):
    settings = {"TRAWLINE_DATA": str(tmp_path)}
    with closing(Stores(Settings.from_environment(settings))) as stores:
        claim_seeds(stores, submit_job(stores, "interrupted"))
        (tmp_path / "background.log").write_text("dead letter from http://site.test/")
        assert files_holding(tmp_path / "log", [b"site.test"])
        assert run_cli(settings, "delete", "--collection", "interrupted").returncode == 0
        assert files_holding(tmp_path, [b"site.test"]) == set()
