import pytest

from tests.site import Site, page

PAGES = 2300


@pytest.fixture(scope="module")
def ledger(deployment):
    """More pages of equal score than an engine gives at once."""
    kinds = ("Even", "odd")
    site = Site(default=lambda r: page(f"entry {r.target[1:]} {kinds[int(r.target[1:]) % 2]}"))
    site.routes["/robots.txt"] = ""
    urls = [site.url(f"/{number}") for number in range(PAGES)]
    crawl = deployment.crawl(*urls, depth=1, connections=4)
    site.close()

    def search(query, **options):
        return deployment.client.search(query, collection=crawl.collection, **options)

    return search, urls


def to_the_end(search, query, **options):
    responses = [search(query, **options)]
    while responses[-1].cursor:
        responses.append(search(query, cursor=responses[-1].cursor, **options))
    return responses, [hit.url for response in responses for hit in response.hits]


@pytest.mark.parametrize(("query", "regex"), [("entry", False), (r"\d", True)])
def test_thousands_of_ties(ledger, query, regex):
    search, urls = ledger
    responses, found = to_the_end(search, query, regex=regex, limit=250)
    assert sorted(found) == sorted(urls)
    assert (responses[-1].total, responses[-1].complete) == (PAGES, True)
    assert [hit.url for hit in search(query, regex=regex).hits] == found[:10]
    later = search(query, regex=regex, offset=PAGES - 3, budget_seconds=60)
    assert ([hit.url for hit in later.hits], later.cursor) == (found[-3:], "")
    assert not search(query, regex=regex, offset=PAGES, budget_seconds=60).hits


def test_a_scan_out_of_time_says_so_and_carries_on(ledger):
    search, urls = ledger
    # Twelve candidates, of which each call has time for only one.
    options = {"match_case": True, "budget_seconds": 1e-9}
    responses, found = to_the_end(search, "0 1 2 3 4 5 6 7 8 9 10 11", **options)
    assert len(responses) > 1
    assert [response.complete for response in responses] == [False] * (len(responses) - 1) + [True]
    assert (sorted(found), responses[-1].total) == (sorted(urls[:12]), 12)
