"""`ignore_robots`."""

import pytest

from tests.site import Reply, page, redirect
from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline.v1.pipeline_pb2 import Seeds
from trawline_api.jobs.own_hosts import own_hosts

CLOSED = Reply("User-agent: *\nDisallow: /\nCrawl-delay: 60\nSitemap: /map.xml", type="text/plain")
HIDDEN = '<meta name="robots" content="noindex, nofollow">'


def test_a_staging_site_is_indexed_whole_and_other_hosts_keep_their_rules(deployment, serve):
    rules = Reply("User-agent: *\nDisallow: /closed", type="text/plain")
    other = serve({"/robots.txt": rules, "/hidden": page("other", "/behind", head=HIDDEN)})
    site = serve({"/robots.txt": CLOSED, "/away": redirect(other.url("/closed-too"))})
    links = ("/header", "/away", other.url("/closed"), other.url("/hidden"))
    site.routes |= {
        "/": page("home", *links, head=HIDDEN),
        "/header": Reply(page("header", "/last"), headers={"X-Robots-Tag": "none"}),
        "/map.xml": Reply(site.url("/listed"), type="text/plain"),
        "/last": page("last"),
        "/listed": page("listed"),
    }
    crawl = deployment.crawl(site.url(), scope="any", ignore_robots=True)
    assert crawl.outcomes(site) == dict.fromkeys(
        ["/", "/header", "/last", "/listed"], "indexed"
    ) | {
        "/away": "skipped: redirect",
        "/map.xml": "skipped: sitemap",
    }
    assert crawl.outcomes(other) == {
        "/closed": "skipped: robots",
        "/closed-too": "skipped: robots",
        "/hidden": "skipped: noindex",
    }
    again = deployment.finish(deployment.client.refresh(crawl.collection).job)
    assert (again.job.counts.unchanged, again.job.changes.removed) == (4, 0)


def test_a_broken_robots_txt_does_not_stop_the_owner(embedded, serve):
    site = serve({"/robots.txt": Reply("", 501), "/": page("home")})
    assert embedded.crawl(site.url(), ignore_robots=True).outcomes(site) == {"/": "indexed"}


@pytest.mark.parametrize(
    ("setting", "seed", "is_allowed"),
    [
        ("", "http://localhost:8000/", True),
        ("", "http://[::1]/", True),
        ("", "http://a.example/", False),
        ("a.example:81", "http://a.example/", False),
        ("a.example:80", "http://a.example/", True),
        ("https://Staging.Example/", "https://staging.example:8443/", True),
        ("a.example, *.b.example", "https://x.y.b.example/", True),
        ("*.b.example", "https://evilb.example/", False),
        ("b.example", "https://b.example.evil.example/", False),
    ],
)
def test_only_listed_hosts_and_private_addresses_are_ones_own(setting, seed, is_allowed):
    # A name that is listed in a file is never looked up, so the test asks no name server.
    seeds = Seeds(urls=[seed], listed=int("example" in seed))
    if is_allowed:
        assert own_hosts(Settings(own_hosts=setting), seeds)
    else:
        with pytest.raises(InvalidInput, match="list it in TRAWLINE_OWN_HOSTS"):
            own_hosts(Settings(own_hosts=setting), seeds)


def test_a_typed_name_with_any_public_address_is_refused(monkeypatch):
    addresses = [(0, 0, 0, "", (address, 0)) for address in ("127.0.0.1", "93.184.216.34")]
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: addresses)
    with pytest.raises(InvalidInput, match=r"if a\.example is yours"):
        own_hosts(Settings(), Seeds(urls=["https://a.example/"]))


def test_a_private_address_from_a_list_and_a_pattern_for_everything_are_refused():
    seeds = Seeds(urls=["http://127.0.0.1:1/"], listed=1)
    with pytest.raises(InvalidInput, match="only for your own hosts"):
        own_hosts(Settings(), seeds)
    with pytest.raises(InvalidInput, match="TRAWLINE_OWN_HOSTS takes"):
        own_hosts(Settings(own_hosts="*"), seeds)
