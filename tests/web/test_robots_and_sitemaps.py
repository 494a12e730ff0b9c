"""robots.txt files and sitemaps that broke other crawlers, through the whole pipeline."""

import gzip

from tests.site import Reply, page, redirect
from tests.web.crawling import (
    any_page,
    having,
    leaves,
    sitemap_index,
    text,
    urlset,
    xml,
)


def check_rules(embedded, serve, robots, blocked, free, **options):
    site = serve({"/robots.txt": robots, "/": page("home", *blocked, *free)}, any_page)
    crawl = embedded.crawl(site.url(), **options)
    assert having("skipped: robots", crawl, site) == set(blocked)
    assert set(site.hits()) == {"/", *free}
    return site


def test_a_bom_does_not_hide_the_first_group(embedded, serve):
    robots = Reply(b"\xef\xbb\xbfUser-agent: *\rDisallow: /staff # caf\xe9\r")
    check_rules(embedded, serve, robots, ["/staff", "/staff/a"], ["/Staff"])


def test_an_unreachable_robots_txt_forbids_and_a_missing_one_allows(embedded, serve):
    unreachable = [Reply(status=503), Reply(status=500), Reply(delay=30), Reply(raw=b"")]
    missing = [Reply(status=status) for status in (401, 403, 404, 410)]
    closed, open_ = (
        [serve({"/robots.txt": reply}, any_page) for reply in replies]
        for replies in (unreachable, missing)
    )
    crawl = embedded.crawl(*(site.url() for site in closed + open_), timeout_seconds=1, depth=1)
    assert not any(site.hits() for site in closed)
    assert [crawl.outcomes(site)["/"] for site in closed] == [
        *["failed: robots_unreachable"] * 3,
        "failed: connection",
    ]
    assert all(crawl.outcomes(site) == {"/": "indexed"} for site in open_)


def test_robots_txt_is_followed_through_five_redirects(embedded, serve):
    other = serve({f"/{n}": redirect(f"/{n + 1}", 301) for n in range(1, 5)})
    other.routes["/5"] = text("User-agent: *\nDisallow: /x")
    check_rules(embedded, serve, redirect(other.url("/1")), ["/x"], ["/y"])
    check_rules(embedded, serve, redirect("/robots.txt"), [], ["/x"])


def test_wildcards_reach_into_the_query(embedded, serve):
    rules = "Disallow: /*sort=\nDisallow: /?preview\nAllow: /list/sort=az$\nDisallow: /*.cgi$"
    blocked = ["/a?sort=1", "/?preview=1", "/list/sort=az2", "/b.cgi"]
    free = ["/list/sort=az", "/?view", "/b.cgi?x"]
    check_rules(embedded, serve, text(f"User-agent: *\n{rules}"), blocked, free)


def test_escapes_in_rules_keep_their_meaning(embedded, serve):
    robots = text("User-agent: *\nDisallow: /go/a%2fb\nDisallow: /é\nDisallow: /%7Eann")
    check_rules(embedded, serve, robots, ["/go/a%2Fb", "/%C3%A9", "/~ann"], ["/go/a/b", "/e"])


def test_the_user_agent_is_sent_and_picks_the_group(embedded, serve):
    groups = {"*": "/a", "trawline": "/b", "OwnBot": "/c"}
    robots = text("".join(f"User-agent: {k}\nDisallow: {v}\n" for k, v in groups.items()))
    site = check_rules(embedded, serve, robots, ["/b"], ["/a", "/c"])
    assert all(r.headers["User-Agent"].startswith("Trawline/") for r in site.requests)
    site = check_rules(embedded, serve, robots, ["/c"], ["/a", "/b"], user_agent="ownbot/2 (x)")
    assert {r.headers["User-Agent"] for r in site.requests} == {"ownbot/2 (x)"}


def listed_by(embedded, site, maps):
    """The pages that a crawl finds when robots.txt names these sitemaps."""
    site.routes |= maps
    site.routes.setdefault("/robots.txt", text("".join(f"Sitemap: {site.url(m)}\n" for m in maps)))
    crawl = embedded.crawl(site.url())
    assert not crawl.job.counts.failed
    assert set(site.hits().values()) == {1}
    return having("indexed", crawl, site) - {"/"}


def test_whitespace_in_a_sitemap(embedded, serve):
    site = serve(default=any_page)
    first = '\n\n<?xml version="1.0"?>' + urlset(f"\n  {site.url('/a')}\n")
    second = "\ufeff \r\n" + urlset(f"\t{site.url('/b')} ")
    assert listed_by(embedded, site, {"/1": xml(first), "/2": xml(second)}) == {"/a", "/b"}


def test_a_sitemap_is_known_by_its_content(embedded, serve):
    site = serve(default=any_page)
    a, b, c, d = (urlset(site.url(f"/{name}")).encode() for name in "abcd")
    maps = {
        "/plain.xml.gz": Reply(a, type="application/gzip"),
        "/packed.xml": Reply(gzip.compress(b), type="gzip"),
        "/twice.gz": xml(gzip.compress(gzip.compress(c)), headers={"Content-Encoding": "gzip"}),
        "/html": Reply(d),
        "/list.gz": Reply(gzip.compress(f"{site.url('/e')}\r\n".encode()), type=None),
    }
    assert listed_by(embedded, site, maps) == {"/a", "/b", "/c", "/d", "/e"}


def test_namespaces_and_cdata(embedded, serve):
    site = serve(default=any_page)
    body = (
        '<m:urlset xmlns:m="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image">'
        f"<m:url><m:loc><![CDATA[{site.url('/?a=1&b=2')}]]></m:loc>"
        f"<i:image><i:loc>{site.url('/p.png')}</i:loc></i:image></m:url></m:urlset>"
    )
    maps = {"/1": xml(body), "/2": xml(urlset(site.url("/?c=3&amp;d=4")))}
    assert listed_by(embedded, site, maps) == {"/?a=1&b=2", "/?c=3&d=4"}


def test_each_sitemap_is_read_once(embedded, serve):
    site = serve(default=any_page)
    site.routes["/robots.txt"] = text("Sitemap: /robots.txt\nSitemap: /index.xml")
    maps = {
        "/index.xml": xml(sitemap_index(site.url("/index.xml"), site.url("/inner.xml"))),
        "/inner.xml": xml(sitemap_index(site.url("/index.xml"), site.url("/pages.xml"))),
        "/pages.xml": xml(urlset(site.url("/a"), site.url("/pages.xml"))),
    }
    assert listed_by(embedded, site, maps) == {"/a"}


def test_endless_indexes_end(embedded, serve):
    site = serve({"/robots.txt": text("")})
    site.default = lambda request: xml(sitemap_index(site.url(request.target + "x")))
    embedded.crawl(site.url("/m"))
    assert len(site.hits()) <= 12


def test_relative_sitemap_lines(embedded, serve):
    site = serve(default=any_page)
    lines = ["/maps/a", "b", f"//{site.host}/c", site.url("/d"), "http://["]
    site.routes["/robots.txt"] = text("".join(f"sitemap:{line}\n" for line in lines))
    maps = {m: xml(urlset(site.url(f"{m}.html"))) for m in ("/maps/a", "/b", "/c", "/d")}
    assert listed_by(embedded, site, maps) == {f"{m}.html" for m in maps}


def test_sitemaps_are_guessed_only_when_asked_for(embedded, serve):
    outside = serve(default=any_page)
    site = serve(leaves("/", "/orphan"))
    site.routes["/sitemap.xml"] = xml(urlset(site.url("/orphan"), outside.url()))
    assert embedded.crawl(site.url(), depth=3).outcomes(site) == {"/": "indexed"}
    whole = {"/": "indexed", "/orphan": "indexed", "/sitemap.xml": "skipped: sitemap"}
    assert embedded.crawl(site.url(), depth=1, sitemaps=True).outcomes(site) == whole
    assert embedded.crawl(site.url()).outcomes(site) == whole
    assert not outside.requests


def test_a_wrong_guess_leaves_no_trace(embedded, serve):
    guesses = [Reply(status=404), page("not found"), redirect("/"), redirect("/a")]
    sites = [
        serve({"/": page("home", "/a"), "/sitemap.xml": guess} | leaves("/a")) for guess in guesses
    ]
    crawl = embedded.crawl(*(site.url() for site in sites))
    assert [crawl.outcomes(site) for site in sites] == [{"/": "indexed", "/a": "indexed"}] * 4


def test_a_seed_may_be_a_sitemap_or_a_feed(embedded, serve):
    site = serve(default=any_page)
    a, b, c, d, e = (site.url(f"/{name}") for name in "abcde")
    atom = f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{e}"/></entry></feed>'
    seeds = {
        "/index": xml(sitemap_index(site.url("/inner"))),
        "/map.gz": Reply(gzip.compress(urlset(b).encode()), type="application/x-gzip"),
        "/urls.txt": text(c),
        "/rss": xml(f"<rss><channel><item><link>{d}</link></item></channel></rss>"),
        "/atom": Reply(atom, type="application/atom+xml"),
    }
    site.routes |= seeds | {"/inner": xml(urlset(a))}
    crawl = embedded.crawl(*map(site.url, seeds), depth=1)
    assert crawl.state == "finished"
    assert having("indexed", crawl, site) == {"/a", "/b", "/c", "/d", "/e"}
