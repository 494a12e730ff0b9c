"""The contract of the Vectors port."""

import random
import shutil
from array import array
from contextlib import closing

import pytest
from opensearchpy import OpenSearch

from trawline.errors import Misconfigured
from trawline.storage.cluster import opensearch_setup
from trawline.storage.index_register import IndexLost
from trawline.v1.pipeline_pb2 import Collection
from trawline.v1.vectors_pb2 import EmbeddingModel, PageVectors
from trawline.vectors.sets import check_vector_index, turn_on


def vector(seed, dimensions=64):
    numbers = random.Random(seed)
    return array("b", (numbers.randint(-127, 127) for _ in range(dimensions))).tobytes()


def stored(set_id, url, *vectors, revision=1, language="en", media_type="text/html"):
    numbers = range(len(vectors))
    return PageVectors(
        **{"set_id": set_id, "url": url, "revision": revision, "vectors": b"".join(vectors)},
        **{"language": language, "media_type": media_type, "sections": numbers, "hashes": numbers},
    )


def nearest(stores, query, *set_ids, limit=3, **filters):
    stores.vectors.refresh()
    return {page.url for page in stores.vectors.nearest(query, set_ids, filters, limit)}


def test_a_page_is_found_by_any_of_its_passages(stores, name):
    urls = [f"http://a.test/{n}" for n in range(150)]
    stores.vectors.write([stored(name, u, *(vector(f"{u} {n}") for n in range(3))) for u in urls])
    for number, url in enumerate(urls[:6]):
        found = nearest(stores, vector(f"{url} {number % 3}"), name)
        assert url in found
        assert len(found) < len(urls) / 4


def test_filters_apply_before_the_limit(stores, name):
    query = vector("query")
    crowd = [stored(name, f"http://a.test/{n}", query) for n in range(100)]
    others = [
        stored(name, "http://b.test/", vector(1)),
        stored(name, "http://a.test/fr", vector(2), language="fr"),
        stored(name, "http://a.test/pdf", vector(3), media_type="application/pdf"),
        stored(f"{name}2", "http://a.test/other", vector(4)),
    ]
    stores.vectors.write(crowd + others)
    assert nearest(stores, query, name, host="b.test") == {"http://b.test/"}
    assert nearest(stores, query, name, language="fr") == {"http://a.test/fr"}
    assert nearest(stores, query, name, media_type="application/pdf") == {"http://a.test/pdf"}
    assert nearest(stores, query, name, host="b.test", language="fr") == set()
    assert nearest(stores, query, f"{name}2") == {"http://a.test/other"}


def test_only_a_higher_revision_replaces_or_removes_a_page(stores, name):
    url, vectors = "http://a.test/", stores.vectors
    newer = stored(name, url, vector(2), revision=5)
    for page in (stored(name, url, vector(1)), newer, stored(name, url, vector(3), revision=4)):
        vectors.write([page])
        assert nearest(stores, vector(2), name) == {url}
    assert vectors.get(name, [url, "http://a.test/none"]) == [newer, None]
    vectors.write([stored(name, url, revision=6)])
    vectors.write([newer])
    assert nearest(stores, vector(2), name) == set()


def test_sets_of_different_sizes_are_searched_and_deleted_apart(stores, name):
    wide, narrow, vectors = f"{name}w", f"{name}n", stores.vectors
    assert nearest(stores, vector(1, 20), narrow) == set()
    vectors.write([stored(wide, "http://a.test/w", vector(1))])
    vectors.write([stored(narrow, "http://a.test/n", vector(1, 20))])
    assert nearest(stores, vector(1), wide) == {"http://a.test/w"}
    assert {wide, narrow} <= set(vectors.set_ids())
    vectors.delete_set(wide)
    assert wide not in vectors.set_ids()
    assert nearest(stores, vector(1), wide) == set()
    assert nearest(stores, vector(1, 20), narrow) == {"http://a.test/n"}


def test_a_lost_index_is_named_and_then_started_again(own):
    first = own.open()
    assert (first.vectors.set_ids(), first.has_vector_index()) == ([], False)
    first.catalog.collections.put("c", Collection(id="c"))
    turn_on(first.catalog, "c", EmbeddingModel(digest="d"))
    lost = first.catalog.vector_sets.get("c")
    check_vector_index(first)
    if own.servers:
        with closing(OpenSearch(own.servers["TRAWLINE_OPENSEARCH"])) as server:
            server.indices.delete(index=f"{own.name}.vectors")
    else:
        shutil.rmtree(own.folder / "vectors")

    second = own.open()
    with pytest.raises(IndexLost):
        nearest(second, vector(1), lost.id)
    check_vector_index(second)
    new = second.catalog.vector_sets.get("c")
    assert new.id != lost.id
    assert (new.model, nearest(second, vector(1), new.id)) == (lost.model, set())


def test_a_server_without_the_plugin_is_a_wrong_set_up(own_namespace, monkeypatch):
    """Such a server refuses the plugin's settings as this one refuses any that it does not know."""
    monkeypatch.setitem(opensearch_setup.KNN_SETTINGS, "another_plugin", True)
    stores = own_namespace.open()
    with pytest.raises(Misconfigured, match="opensearch-plugin install opensearch-knn"):
        stores.vectors.check()
    assert stores.vectors.set_ids() == []
