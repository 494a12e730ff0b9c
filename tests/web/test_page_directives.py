"""Page directives and depth, through the whole pipeline."""

from tests.site import Reply, page, redirect
from tests.web.crawling import any_page, crawl_each, having


def refresh(content):
    return f'<meta content="{content}" http-equiv="Refresh">'


def test_a_meta_refresh_is_followed_unless_it_is_a_reload_or_a_fallback(embedded, serve):
    need_js = f"<noscript>{refresh('0;url=/need-js')}</noscript>"
    pages = {
        "/article": page("a good article", head=need_js),
        "/reloading": page("the news", head=refresh("300")),
        "/dir/old": refresh("0; URL=\n'new.html'"),
        "/bare": refresh("2,/plain"),
        "/quote": refresh("0;url=/it's"),
        "/only": f"<noscript>{refresh('0;url=/basic')}</noscript>",
    }
    site = serve(pages | {"/header": Reply(headers={"Refresh": "0; url=/sent"})}, any_page)
    crawl = crawl_each(embedded, site, depth=2)
    targets = {"/dir/new.html", "/plain", "/it's", "/basic", "/sent"}
    assert having("indexed", crawl, site) == {"/", "/article", "/reloading", *targets}
    assert "/need-js" not in site.hits()


def canonical(words, href):
    return page(words, head=f'<link rel=canonical href="{href}">')


def test_a_canonical_never_removes_the_only_copy(embedded, serve):
    pages = {
        "/a": canonical("kept apple", "/a"),
        "/b": canonical("kept banana", "/b/"),
        "/b/": redirect("/b", 301),
        "/c": canonical("kept cherry", "/missing"),
        "/d": canonical("kept damson", "/e"),
        "/e": canonical("kept damson", "/d"),
        "/f": canonical("kept fig", "/"),
        "/g": canonical("kept grape", "/grape"),
        "/grape": page("kept grape"),
        "/h": Reply(page("kept haw"), headers={"Link": '</haw>; rel="canonical"'}),
        "/haw": page("kept haw"),
        "/copy/of/i": page("kept ice"),
        "/i": Reply(page("kept ice"), delay=0.1),
    }
    site = serve(pages)
    crawl = crawl_each(embedded, site)
    shown = ["/a", "/b", "/c", "/d", "/f", "/grape", "/haw", "/i"]
    assert sorted(embedded.found("kept", crawl)) == list(map(site.url, shown))
    assert embedded.client.page(site.url("/grape"), crawl.collection).aliases == [site.url("/g")]


def test_robots_directives_decide_what_is_indexed_and_followed(embedded, serve):
    def meta(content, name="ROBOTS"):
        return f'<meta name="{name}" content="{content}">', {}

    def header(value):
        return "", {"X-Robots-Tag": value}

    # Whether each is indexed, and whether it is followed.
    cases = [
        (meta("None"), False, False),
        (meta("noindex, follow"), False, True),
        (meta("max-image-preview:none"), True, True),
        (meta("max-image-preview: none, NOFOLLOW"), True, False),
        (meta("noindex nofollow", "trawline"), False, False),
        (meta("none", "otherbot"), True, True),
        (header("noindex"), False, True),
        (header("otherbot: noindex, nofollow"), True, True),
        (header("trawline: nofollow"), True, False),
        (header("unavailable_after: Friday, 25 Jun 2100 15:00:00 GMT, noindex"), False, True),
    ]
    site = serve({"/rel": '<a rel="ugc NoFollow" href="/unfollowed">x</a>'}, any_page)
    for n, ((head, headers), _, _) in enumerate(cases):
        site.routes[f"/{n}"] = Reply(page(f"case {n}", f"/{n}/next", head=head), headers=headers)
    outcomes = crawl_each(embedded, site).outcomes(site)
    seen = [(outcomes[f"/{n}"] == "indexed", f"/{n}/next" in outcomes) for n in range(len(cases))]
    assert seen == [case[1:] for case in cases]
    assert "/unfollowed" not in outcomes


def test_depth_is_the_shortest_route(embedded, serve):
    links = {"/": "SA", "/A": "B", "/B": "C", "/C": "D", "/D": "E"}
    site = serve({target: page(target, *own) for target, own in links.items()})
    site.routes["/S"] = Reply(page("slow", "C"), delay=0.6)
    crawl = embedded.crawl(site.url(), depth=4)
    assert crawl.rows[site.url("/C")].depth == 3
    assert crawl.outcomes(site)["/D"] == "indexed"
    assert crawl.outcomes(site)["/E"] == "skipped: depth_limit"
