"""Vectors from crawl to search, in both deployments."""

import signal
from contextlib import closing
from dataclasses import replace

import pytest

from tests.deployment import wait_until
from tests.operations.helpers import stores_of
from tests.operations.test_deletion import files_holding
from tests.semantic.test_models import change_pooling
from tests.site import page
from trawline import Client
from trawline.errors import WrongState
from trawline.storage.stores import Stores
from trawline.vectors.sets import collection_of
from trawline_cli.wiring import handlers_for

ACCOUNT = """<html lang="en"><title>Accounts</title><h1>Accounts</h1>
<h2 id="invoices">Invoices</h2><p>Bills are sent by email on the first day of each month.
<h2 id="credentials">Lost credentials</h2><p>Reset a forgotten password from the login screen."""
BREAD = page("Knead flour, water and yeast, then bake the loaf.", title="Bread")
DOG = page("Puppies need vaccinations from a veterinarian.", title="Dogs")
# None of these has a word of its page.
SIGN_IN, BAKING, PETS = (
    "cannot remember my passcode",
    "making sourdough dough",
    "canine immunization",
)


@pytest.fixture
def site(serve):
    routes = {"/account": ACCOUNT, "/bread": BREAD, "/dog": DOG}
    return serve(routes | {"/": page("Canone xkcdqz vbnmw", *routes)})


@pytest.fixture
def stores(deployment):
    """The deployment is shared, so the test's vectors are turned off afterwards."""
    with closing(stores_of(deployment)) as opened:
        yield opened
        for collection in opened.catalog.collections.all().values():
            if collection.semantic:
                deployment.client.replay(collection.name, semantic=False)


@pytest.fixture(scope="module")
def embedding(deployment):
    """A cluster with an embedder. `trawline up` starts its own."""
    if deployment.servers:
        deployment.start("embedder")
    yield deployment
    if deployment.servers:
        deployment.stop("embedder", signal.SIGTERM)


def embedders(deployment):
    return [w for w in deployment.client.system().workers if w.service == "embedder"]


def stored_sets(stores, collection_id):
    return [id_ for id_ in stores.vectors.set_ids() if collection_of(id_) == collection_id]


def stored_vectors(stores, crawl, *urls):
    vector_set = stores.catalog.vector_sets.get(stores.catalog.collection(crawl.collection).id)
    return [page.vectors for page in stores.vectors.get(vector_set.id, urls)]


def test_a_question_finds_a_page_that_shares_no_word_with_it(embedding, stores, site):
    crawl, client = embedding.crawl(site.url(), semantic=True), embedding.client
    [hit] = client.search(SIGN_IN, collection=crawl.collection, semantic=True).hits
    assert hit.section.url == site.url("/account#credentials")
    assert "forgotten password" in hit.snippets[0].text
    assert embedding.found(BAKING, crawl) == [site.url("/bread")]
    assert embedding.found(f"{SIGN_IN} for the water", crawl)[0] == site.url("/account")
    response = client.search("canine", collection=crawl.collection)
    assert response.corrected_query == "canone"
    assert site.url("/dog") in [hit.url for hit in response.hits]
    assert site.url("/dog") in [hit.url for hit in client.search(PETS, host=site.host).hits]

    assert embedding.found(SIGN_IN, crawl, language="en") == [site.url("/account")]
    for narrowed in ({"language": "fr"}, {"host": "other.test"}, {"media_type": "text/plain"}):
        assert embedding.found(SIGN_IN, crawl, **narrowed) == []
    for mode in ("exact", "all_words", "phrase", "regex", "match_case"):
        assert embedding.found(SIGN_IN, crawl, **{mode: True}) == []
    for other in (f'"{SIGN_IN}"', "xqzvw kjhgf", "volcanic eruptions"):
        assert embedding.found(other, crawl) == []


def test_vectors_follow_changes_duplicates_and_deletions(embedding, stores, site):
    crawl, client = embedding.crawl(site.url(), semantic=True), embedding.client
    site.routes["/bread"] = BREAD + DOG.replace("Puppies", "Kittens")
    site.routes["/account-copy"] = ACCOUNT
    site.routes["/"] += page("", "/account-copy")
    embedding.crawl(site.url(), collection=crawl.collection)
    assert site.url("/bread") in embedding.found("feline immunization", crawl)
    assert embedding.found(SIGN_IN, crawl) == [site.url("/account")]
    client.delete_pages(crawl.collection, ["*/dog"])
    assert stored_vectors(stores, crawl, site.url("/dog"), site.url("/account-copy")) == [b"", b""]

    id_ = stores.catalog.collection(crawl.collection).id
    client.delete_collection(crawl.collection)
    assert stored_sets(stores, id_) == []
    assert files_holding(embedding.folder / "data" / "vectors", [site.url().encode()]) == set()


def test_replay_turns_vectors_on_and_off_and_changes_their_model(
    embedding, stores, site, model_folder
):
    crawl, client = embedding.crawl(site.url()), embedding.client
    name, requests = crawl.collection, len(site.requests)
    id_ = stores.catalog.collection(name).id
    with pytest.raises(WrongState, match=f"replay --collection {name} --semantic"):
        embedding.found(BAKING, crawl, semantic=True)
    client.replay(name, semantic=True)
    assert embedding.found(BAKING, crawl) == [site.url("/bread")]
    first = stored_vectors(stores, crawl, site.url("/bread"))

    change_pooling(model_folder)
    with closing(Stores(replace(stores.settings, embedding_model=str(model_folder)))) as other:
        Client(handlers_for(other)).replay(name, semantic=True)
    assert stored_vectors(stores, crawl, site.url("/bread")) != first
    assert len(stored_sets(stores, id_)) == 1
    assert embedding.found(BAKING, crawl)[0] == site.url("/bread")

    client.replay(name, semantic=False)
    assert (embedding.found(BAKING, crawl), stored_sets(stores, id_)) == ([], [])
    assert len(site.requests) == requests
    if not embedding.servers:
        wait_until(lambda: not embedders(embedding), "the embedder to be stopped")
