import gzip
import json
import random

import pytest

from tests.web.public_sets import public_set
from trawline.crawl.sitemaps import MAX_SITEMAP_BYTES, Sitemap, SitemapError, read_sitemap

SITE = "http://site.test"
PAGE = f"{SITE}/a"


def read(body):
    return read_sitemap(body.encode() if isinstance(body, str) else body, f"{SITE}/index.xml")


def urlset(*locations):
    return f"<urlset>{''.join(f'<url><loc>{loc}</loc></url>' for loc in locations)}</urlset>"


@pytest.mark.parametrize("before", ["\n\n", "\ufeff \r\n", "\n\ufeff", "<!-- cached -->\n"])
def test_whitespace_before_the_declaration_and_in_loc(before):
    body = before + '<?xml version="1.0"?>' + urlset(f"\n  {PAGE}\n") + "\ncached"
    assert read(body) == Sitemap([PAGE], [])


@pytest.mark.parametrize("text", [urlset(PAGE), f"\ufeff# pages\r\n{PAGE}\r\n"])
@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        gzip.compress,
        lambda body: gzip.compress(gzip.compress(body)),
        lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:]) + b"<!-- cached -->",
    ],
)
def test_gzip_is_told_by_content(text, pack):
    assert read(pack(text.encode())) == Sitemap([PAGE], [])


def test_namespaces_and_cdata():
    body = f"""<m:urlset xmlns:m="urn:m"><m:url><i:loc>/stray.png</i:loc>
        <i:image><i:loc>/p.png</i:loc></i:image><image xmlns="urn:i"><loc>/q.png</loc></image>
        <m:loc><![CDATA[{SITE}/?a=1&b=2]]></m:loc></m:url></m:urlset>"""
    assert read(body) == Sitemap([f"{SITE}/?a=1&b=2"], [])


def test_an_index_does_not_list_itself_or_repeat():
    names = ["/index.xml", f"{SITE}/index.xml", "/pages.xml", "pages.xml"]
    entries = "".join(f"<sitemap><loc>{name}</loc></sitemap>" for name in names)
    assert read(f"<sitemapindex>{entries}</sitemapindex>") == Sitemap([], [f"{SITE}/pages.xml"])


def test_bad_locations_cost_only_themselves():
    body = urlset("http://[", "javascript:x", "", "/?a=1&copy=2&amp;c", "/\x0ba")
    assert read(body) == Sitemap([f"{SITE}/?a=1&copy=2&c", PAGE], [])


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("UTF-16", "utf-16"), ("Shift_JIS", "shift_jis"), ("UTF-16", "utf-8"), ("hex", "utf-8")],
)
def test_declared_encodings(label, encoding):
    body = f'<?xml version="1.0" encoding="{label}"?>{urlset("/ツ")}'.encode(encoding)
    assert read(body).pages == [f"{SITE}/%E3%83%84"]


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><link>/</link><item><guid>7</guid><link>/a</link></item></channel></rss>",
        f"<rss><channel><item><guid>{PAGE}</guid></item></channel></rss>",
        "<rdf:RDF><channel><link>/</link></channel><item><link>/a</link></item></rdf:RDF>",
        '<feed xml:base="/x/y/"><entry><link rel="edit" href="e"/><link href="../../a"/></entry>'
        "</feed>",
    ],
)
def test_feeds_give_their_entries(feed):
    assert read(feed) == Sitemap([PAGE], [])


@pytest.mark.parametrize(
    "body",
    [
        "",
        f"<!DOCTYPE html><html><body>{urlset(PAGE)}",
        f"<pre>\n{PAGE}\n{PAGE}\n{PAGE}",
        f"{PAGE}\nis where we live.\nCome and see.",
        f"{PAGE} is where we live",
        "<rdf:RDF><rdf:Description/></rdf:RDF>",
        b"%PDF-1.7\n\xff",
        b"\x1f\x8bnot gzip",
    ],
)
def test_other_content_is_not_a_sitemap(body):
    assert read(body) is None


def test_entities_are_neither_expanded_nor_loaded(tmp_path):
    (file := tmp_path / "text").write_text("loaded")
    dtd = f'<!DOCTYPE urlset [<!ENTITY a "expanded"><!ENTITY b SYSTEM "{file.as_uri()}">]>'
    assert read(dtd + urlset("/&a;", "/&b;")).pages == [f"{SITE}/&a;", f"{SITE}/&b;"]


def test_the_size_limit_is_named():
    with pytest.raises(SitemapError, match="50 MiB"):
        read(gzip.compress(b"<urlset>" + b" " * MAX_SITEMAP_BYTES, 1))


def test_a_cut_file_gives_its_whole_entries_and_says_so():
    whole = urlset(*(f"/{n}/end" for n in range(50)))
    pages = read(whole).pages
    for cut in random.Random(1).sample(range(9, len(whole)), 200):
        sitemap = read(whole[:cut])
        assert sitemap.pages == pages[: whole[:cut].count("</url>")]
        assert "damaged XML" in sitemap.damage


def test_crawler_commons_sitemaps():
    folder = public_set("crawler-commons-sitemaps")
    cases = json.loads((folder / "expected.json").read_bytes())
    assert cases
    for case in cases:
        sitemap = read_sitemap((folder / case["file"]).read_bytes(), case["sitemap_url"] or SITE)
        expected = (0, case["count"]) if case["is_index"] else (case["count"], 0)
        assert (len(sitemap.pages), len(sitemap.sitemaps)) == expected, case["file"]
        assert not sitemap.damage
