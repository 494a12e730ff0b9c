"""Versions and other copies of a page: which are one hit, and which of them it shows."""

import random

import pytest

from tests.site import Site, page
from trawline.storage.compression import compress
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document
from trawline_api.copies.preference import in_order_of_preference
from trawline_api.search.near_copies import group_near_copies
from trawline_api.search.ranked import Ranked

ENGLISH = (
    "The broker keeps a queue for each worker, and it hands out a task when the worker is free.\n"
    "If no answer comes in time, then the task is put back at the front of the queue.\n"
    "A gateway sits in front of the broker, and that is where clients are told to connect.\n"
    "This page shows how to set both of them up on one machine for a first trial."
)
DANISH = (
    "Det er en side om, hvordan man sætter det hele op, og hvad der skal til for at det virker."
)
ORIGIN = "https://example.org"


def hit(path, title="Install", text=ENGLISH, heading="Install", **fields):
    content = Content(title=title, headings=[heading], text=f"{heading}\n{text}")
    packed = compress(content.SerializeToString())
    return Document(url=ORIGIN + path, content=packed, language="en", **fields)


def shown(documents, query="broker"):
    """The paths of the hits, which must not depend on the order of the pages."""
    answers = set()
    for seed in range(3):
        shuffled = random.Random(seed).sample(documents, len(documents))
        hits = group_near_copies(query, [Ranked(1, document) for document in shuffled])
        assert sum(1 + len(each.similar) for each in hits) == len(documents)
        answers.add(tuple(sorted(each.document.url.removeprefix(ORIGIN) for each in hits)))
    [answer] = answers
    return list(answer)


@pytest.mark.parametrize(
    "paths",
    [
        ["/docs/install", "/docs/8.3/install", "/docs/next/install"],
        ["/en/stable/install.html", "/en/2.0/install.html", "/en/dev/install.html"],
        ["/docs/8.10/install", "/docs/8.9/install", "/docs/next/install", "/docs/9.0rc1/install"],
        ["/docs/12/install", "/docs/9.6/install", "/docs/2/install"],
        ["/v12/", "/v1/", "/v9/"],
        ["/install-v10.html", "/install-v9.html"],
        ["/install?version=10", "/install?version=9"],
        ["/guide/install", "/da/guide/install"],
        ["/en-US/install", "/da/install"],
        ["/install", "/print/install"],
    ],
)
def test_the_current_version_in_the_right_language_is_shown(paths):
    assert shown([hit(path) for path in paths]) == paths[:1]


def test_the_canonical_version_or_the_one_asked_for_is_shown():
    versions = [
        hit(f"/8.{n}/install", f"Install | Flow 8.{n}", canonical=f"{ORIGIN}/8.2/install")
        for n in range(5)
    ]
    assert shown(versions) == ["/8.2/install"]
    assert shown(versions, "broker 8.1") == shown(versions, "broker v8.1") == ["/8.1/install"]
    assert shown(versions, "broker 7") == ["/8.2/install"]


@pytest.mark.parametrize(
    "pages",
    [
        [hit(f"/api/{name}", name, heading=name) for name in ("getWidth", "getHeight")],
        [hit(f"/p/{name}", "Shop", heading=name) for name in ("Red kettle", "Blue kettle")],
        [hit(f"/p/{n}", f"Pump {n}", heading=f"Pump {n}") for n in (1, 2)],
        [hit(f"/p/{n}/specs", f"Pump {n}", heading=f"Pump {n}") for n in (1, 2)],
        [hit(f"/p/{name}", text=f"A {name} broker, in stock.") for name in ("red", "tan")],
        [hit("/v1/install"), hit("/v2/install", text=ENGLISH[::-1])],
        [hit("/en/install"), hit("/da/install", text=DANISH * 4)],
    ],
)
def test_different_pages_with_one_template_stay_apart(pages):
    assert len(shown(pages)) == 2


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        (ENGLISH, {"example.org/guides/a": "en", "example.org/da/a": "en"}),
        (ENGLISH, {"example.org/en/a": "en", "example.org/da/a": "da"}),
        (ENGLISH, {"example.org/en/a": "", "example.org/da/a": ""}),
        (DANISH, {"example.org/da-DK/a": "da", "example.org/en/a": "en"}),
        ("設定の方法について説明します。", {"example.org/ja/a": "ja", "example.org/en/a": "en"}),
        (ENGLISH, {"www.example.org/a": "en", "da.example.org/a": "en"}),
        (ENGLISH, {"example.org/a?lang=en": "en", "example.org/a?lang=da": "da"}),
        (ENGLISH, {"example.org/js/a": "en", "example.org/web/a": "en"}),
    ],
)
def test_the_address_that_fits_the_text_comes_first(text, declared):
    by_url = {f"https://{address}": language for address, language in declared.items()}
    assert in_order_of_preference(by_url, (), lambda: text) == list(by_url)


VERSIONS = [f"/docs/8.{n}/install" for n in range(60)]


def version(number):
    more = "<p>Start the zookeepers first." * (number in (2, 3))
    main = f"<main><h1>Install</h1><p>{ENGLISH}{more}</main>"
    return f'<html lang="en"><title>Install | Flow 8.{number}</title><nav>8.{number}</nav>{main}'


@pytest.fixture(scope="module")
def manual(deployment):
    copy = '<html lang="en">' + page("The lighthouse is open to visitors.", title="Visit")
    routes = {path: version(number) for number, path in enumerate(VERSIONS)}
    routes |= {"/da/visit": copy, "/english/visit": copy}
    routes["/history"] = page("Long ago, a broker sold the tower and all of its land.")
    site = Site(routes)
    yield site, deployment.crawl(*map(site.url, routes))
    site.close()


def test_versions_are_one_hit_but_stay_in_exact_search_and_exports(deployment, manual):
    site, crawl = manual
    response = deployment.client.search("broker", collection=crawl.collection)
    latest, other = response.hits
    assert (latest.url, other.url) == (site.url(VERSIONS[-1]), site.url("/history"))
    assert list(latest.similar_urls) == [site.url(path) for path in VERSIONS[-2::-1]]
    assert response.total == 2
    assert len(deployment.found("broker", crawl, exact=True)) == 61
    exported = {page.url for page in deployment.client.pages(collection=crawl.collection)}
    assert exported.issuperset(map(site.url, VERSIONS))
    for query in ("zookeepers", "install a zookeeper", "broker 8.3"):
        assert deployment.found(query, crawl)[0] == site.url(VERSIONS[3])
    assert deployment.found("broker zookee", crawl, prefix=True)[0] == site.url(VERSIONS[3])


def test_of_identical_pages_the_one_under_another_language_is_the_duplicate(deployment, manual):
    site, crawl = manual
    assert deployment.found("lighthouse", crawl, exact=True) == [site.url("/english/visit")]
