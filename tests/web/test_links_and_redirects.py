"""Redirects and links that broke other crawlers, through the whole pipeline."""

from tests.site import Reply, page, redirect
from tests.web.crawling import any_page, crawl_each, having, in_turn, leaves, stored, text


def test_raw_bytes_in_location_are_escaped_as_they_came(embedded, serve):
    targets = {
        b"/caf\xc3\xa9": "/caf%C3%A9",
        b"/caf\xe9": "/caf%E9",
        b"/\x93\xfa\x96\x7b?q=\xff": "/%93%FA%96%7B?q=%FF",
        b"/two words": "/two%20words",
        b"/voil\xc3\xa0": "/voil%C3%A0",
    }
    site = serve({f"/{n}": redirect(sent) for n, sent in enumerate(targets)}, any_page)
    assert having("indexed", crawl_each(embedded, site), site) == {"/", *targets.values()}
    assert set(targets.values()) < set(site.hits())


def test_a_redirect_is_requested_as_the_server_spelt_it(embedded, serve):
    spellings = {
        "/salt&pepper": "/salt%26pepper",
        "/a/b?c=d/e": "/a%2Fb?c=d%2Fe",
        "/~ann": "/%7Eann",
        "/%C3%A9": "/%c3%a9",
        "/track": "/track?utm_source=x",
    }
    site = serve({old: redirect(new, 301) for old, new in spellings.items()}, any_page)
    crawl = crawl_each(embedded, site)
    assert site.hits() == dict.fromkeys(["/", *spellings, *spellings.values()], 1)
    assert crawl.job.counts.indexed == 1 + len(spellings)


def test_each_hop_is_resolved_against_its_own_url(embedded, serve):
    other = serve(leaves("/x", "/y"))
    hops = {"/a/b/old": "../c/mid", "/a/c/mid": "end", "/a/c/end": "?v=2"}
    hops |= {"/three": f"///{other.host}/x", "/two": f"//{other.host}/y#part"}
    site = serve({old: redirect(new) for old, new in hops.items()} | leaves("/a/c/end?v=2"))
    site.routes["/"] = page("home", "/a/b/old", "/three", "/two")
    crawl = embedded.crawl(site.url(), scope="any")
    assert having("indexed", crawl, site) == {"/", "/a/c/end?v=2"}
    assert having("indexed", crawl, other) == {"/x", "/y"}


def test_a_redirect_to_nowhere_is_recorded(embedded, serve):
    replies = {
        f"/{status}": Reply("moved" * (status != 304), status)
        for status in (300, 301, 302, 304, 307)
    }
    site = serve(replies | {"/app": redirect("app://open"), "/bad": redirect("http://[")})
    crawl = crawl_each(embedded, site)
    assert having("failed: http_error", crawl, site) == {"/300", "/304"}
    assert having("failed: bad_redirect", crawl, site) == {"/301", "/302", "/307", "/app", "/bad"}
    assert all(crawl.rows[site.url(t)].status == reply.status for t, reply in replies.items())


def test_links_are_resolved_against_the_url_that_served_them(embedded, serve):
    guide = page("guide", "intro", "../faq", "?print")
    site = serve({"/guide": redirect("/guide/v2/", 301), "/guide/v2/": guide}, any_page)
    embedded.crawl(site.url("/guide"))
    reached = {"/guide", "/guide/v2/", "/guide/v2/intro", "/guide/faq", "/guide/v2/?print"}
    assert set(site.hits()) == reached


def test_only_a_seeds_redirect_widens_the_scope(embedded, serve):
    third = serve(default=any_page)
    landing = serve(leaves("/one") | {"/away": redirect(third.url())})
    landing.routes["/"] = page("home", "/one", "/away", "/private", third.url("/linked"))
    landing.routes["/robots.txt"] = text("User-agent: *\nDisallow: /private")
    middle = serve({"/": redirect(landing.url())})
    crawl = embedded.crawl(serve({"/": redirect(middle.url(), 301)}).url(), depth=2)
    assert having("indexed", crawl, landing) == {"/", "/one"}
    assert having("skipped: robots", crawl, landing) == {"/private"}
    assert "out of scope" in crawl.rows[landing.url("/away")].detail
    assert not third.requests


def needs_cookie(name, otherwise):
    return lambda request: (
        page(f"got {name}") if f"{name}=1" in request.headers.get("Cookie", "") else otherwise
    )


def test_a_cookie_bounce_comes_back_and_a_loop_ends(deployment, serve):
    site = serve({"/": page("home", "/news", "/shop", "/loop")})
    site.routes["/news"] = needs_cookie("ok", redirect("/news", **{"Set-Cookie": "ok=1"}))
    site.routes["/shop"] = needs_cookie("seen", redirect("/gate?back=shop"))
    site.routes["/gate?back=shop"] = redirect("/shop", **{"Set-Cookie": "seen=1; Path=/"})
    site.routes["/loop"] = redirect("/loop")
    crawl = deployment.crawl(site.url())
    assert having("indexed", crawl, site) == {"/", "/news", "/shop"}
    assert having("failed: bad_redirect", crawl, site) == {"/loop"}
    assert site.hits()["/loop"] == 11


def test_a_redirects_target_is_checked_like_a_link(embedded, serve):
    site = serve(leaves("/p") | {"/robots.txt": text("User-agent: *\nDisallow: /closed")})
    site.routes["/old"] = in_turn(Reply(status=503), redirect("/p", 301))
    site.routes |= {"/older": redirect("/p#top"), "/a": redirect("/closed"), "/b": redirect("/x")}
    crawl = crawl_each(embedded, site, exclude="/x")
    assert site.hits() == {"/": 1, "/p": 1, "/old": 2, "/older": 1, "/a": 1, "/b": 1}
    assert crawl.outcomes(site)["/closed"] == "skipped: robots"
    assert crawl.outcomes(site)["/x"] == "skipped: excluded"


def check_links(embedded, serve, html, targets):
    site = serve(default=any_page)
    site.routes["/shop/item/7/"] = html.replace("ORIGIN", site.origin)
    embedded.crawl(site.url("/shop/item/7/"))
    assert site.hits() == dict.fromkeys({"/shop/item/7/", *targets}, 1)


def test_the_first_base_with_an_href_counts(embedded, serve):
    html = (
        '<base target=_top><base href="../../"><base href="/no/"><a href="cart"></a>'
        '<map><area href="map"></map><iframe src="?frame"></iframe>'
    )
    targets = {"/shop/cart", "/shop/map", "/shop/?frame"}
    check_links(embedded, serve, html, targets)


def test_an_unusable_base_is_ignored(embedded, serve):
    html = '<base href="http://["><frameset><frame src="menu"></frameset>'
    targets = {"/shop/item/7/menu"}
    check_links(embedded, serve, html, targets)


def test_whitespace_in_an_href_is_dropped(embedded, serve):
    html = '<a href=" \n ORIGIN/ne\nxt\t "></a><a href="\r\n/a\tb\f"></a><a href=" "></a>'
    targets = {"/next", "/ab"}
    check_links(embedded, serve, html, targets)


def test_a_bad_href_costs_only_itself(embedded, serve):
    html = (
        '<a href="/one"></a><a href="http://[your-server/"></a><a href="http://a:99999/"></a>'
        '<a href="//"></a><a href="javascript:go()"></a><a href="mailto:a@b"></a><a href></a>'
        '<a href="http://%zz/"></a><a href="/100%"></a><a href="\\two"></a>'
    )
    targets = {"/one", "/100%", "/two"}
    check_links(embedded, serve, html, targets)


def test_a_query_is_requested_as_written(embedded, serve):
    html = '<a href="/i.php?/board/4/&z=1&print"></a><a href="/q?b=2&a=1&a=&&c=x+y%20z;d[]=%2F">'
    targets = {"/i.php?/board/4/&z=1&print", "/q?b=2&a=1&a=&&c=x+y%20z;d[]=%2F"}
    check_links(embedded, serve, html, targets)


def test_dot_segments_are_removed(embedded, serve):
    html = '<a href="./"></a><a href="./x/../faq"></a><a href="%2e%2E/8"></a><a href="/../../up/.">'
    targets = {"/shop/item/7/faq", "/shop/item/8", "/up/"}
    check_links(embedded, serve, html, targets)


def test_odd_host_names_cost_no_other_link(embedded, serve):
    odd = ["http://straße.test/", "http://a..test/", f"http://{'a' * 70}.test/", "http://\u200d/"]
    site = serve({"/": page("home", *odd, "http://ＡＢ。test/", "/next")} | leaves("/next"))
    crawl = embedded.crawl(site.url())
    assert having("indexed", crawl, site) == {"/", "/next"}
    links = set(stored(embedded, crawl, site.url()).links)
    assert {"http://xn--strae-oqa.test/", "http://ab.test/"} < links
