"""Responses and encodings that broke other crawlers, through the whole pipeline."""

import gzip
import time
import zlib
from email.utils import formatdate

import brotli
import pytest

from tests.site import Reply, Site, page, redirect
from tests.web.crawling import crawl_each, having, in_turn, leaves, raw, texts
from trawline_fetcher.http.codings import zstd

PAGE = page("the whole page").encode()
GZIPPED = gzip.compress(PAGE)


def coded(body, *codings):
    return Reply(body, headers=[("Content-Encoding", coding) for coding in codings])


def streamed_zstd(data):
    compressor = zstd.ZstdCompressor()
    return compressor.compress(data) + compressor.flush()


def declared(body, charset):
    return Reply(body, type=f"text/html; charset={charset}")


POLISH, JAPANESE, THAI = "żółw", "日本語", "ภาษาไทย"
# By kind, replies and the text that each must give, or else its outcome.
REPLIES = {
    "long headers": [
        (Reply(PAGE, headers={"Content-Security-Policy": "a" * 20_000}), "the whole page"),
        (Reply(PAGE, headers={f"X-{n}": "b" * 200 for n in range(300)}), "the whole page"),
        (Reply(PAGE, headers={"Link": "c" * 200_000}), "failed: bad_response"),
    ],
    "upgrade offered": [
        (Reply(PAGE, headers={"Connection": "Upgrade", "Upgrade": "h2,h2c"}), "the whole page"),
        (raw(PAGE, "Connection: upgrade, close", "Upgrade: TLS/1.2"), "the whole page"),
        (Reply(PAGE, headers={"Connection": "Upgrade", "Upgrade": "websocket"}), "the whole page"),
        (Reply(raw=b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + raw(PAGE).raw), "the whole page"),
    ],
    "wrong length": [
        (raw(GZIPPED, "Content-Encoding: gzip", "Content-Length: 2000"), "the whole page"),
        (
            raw(brotli.compress(PAGE), "Content-Encoding: br", "Content-Length: 99"),
            "the whole page",
        ),
        (raw(GZIPPED[:-9], "Content-Encoding: gzip", "Content-Length: 99"), "failed: bad_response"),
        (raw(PAGE, "Content-Length: 2000"), "failed: bad_response"),
        (raw(b"5\r\nhello\r\n9\r\nwor", "Transfer-Encoding: chunked"), "failed: bad_response"),
    ],
    "two deflates": [
        (coded(zlib.compress(PAGE), "deflate"), "the whole page"),
        (coded(zlib.compress(PAGE, wbits=-15), "Deflate"), "the whole page"),
    ],
    "bytes after gzip": [
        (coded(GZIPPED + b"\n<!-- cached -->", "gzip"), "the whole page"),
        (coded(GZIPPED + gzip.compress(b"again") + b"\0\0", "x-gzip"), "the whole page again"),
    ],
    "zstd and brotli": [
        (coded(streamed_zstd(PAGE), "zstd"), "the whole page"),
        (coded(brotli.compress(PAGE), "br"), "the whole page"),
        (coded(b"\x1f\x9d\x90abc", "compress"), "failed: bad_response"),
    ],
    "stacked codings": [
        (coded(gzip.compress(zlib.compress(PAGE)), "deflate, gzip"), "the whole page"),
        (coded(brotli.compress(GZIPPED), "gzip", "identity", "br"), "the whole page"),
    ],
    "bom comes first": [
        (declared(f"\ufeff<p>{POLISH}".encode(), "iso-8859-2"), POLISH),
        (declared(f"\ufeff<p>{POLISH}".encode("utf-16-be"), "utf-8"), POLISH),
        (Reply(f"\ufeff{POLISH}".encode("utf-16-le"), type="text/plain; charset=latin1"), POLISH),
    ],
    "charset labels": [
        (declared(f"<meta charset=utf-8>{POLISH}".encode(), "utf-eight"), POLISH),
        (declared(JAPANESE.encode("cp932"), "x-sjis"), JAPANESE),
        (declared(THAI.encode("cp874"), '"Windows-874"'), THAI),
        (declared(b"\x93quoted\x94", "iso-8859-1"), "“quoted”"),
        (declared(f"<meta charset=latin2>{POLISH}".encode("latin2"), "base64"), POLISH),
        (Reply(f"<p>{POLISH}".encode(), type="text/html"), POLISH),
        (Reply(JAPANESE.encode("cp932"), type="text/plain; charset=x-sjis"), JAPANESE),
        (Reply(THAI.encode("cp874"), type="text/plain; charset=windows-874"), THAI),
        (Reply(POLISH, type="text/plain; charset=base64"), POLISH),
    ],
    "nul bytes": [
        (Reply(b"<p>before\0 after</p>"), "before after"),
        (Reply(b"\0\0<title>a\0</title><p class='\0'>one</p><!--\0--><p>two"), "one two"),
    ],
    "all visible text once": [
        ("<div>red<h3>green</h3>blue<br>te<b>al</b></div>", "red green blue teal"),
        ("<div id=cookie-box>consent</div><aside><article>story</article>", "consent story"),
        ("<table><tr><td>a<td>b<table><td>c</table></table><ol><li>d<li>e</ol>", "a b c d e"),
        ("<dl><dt>a<dd>b</dl><details><summary>c</summary>d</details><style>e</style>", "a b c d"),
    ],
}


@pytest.fixture(scope="module")
def results(embedded):
    """The text or outcome of each reply, by its target. One crawl serves all."""
    site = Site({target: reply for kind in REPLIES for target, (reply, _) in cases(kind)})
    try:
        crawl = crawl_each(embedded, site)
    finally:
        site.close()
    assert {row.status for row in crawl.rows.values()} <= {0, 200}
    return crawl.outcomes(site) | texts(embedded, crawl, site)


def cases(kind):
    return [(f"/{kind.replace(' ', '-')}/{n}", case) for n, case in enumerate(REPLIES[kind])]


@pytest.mark.parametrize("kind", REPLIES)
def test_an_odd_response_gives_its_text_or_a_reason(results, kind):
    expected = {target: result for target, (_, result) in cases(kind)}
    assert {target: results[target] for target in expected} == expected


def test_cookies_return_unchanged_and_stay_with_their_job(embedded, serve):
    pairs = [b"pref=lang=en&n=5", b"lb{1}=x", b'json={"a":1, "b":2}', b'q="x"', b"u=caf\xc3\xa9"]
    headers = [("Location", "/check"), *(("Set-Cookie", pair) for pair in [*pairs, b"; ;"])]
    site = serve({"/": Reply(status=302, headers=headers)} | leaves("/check"))
    embedded.crawl(site.url(), depth=1)
    assert site.requests[-1].headers["Cookie"].encode("latin1") == b"; ".join(pairs)
    embedded.crawl(site.url("/check"), depth=1)
    assert "Cookie" not in site.requests[-1].headers


def test_a_cookie_that_is_not_utf_8_fails_no_fetch(embedded, serve):
    site = serve({"/": redirect("/next", **{"Set-Cookie": b"name=Andr\xe9"})} | leaves("/next"))
    assert having("indexed", embedded.crawl(site.url()), site) == {"/next"}


def test_retry_after_pauses_the_whole_host(embedded, serve):
    def in_two_seconds(_):
        return Reply(status=503, headers={"Retry-After": formatdate(time.time() + 2, usegmt=True)})

    refusals = [
        lambda _: Reply(status=429, headers={"Retry-After": "1"}),
        in_two_seconds,
        lambda _: Reply(status=429, headers={"Retry-After": "soon"}),
    ]
    sites = []
    for refusal in refusals:
        site = serve({"/": page("home", *"abcd")} | leaves("/a", "/c", "/d"))
        turns = in_turn(refusal, lambda _: page("at last"))
        site.routes["/b"] = lambda request, turns=turns: turns(request)(request)
        sites.append(site)
    crawl = embedded.crawl(*(site.url() for site in sites), connections=1, depth=2)
    for site in sites:
        assert set(crawl.outcomes(site).values()) == {"indexed"}
        refused = next(n for n, request in enumerate(site.requests) if request.status > 404)
        assert site.requests[refused + 1].start - site.requests[refused].end > 0.9


def test_the_wait_and_the_attempts_are_capped(embedded, serve):
    day = serve({"/": Reply(status=429, headers={"Retry-After": "86400"})})
    always = serve({"/": Reply(status=429, headers={"Retry-After": "0"})})
    crawl = embedded.crawl(day.url(), always.url(), depth=1)
    assert set(crawl.outcomes().values()) == {"failed: rate_limited"}
    assert (day.hits(), always.hits()) == ({"/": 1}, {"/": 6})


def test_links_after_a_nul_byte_are_followed(embedded, serve):
    site = serve({"/": '<p>before\0 after</p><a href="/more">x</a>'} | leaves("/more"))
    assert having("indexed", embedded.crawl(site.url()), site) == {"/", "/more"}


def test_an_article_beside_a_long_consent_notice_is_searchable(embedded, serve):
    notice = f"<div id=cookie-box>{'we value your privacy ' * 50}</div>"
    site = serve({"/": f"{notice}<aside><article>{'herons wade ' * 30}</article></aside>"})
    assert embedded.found("herons", embedded.crawl(site.url())) == [site.url()]
