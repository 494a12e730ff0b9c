"""A cluster's embedders: none, several, and one that is killed."""

import signal
from contextlib import closing

from tests.deployment import wait_until
from tests.operations.helpers import stores_of
from tests.site import page
from trawline.crawl.documents import content_of
from trawline.storage.ports.index import Selection
from trawline.v1.crawl_pb2 import Job
from trawline.vectors.models import encoder_for
from trawline_embedder.passages import passages_of


def checks(cluster):
    return {check.name: check for check in cluster.client.system().checks}


def wait_for_no_embedder(cluster, job):
    wait_until(lambda: "no embedder is running" in cluster.client.status(job.id).waiting)


def test_jobs_wait_for_an_embedder_alone_and_a_kill_changes_nothing(cluster, serve):
    routes = {f"/{n}": page(f"Lighthouse number {n} has a lamp.") for n in range(40)}
    site, client = serve(routes | {"/": page("Lights", *routes)}), cluster.client
    assert "embedder" not in checks(cluster)
    job, unwanted = (cluster.submit(site.url(), semantic=True, depth=depth) for depth in (2, 1))
    try:
        wait_for_no_embedder(cluster, job)
        assert "trawline serve embedder" in checks(cluster)["embedder"].detail
        assert cluster.crawl(site.url(), depth=1).state == "finished"
        wait_for_no_embedder(cluster, unwanted)
        assert client.cancel(unwanted.id).state == Job.CANCELLED

        with closing(stores_of(cluster)) as stores:
            id_ = stores.catalog.collection(job.collection).id
            for _ in range(2):
                cluster.start("embedder")
            wait_until(lambda: any(stores.catalog.vector_sets.get(id_).offsets), "a first slice")
            cluster.stop("embedder")
            assert cluster.finish(job).state == "finished"
            assert_embedded_whole(stores, id_, pages=41)
    finally:
        while cluster.processes.get("embedder"):
            cluster.stop("embedder", signal.SIGTERM)
        for each in (job, unwanted):
            client.delete_collection(each.collection)
    assert "embedder" not in checks(cluster)


def assert_embedded_whole(stores, collection_id, pages):
    vector_set = stores.catalog.vector_sets.get(collection_id)
    documents = list(stores.index.documents.scan(Selection(collection_id)))
    encode = encoder_for(vector_set.model).passage
    expected = [b"".join(encode(p.text) for p in passages_of(content_of(d))) for d in documents]
    stored = stores.vectors.get(vector_set.id, [document.url for document in documents])
    assert [page.vectors for page in stored] == expected
    assert len(stored) == pages
