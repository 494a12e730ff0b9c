import random
from html import escape

import pytest
import turbohtml

from bench.main_content import (
    READER,
    convert_articles,
    rendered_text,
    score,
    without_link_targets,
)
from tests.web.public_sets import public_set
from trawline.page.markdown.convert import html_to_markdown

URL = "https://site.example/docs/page.html"
SAYS_ARTICLE = '<meta property="og:type" content="article">'
STORY = "The harbour reopened on Tuesday, after a week in which storms kept every boat ashore. "
CONSENT = "We and our partners store small files on your device to measure how you read. " * 14
MENU = '<ul><li><a href="/">Home</a><li><a href="/shop">Shop</a></ul>'


def markdown(html):
    return html_to_markdown(turbohtml.parse(html), URL)


def words(html):
    return rendered_text(markdown(html)).split()


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h1>One</h1><p>a\n b</p><h3>Two <code>x</code></h3>", "# One\n\na b\n\n### Two `x`"),
        ("<p><b>bold </b>and <em>slanted</em>, snake_case", "**bold** and *slanted*, snake_case"),
        ("<p><em>café</em> noir<p><b>Note:</b> <i>(a)</i>, b", "*café* noir\n\n**Note:** *(a)*, b"),
        ("<p><b>注意</b>好 <code>&lt;em>a&lt;/em></code>", "**注意**好 `<em>a</em>`"),
        ("<p>a<br>b<br><br>c", "a  \nb\n\nc"),
        ("<ul><li>a<ul><li>b</ul><li>c</ul>", "- a\n  - b\n- c"),
        ("<ol start=9><li>a<li><p>b<pre>c</pre></ol>", "9. a\n\n10. b\n\n    ```\n    c\n    ```"),
        ("<ol type=a start=2><li>x<li><p>y</ol>", "- (b) x\n- (c) y"),
        ("<ol type=I start=4><li>x</ol>", "- (IV) x"),
        ("<ol reversed><li>x<li>y</ol>", "- (2) x\n- (1) y"),
        ("<p><code><a href=/a>push</a>(e)</code>", "[`push(e)`](https://site.example/a)"),
        ("<a href=/a><h2>Card</h2>text</a>", "## [Card](https://site.example/a)\n\ntext"),
        ("<ul><li><svg></svg><li>a</ul>", "- a"),
        ("<blockquote><p>a<p>b</blockquote>c", "> a\n>\n> b\n\nc"),
        ("<pre>a\n  ```\n\nb</pre>", "````\na\n  ```\n\nb\n````"),
        ("<pre><code><div>a</div><div>b</div></code></pre>", "```\na\nb\n```"),
        ("<p>1. not a list<p># not a heading", "1\\. not a list\n\n\\# not a heading"),
        ("<p>a<script>b</script><span hidden>c</span><i style='display: none'>d</i>", "a"),
        ("<h2>C ##</h2>", "## C \\##"),
        ("<p>See <img src=a.png alt='a map'>", "See a map"),
    ],
)
def test_structure(html, expected):
    assert markdown(html) == expected + "\n"


@pytest.mark.parametrize("html", ["", "<p> </p>", "<frameset><frame src=a></frameset>"])
def test_a_page_without_text_gives_nothing(html):
    assert markdown(html) == ""


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ('<pre><code class="hljs language-c++">x</code></pre>', "c++"),
        ('<div class="highlight-python3"><div class="highlight"><pre>x</pre>', "python3"),
        ('<pre data-lang="Rust">x</pre>', "rust"),
        ('<pre class="language-none">x</pre>', ""),
        ('<pre data-lang="`&lt;b>">x</pre>', ""),
    ],
)
def test_code_names_its_language(html, language):
    assert markdown(html) == f"```{language}\nx\n```\n"


def test_table_cells_stay_under_their_headers():
    table = """<table><caption>Sizes</caption><tr><th>A<th>B<th>C
        <tr><td rowspan=2>a|b<td colspan=2><p>c<p>d<tr><td><code>e</code><td>f</table>"""
    assert markdown(table).splitlines() == [
        "Sizes",
        "",
        "| A | B | C |",
        "| --- | --- | --- |",
        "| a\\|b | c d |  |",
        "|  | `e` | f |",
    ]


def test_a_layout_table_becomes_blocks():
    html = "<table><tr><td><h2>Title</h2><td><pre>a\nb</pre></table>"
    assert markdown(html) == "## Title\n\n```\na\nb\n```\n"


@pytest.mark.parametrize(
    ("head", "href", "expected"),
    [
        ("", "../a (1).html#x", "[go](https://site.example/a%20%281%29.html#x)"),
        ('<base href="/v2/">', "a", "[go](https://site.example/v2/a)"),
        ('<base href="javascript:x/">', "a", "[go](https://site.example/docs/a)"),
        ("", "/#/a?x=1", "[go](https://site.example/#/a?x=1)"),
        ("", "mailto:a@site.example", "[go](mailto:a@site.example)"),
        ("", " JaVa\tScript:alert(1)", "go"),
        ("", "data:text/html,x", "go"),
        ("", "file:///notes.txt", "go"),
        ("", "http://[", "go"),
    ],
)
def test_links_are_absolute_and_safe(head, href, expected):
    assert markdown(f'{head}<a href="{href}">go</a>') == expected + "\n"


def test_blocks_separate_words_and_inline_elements_do_not():
    html = "<div>red<h3>green</h3>blue<br>te<b>al</b></div>"
    assert words(html) == ["red", "green", "blue", "teal"]


@pytest.mark.parametrize("head", ["", SAYS_ARTICLE])
def test_a_short_article_in_an_aside_beats_a_long_cookie_notice(head):
    html = f"{head}<div id=cookie-box><p>{CONSENT}</div><aside><article><p>{STORY * 4}"
    assert words(html) == (STORY * 4).split()


def test_an_article_keeps_its_headline_and_loses_its_surroundings():
    html = f"""{SAYS_ARTICLE}<header><h1><a href="/">The Post</a></h1>{MENU}</header>
        <h1>Boats return</h1>
        <div class="text"><p>{STORY * 3}<div class="share-bar">Share this</div><p>{STORY}</div>
        <div class="ad-slot">Buy now</div>
        <div class="text"><h2>Next week</h2><p>{STORY * 2}<h2>More</h2>{MENU}</div>
        <div id="comments"><p>{CONSENT}</div><footer>All rights reserved</footer>"""
    assert words(html) == f"Boats return {STORY * 4} Next week {STORY * 2}".split()


@pytest.mark.parametrize("head", ["", SAYS_ARTICLE])
def test_a_reference_page_keeps_all_of_its_content_area(head):
    html = f"""{head}<nav>{MENU}</nav><main><h1>Jar <a class="headerlink" href="#">¶</a></h1>
        <ul><li><a href="#open">Opening</a></ul>
        <section id="cookie-objects"><h2>Cookies</h2><p>{STORY * 3}</section>
        <dl><dt id="open"><code>open()</code><dd>Opens.</dl>
        <pre><span class="comment">// why</span></pre><aside>A note.</aside>
        </main><div>Built yesterday</div>"""
    assert words(html) == f"Jar Opening Cookies {STORY * 3} open() Opens. // why A note.".split()


def test_a_table_of_contents_is_content():
    chapters = [f"Chapter{number}" for number in range(20)]
    links = "".join(f'<li><a href="{name}.html">{name}</a>' for name in chapters)
    html = f"""{MENU}<div class="navheader"><a href="a">Prev</a> Manual</div>
        <div><h2>Contents</h2><ul>{links}</ul></div><div class="footer"><p>{STORY * 2}</div>"""
    assert words(html) == ["Contents", *chapters]


def test_a_listing_keeps_every_item():
    items = "".join(f"<article><h3>Item{n}</h3><p>{STORY * 2}</article>" for n in range(12))
    found = words(f'<meta property="og:type" content="website"><nav>{MENU}</nav>{items}')
    assert found == " ".join(f"Item{n} {STORY * 2}" for n in range(12)).split()


HOSTILE_TEXT = [
    *"<>&![]()`*_~|\\#-+=: \n\r\t\xa0\u2028a",
    *["<script>", "<img src=x>", "<!--", "&lt;", "![a](http://x.example)", "[a]: javascript:x"],
    *["```", "~~~", "    ", "1. ", "---", "<http://x.example>", "(javascript:x)", "]:"],
]
TAGS = ["p", "b", "i", "code", "pre", "h2", "blockquote", "ul", "ol", "li", "span", "br", "div"]
WRITTEN_TAGS = {
    *["html", "head", "body", "p", "br", "strong", "em", "code", "pre", "h2", "a"],
    *["blockquote", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"],
}


def hostile_html(rng, depth=0):
    def text():
        return escape("".join(rng.choices(HOSTILE_TEXT, k=rng.randint(0, 3))))

    def inner():
        return "".join(hostile_html(rng, depth + 1) for _ in range(rng.randint(1, 3)))

    kind = rng.random()
    if depth > 3 or kind < 0.35:
        return text()
    if kind < 0.5:
        return (
            f'<a href="{rng.choice(["/a", "?", "mailto:", "javascript:"])}{text()}">{inner()}</a>'
        )
    if kind < 0.58:
        return f"<table><tr><th>{inner()}<td>{inner()}</table>"
    tag = rng.choice(TAGS)
    return f"<{tag}>{inner()}</{tag}>"


def check_text_stays_text(html):
    shown = turbohtml.parse(READER.render(markdown(html)))
    assert {element.tag for element in shown.iter_elements()} <= WRITTEN_TAGS, html
    for link in shown.select("a"):
        assert link.attr("href").startswith(("https://site.example/", "mailto:")), html
    written = "".join(shown.text.replace("•", "").split())  # A list in a cell gets bullets.
    assert written == "".join(turbohtml.parse(html).text.split()), html


def test_hostile_text_is_shown_exactly_and_never_becomes_markup():
    rng = random.Random(6)
    for _ in range(600):
        check_text_stays_text("<main>" + "".join(hostile_html(rng) for _ in range(3)))


@pytest.mark.parametrize("opening", ["<div>", "<b>x", "<blockquote>x", "<ul><li>x", "<table><td>x"])
def test_deep_nesting_keeps_the_text_and_a_bounded_size(opening):
    html = opening * 5000 + "<p>the end"
    result = markdown(html)
    assert "the end" in result
    assert len(result) < 5 * len(html)


def test_article_benchmark():
    articles = list(convert_articles(public_set("article-extraction-benchmark")))
    for read in (rendered_text, without_link_targets):
        f1, _, _ = score((article.truth, read(article.markdown)) for article in articles)
        assert f1 >= 0.95


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<div class=r><span>Weight</span><span>5 kg</span></div>", "Weight 5 kg"),
        ("<div><span class=a>$19</span><span class=b>$25</span></div>", "$19 $25"),
        ("<div class=r><span>$</span><span>19</span><span>.99</span></div>", "$19.99"),
        ("<p><span class=a>T</span><span class=b>ide</span><span class=a>s</span>", "Tides"),
        ("<h2>Tides<button>Copy link</button></h2>", "## Tides"),
        ("<button aria-expanded=false>Why?</button><div>So.</div>", "Why?\n\nSo."),
        ("<h3 class=code-header>fn <a href=/a>f</a>&lt;T>()</h3>", "### `fn f<T>()`"),
        ("<span>sh</span><pre class=language-sh>ls</pre>", "```sh\nls\n```"),
        (r"<p>\(a_1*b*c\) and \[x \\ y\] <code>\(c\)</code>", r"$a_1*b*c$ and $$x \\ y$$ `\(c\)`"),
        (r"<p>$\{\alpha\}$ costs $5 or $6", r"$\{\alpha\}$ costs $5 or $6"),
        (r"<p>Type \(a\) to group", r"Type \\(a\\) to group"),
        ("<div class=admonitionblock><table><td class=icon><i title=Tip></i><td>a", "> **Tip** a"),
        ("<table><tr><td>int<td>size()</table>", "int size()"),
    ],
)
def test_what_only_a_style_sheet_or_a_script_would_set_apart(html, expected):
    assert markdown(f"<main>{html}") == expected + "\n"


@pytest.mark.parametrize(
    ("html", "rows"),
    [
        ("<table><tr><th>a<td>1<tr><th>b<td>2", ["|  |  |", "| a | 1 |", "| b | 2 |"]),
        (
            "<table><tr><th>a<th>b<tr><td>x <td><i aria-label=No></i>"
            "<tr><td>y<td><input type=checkbox checked>",
            ["| a | b |", "| x | No |", "| y | ☑ |"],
        ),
        (
            "<div role=table><div role=row><b role=columnheader>a</b><b role=columnheader>b</b>"
            "</div><div role=row><span role=cell>1</span><span role=cell>2</span>",
            ["| a | b |", "| 1 | 2 |"],
        ),
    ],
)
def test_a_tables_cells_say_what_they_show(html, rows):
    assert [row for row in markdown(html).splitlines() if "---" not in row] == rows
