"""Which links are read from a page or a style sheet, and which fragments lead somewhere."""

import random

import pytest

from trawline.check.found import as_linked, links_in_css, links_in_tree
from trawline.check.fragments import has_place, pack_anchors, place_named
from trawline.page.readers.html import parse_text

SITE = "http://site.test"


def written(found):
    return [url.removeprefix(SITE) for url in map(as_linked, found.urls, found.written)]


@pytest.mark.parametrize(
    ("html", "links"),
    [
        (
            '<img srcset="a,b.png 1x,c.png 2x, d.png, e.png 9w">',
            "/d/a,b.png /d/c.png /d/d.png /d/e.png",
        ),
        ('<img srcset="data:image/png;base64,AA== 1x, b.png 2x"><img src="">', "/d/b.png"),
        ("<picture><source srcset=a.webp></picture><audio src=b.mp3>", "/d/a.webp /d/b.mp3"),
        ('<base href="/other/"><a href="a#b"></a><a href="#c"></a>', "/other/a#b /other/#c"),
        ('<a href=" /a?utm_source=b&c=%7e "></a>', "/a?utm_source=b&c=%7e"),
        ("<noscript><img src=a.png></noscript><area href=b>", "/d/b /d/a.png"),
        ('<svg><use href="#own"/><use xlink:href="all.svg#one"/></svg>', "/d/all.svg#one"),
        ('<svg><a xlink:href="map"><text>Map</text></a></svg>', "/d/map"),
        ('<a href="#/guide"></a><a href="/app#!x"></a>', "/d/p#/guide /app#!x"),
        ('<a href="tel:1"></a><a href="javascript:go()"></a><a href="slack://open"></a>', ""),
        ('<a href="htps://a.test"></a><a href="http://"></a>', "htps://a.test http://"),
        ('<a href="http://ann:secret@site.test/a?b"></a>', "/a?b"),
        ("<link rev=made href=a><link rel=dns-prefetch href=b><form action=c>", "/d/a"),
        ("<script>let a = '<a href=x>'</script><!-- <a href=y> --><template><img src=z>", ""),
    ],
)
def test_links_of_a_page(html, links):
    assert written(links_in_tree(parse_text(html), f"{SITE}/d/p")) == links.split()


@pytest.mark.parametrize(
    ("css", "links"),
    [
        ("""@import"a";@IMPORT url( 'b' ) print;p{top:URL( c\\).png )}""", "/a /b /c).png"),
        ("""p{content:"url(a)";top:url("b c");/* url(d) */fill:url(#e)}""", "/b%20c"),
        ("""p{top:image-set("a.png" 1x,url(b.png) 2x)}""", "/a.png /b.png"),
        (
            """@namespace url(http://a.test/);p{top:url("data:x,url(b)");top:url(\\61 .png)}""",
            "/a.png",
        ),
    ],
)
def test_links_of_a_style_sheet(css, links):
    assert written(links_in_css(css, f"{SITE}/s.css")) == links.split()


@pytest.mark.parametrize(
    ("fragment", "is_pdf", "works"),
    [
        *(
            (name, False, True)
            for name in ("a%20b", "TOP", "a%20b:~:text=x", ":~:text=x", "/route")
        ),
        *((name, False, True) for name in ("readme", "100%25", "tab=2")),
        *((name, False, False) for name in ("A%20B", "lost:~:text=x", "%ff")),
        *((name, True, True) for name in ("page=2", "zoom=50&page=02", "nameddest=x")),
        ("page=3", True, False),
    ],
)
def test_fragments(fragment, is_pdf, works):
    anchors = pack_anchors(["a b", "user-content-readme", "100%25", "page=1", "page=2"])
    name = place_named(fragment, is_pdf, has_scripts=True)
    assert (not name or has_place(anchors, name)) == works


def test_any_markup_gives_links_that_can_be_stored():
    pieces = ["<a href=", "<img srcset=", "<style>", "url(", "@import", '"', "'", ")", "\\", ">"]
    pieces += [
        "http://",
        "//",
        "#",
        "#/",
        "%",
        "?",
        "@",
        ":",
        "[",
        " ",
        ",",
        "é",
        "d800",
        "\0",
        "a",
    ]
    chance = random.Random(5)
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=12))
        for found in links_in_tree(parse_text(text), f"{SITE}/"), links_in_css(text, f"{SITE}/"):
            assert all(url.startswith(("http://", "https://")) for url in found.urls if url), text
            assert all(map(as_linked, found.urls, found.written)), text
            assert found.SerializeToString() or not found.urls


def test_each_of_very_many_anchors_is_found_and_no_other():
    anchors = pack_anchors(f"s{number}" for number in range(0, 4000, 2))
    assert [has_place(anchors, f"s{number}") for number in range(4000)] == [True, False] * 2000
