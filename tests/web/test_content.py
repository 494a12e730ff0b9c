"""Media types, and the limits on one page."""

import gzip

from tests.site import Reply, page, redirect
from tests.web.crawling import any_page, crawl_each, having, leaves, raw, stored, text, texts
from trawline.v1.api_pb2 import PageParts
from trawline.v1.crawl_pb2 import Credentials, Rule

PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 42>> stream
BT /F 12 Tf 10 50 Td (printed words) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF"""
XHTML = (
    '<?xml version="1.0" encoding="iso-8859-2"?><html xmlns="http://www.w3.org/1999/xhtml">'
    '<head><script src="a.js"/></head><body><p>żółw</p><a href="/from-xhtml"/></body></html>'
)


def test_each_readable_type_gives_its_text_and_links(embedded, serve):
    replies = {
        "/x": (Reply(XHTML.encode("latin2"), type="application/xhtml+xml"), "żółw"),
        "/t": (text("plain <b> words"), "plain <b> words"),
        "/m": (Reply("# Head\n*some* [link](/from-md)", type="text/markdown"), "Head some link"),
        "/m.md": (Reply("**bold**", type="application/octet-stream"), "bold"),
        "/p": (Reply(PDF, type="application/pdf"), "printed words"),
        "/untyped.bin": (Reply(PDF, type=None), "printed words"),
        "/untyped": (Reply("<p>no type", type=None), "no type"),
        "/loud": (Reply("<p>upper", type="TEXT/HTML ;Charset=UTF-8"), "upper"),
    }
    site = serve({target: reply for target, (reply, _) in replies.items()})
    found = texts(embedded, crawl_each(embedded, site), site)
    assert found == {"/": "home"} | {target: words for target, (_, words) in replies.items()}
    assert {"/from-xhtml", "/from-md"} < set(site.hits())


def test_a_page_has_a_title_description_language_and_headings(embedded, serve):
    head = '<html lang="de-AT"><title> A\n&amp; B </title><meta name=Description content="About">'
    site = serve({"/": f"{head}<h1>One</h1><p>text<h3>Two <i>more</i></h3>"})
    own = stored(embedded, embedded.crawl(site.url()), site.url())
    assert (own.title, own.description, own.language) == ("A & B", "About", "de")
    assert own.headings == ["One", "Two more"]


def test_a_rule_decides_what_the_exported_markdown_holds(deployment, serve):
    html = "<p>Teaser<div id=story><h1>Tides</h1><p>Twice a day<p class=ad>Buy</div>"
    site = serve({"/": html})
    crawl = deployment.crawl(site.url(), rules=[Rule(content="#story", remove=[".ad"])])
    own = deployment.client.page(site.url(), crawl.collection, PageParts(markdown=True))
    assert own.markdown == "# Tides\n\nTwice a day\n"
    assert own.text.split() == ["Teaser", "Tides", "Twice", "a", "day", "Buy"]


def test_a_signed_in_crawl_requests_no_link_that_acts(deployment, serve):
    home = """<a href="/logout/">Log out</a> <a href="/bye">Sign out</a>
        <a href="/notes/1/drop" onclick="return confirm('Sure?')">x</a>
        <a href="/post.php?action=trash&_wpnonce=9f1c">Bin</a>
        <a href="/notes/2" data-turbo-method="delete">x</a>
        <a href="/notes/3">Third</a> <a href="/notes/3" data-method="delete">x</a>
        <a href="/docs/how-to-delete-your-account">Delete your account</a>"""
    site = serve({"/": home}, any_page)
    crawl = deployment.crawl(site.url(), credentials=Credentials(cookies={"session": "1"}))
    read = {"/", "/notes/3", "/docs/how-to-delete-your-account"}
    assert set(site.hits()) - {"/robots.txt", "/sitemap.xml"} == read
    assert len(having("skipped: action", crawl, site)) == 5


def test_what_cannot_be_read_says_why(embedded, serve):
    script = "<title>App</title><div id=root></div><script src=app.js></script>"
    # Reading this body would end in an error, since it is not there.
    video = Reply(
        raw=b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: 999999\r\n\r\n"
    )
    replies = {
        "/app": (script, "skipped: needs_javascript"),
        "/told": (f"{script}<noscript>Enable JavaScript.</noscript>", "skipped: needs_javascript"),
        "/rendered": (f"{script}<p>Short, but here.", "indexed"),
        "/video": (video, "skipped: media_type"),
        "/binary": (Reply(b"\x89PNG\0\0", type=None), "skipped: media_type"),
        "/broken.pdf": (Reply(b"%PDF-1.4 no", type="application/pdf"), "failed: unreadable"),
        "/empty": (Reply(status=204), "skipped: no_text"),
        "/not-http": (Reply(raw=b"SSH-2.0\r\n\r\n"), "failed: bad_response"),
    }
    site = serve({target: reply for target, (reply, _) in replies.items()})
    outcomes = crawl_each(embedded, site).outcomes(site)
    assert outcomes == {"/": "indexed"} | {target: own for target, (_, own) in replies.items()}


def test_passing_a_limit_gives_an_outcome_that_names_it(embedded, serve):
    large = b"a " * 50_001
    routes = {
        "/declared": Reply(large),
        "/streamed": raw(large),
        "/bomb": Reply(gzip.compress(large * 100), headers={"Content-Encoding": "gzip"}),
        "/fits": Reply(large[:100_000]),
        "/slow": Reply(delay=30),
        "/hop": redirect("/hop1"),
        "/" + "long" * 600: "never requested",
    }
    site = serve(routes, lambda r: redirect(r.target + "1") if "hop" in r.target else text(""))
    crawl = crawl_each(embedded, site, max_page_bytes=100_000, timeout_seconds=1, depth=2)
    assert having("failed: too_large", crawl, site) == {"/declared", "/streamed", "/bomb"}
    assert having("indexed", crawl, site) == {"/", "/fits"}
    limits = {
        "too_large": "100,000",
        "timeout": "1 s",
        "bad_redirect": "10",
        "url_too_long": "2048",
    }
    assert {row.reason for row in crawl.rows.values()} == {"", "redirect", *limits}
    assert all(limits.get(row.reason, "") in row.detail for row in crawl.rows.values())


def test_a_page_with_too_many_links_is_indexed_and_says_so(embedded, serve):
    outside = serve()
    links = ["/first", *(outside.url(f"/{n}") for n in range(50_000)), "/last"]
    site = serve({"/": page("home", *links)} | leaves("/first", "/last"))
    crawl = embedded.crawl(site.url())
    assert crawl.outcomes(site) == {"/": "indexed: link_limit", "/first": "indexed"}
    assert "50,000" in crawl.rows[site.url()].detail
