import random
import re

import pytest
import turbohtml

from trawline.page.saved_copy import saved_copy_of_html, saved_copy_of_text

ACTIVE = [
    "<script>alert(1)</script>",
    "<style>@import 'http://a.test/x';</style>",
    '<meta http-equiv="refresh" content="0;url=http://a.test/">',
    '<base href="http://a.test/"><link rel="stylesheet" href="x">',
    '<a href="javascript:alert(1)" ping="x" onclick="x()">',
    '<img src=x onerror="x()" alt="<img src=x>">',
    '<form action="x"><input autofocus><button formaction="x">',
    '<iframe srcdoc="<p>x"></iframe><object data=x><embed src=x>',
    '<p style="background:url(x)" lang="a&quot; onclick=&quot;x" dir=rtl>',
    '<table background=x><td colspan="2">',
    '<noscript><p title="</noscript><img src=x onerror=x()>">',
    *["<svg>", "<math><mtext>", "<mglyph><style>", "<xmp>", "</xmp>", "<textarea>", "</textarea>"],
    *["</svg>", "</table>", "</p>", "<select>", "<!--", "-->", "&lt;script&gt;", "word ", "<pre>"],
]


def finder(pattern):
    return lambda text: [match.span() for match in re.finditer(pattern, text)]


def copy_of(html, find=lambda text: []):
    return turbohtml.parse(saved_copy_of_html(turbohtml.parse(html), find))


def marks(document):
    return [mark.text for mark in document.select("mark")]


def test_find_is_called_once_with_the_running_text():
    seen = []
    html = """<title>T</title><h1> One\n <b> two</b>s </h1><script>x</script>a<br>b
        <table><tr><td>c<td>d</table><pre>\n\n  e  f</pre>"""
    copy = copy_of(html, lambda text: seen.append(text) or [])
    assert seen == ["One twos\na\nb\nc\nd\n\n  e  f\n"]
    assert copy.select_one("pre").text == "\n  e  f"


def test_a_match_is_marked_across_elements():
    copy = copy_of("<p>😀 a <b>qu</b>ick\n <a>fox</a> <mark>ran</mark>", finder("quick fox"))
    assert marks(copy) == ["qu", "ick ", "fox"]
    assert copy.select_one("p").text == "😀 a quick fox ran"


def test_structure_language_and_direction_are_kept():
    html = '<html lang=ar dir=rtl><title>&lt;/title></title><ol start=3><li><img alt="A cat">'
    copy = copy_of(html)
    assert copy.select_one('html[lang=ar][dir=rtl] ol[start="3"] > li').text == "[A cat]"
    assert copy.select_one("title").text == "</title>"
    policy = copy.select_one("meta[http-equiv=Content-Security-Policy]").attr("content")
    assert policy.startswith("default-src 'none';")


def test_nothing_active_survives():
    rng = random.Random(6)
    passive = "a br div mark p pre span table tbody td tr"
    for _ in range(500):
        copy = copy_of("".join(rng.choices(ACTIVE, k=12)), finder("word|<|r.p"))
        assert [e.tag for e in copy.select("head *")] == ["meta", "meta", "meta", "title", "style"]
        for element in copy.select("body, body *"):
            assert element.tag in ["body", *passive.split()]
            assert set(element.attrs) <= {"class", "colspan", "dir"}


def test_any_ranges_mark_exactly_their_characters():
    rng = random.Random(6)
    for _ in range(300):
        text = "".join(rng.choices("ab<>&😀", k=30))
        ranges = [(start := rng.randint(-2, 32), start + rng.randint(-1, 9)) for _ in range(4)]
        html = "".join(rng.choice(["", "<i>", "</i>"]) + f"&#{ord(char)};" for char in text)
        wanted = [c for n, c in enumerate(text) if any(low <= n < high for low, high in ranges)]
        copy = copy_of(html, lambda _, ranges=ranges: ranges)
        assert "".join(marks(copy)) == "".join(wanted)
        assert copy.select_one("div").text == text


def test_plain_text():
    text = "\n<script>a  &amp; b</script>"
    copy = turbohtml.parse(saved_copy_of_text(text, finder("<script>")))
    assert copy.select_one("pre").text == text
    assert marks(copy) == ["<script>"]


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<x-y>"])
def test_deep_nesting(tag):
    assert marks(copy_of(tag * 5_000 + "deep", finder("deep"))) == ["deep"]


@pytest.mark.parametrize("html", ["", "<frameset><frame src=x>"])
def test_a_page_without_text(html):
    assert copy_of(html).select_one("body").text.strip() == ""
