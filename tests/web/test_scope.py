"""Which links a job follows, and how many."""

import pytest

from tests.site import Reply, page
from tests.web.crawling import any_page, crawl_each, having, leaves
from trawline.crawl.scope import Scope
from trawline.v1.crawl_pb2 import CrawlOptions


@pytest.mark.parametrize(
    ("kind", "seed", "inside", "outside"),
    [
        ("HOST", "a.test/x", ["www.a.test/", "a.test/y"], ["b.a.test/", "a.test:81/", "xa.test/"]),
        ("HOST", "www.a.test/", ["a.test/"], ["www.a.test.b.test/"]),
        ("PATH", "a.test/docs", ["a.test/docs/x", "a.test/docs?x"], ["a.test/docs2", "a.test/"]),
        ("PATH", "a.test/docs/i.html", ["www.a.test/docs/x/y"], ["a.test/x?/docs/"]),
        ("PATH", "a.test/docs/3.11", ["a.test/docs/3.11/x"], ["a.test/docs/3.12/x"]),
        ("DOMAIN", "x.a.co.uk/", ["a.co.uk/", "y.z.a.co.uk:81/"], ["b.co.uk/"]),
        ("DOMAIN", "ann.github.io/", ["x.ann.github.io/"], ["bob.github.io/"]),
        ("ANY", "a.test/", ["b.test/"], []),
    ],
)
def test_what_each_scope_holds(kind, seed, inside, outside):
    scope = Scope(CrawlOptions(scope=kind), [f"http://{seed}"])
    assert [url for url in inside + outside if scope.contains(f"https://{url}")] == inside


def test_a_crawl_keeps_to_its_scope(embedded, serve):
    other_port, other_address = serve(leaves("/")), serve(leaves("/"), address="127.0.0.2")
    links = ["in", "/out", other_port.url(), other_address.url()]
    site = serve({"/docs/": page("docs", *links)}, any_page)
    urls = [*map(site.url, ["/docs/", "/docs/in", "/out"]), *links[2:]]
    for count, scope in enumerate(["path", "host", "domain", "any"], 2):
        assert set(embedded.crawl(site.url("/docs/"), scope=scope).rows) == set(urls[:count])


def test_exclude_wins_over_include_and_seeds_need_neither(embedded, serve):
    site = serve(leaves("/blog/a", "/blog/a.pdf?x", "/blog/?tag=[x]", "/caf%C3%A9/a", "/shop"))
    patterns = {"include": ["/blog/*", "*/café/*"], "exclude": ["*.pdf", "*?tag=[*"]}
    crawl = crawl_each(embedded, site, **patterns)
    assert set(site.hits()) == {"/", "/blog/a", "/caf%C3%A9/a"}
    assert having("skipped: excluded", crawl, site) == {"/blog/a.pdf?x", "/blog/?tag=[x]"}
    assert having("skipped: not_included", crawl, site) == {"/shop"}


def with_broken_links(serve):
    routes = {f"/{n}": page(f"leaf {n}") if n % 3 else Reply(status=404) for n in range(30)}
    return serve(routes | {"/": page("home", *routes)})


def test_the_page_limit_counts_pages_kept(embedded, serve):
    site = with_broken_links(serve)
    crawl = embedded.crawl(site.url(), max_pages=8, connections=8)
    assert (crawl.job.counts.indexed, crawl.job.counts.discovered) == (8, 31)
    assert having("skipped: page_limit", crawl, site) == set(crawl.outcomes(site)) - {*site.hits()}


@pytest.mark.parametrize("connections", [1, 8])
def test_each_host_has_its_own_page_limit(embedded, serve, connections):
    sites = [with_broken_links(serve) for _ in range(2)]
    urls = [site.url() for site in sites]
    crawl = embedded.crawl(*urls, max_pages_per_host=5, connections=connections)
    for site in sites:
        assert len(having("indexed", crawl, site)) == 5
        assert len(having("skipped: host_limit", crawl, site)) == 31 - len(site.hits())
