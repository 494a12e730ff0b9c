"""What is visible, what is the page's own, and what therefore counts as a change."""

import random
from pathlib import Path

import pytest
import turbohtml

from bench.main_content import SITES, WORD, rendered_text
from tests.content.reading import Read
from trawline.errors import InvalidInput
from trawline.page.model import frame_text, own_text
from trawline.page.readers.html import parse_text
from trawline.page.rules import check_rules
from trawline.page.saved_copy import saved_copy_of_html
from trawline.v1.crawl_pb2 import Rule

TEXT = "<h1>Tides</h1><p>The water rises twice a day.</p>"
MENU = '<ul><li><a href="/">Home</a><li><a href="/DATE">DATE</a></ul>'
LONG = "Use of this site is subject to terms that few have read. " * 12


def places_of(word, html):
    page = Read(html)
    copy = turbohtml.parse(saved_copy_of_html(parse_text(html), lambda _: ())).select_one("body")
    texts = {"text": page.content.text, "own": own_text(page.content)}
    texts |= {"markdown": page.markdown(), "copy": copy.text}
    return {place for place, text in texts.items() if word in text}


@pytest.mark.parametrize("around", ["<main>{}</main>", "{}"])
@pytest.mark.parametrize(
    "part",
    [
        '<div hidden id="S:0"><p>neap</div>',
        "<noscript><p>neap</p></noscript>",
        "<div role=tabpanel hidden>neap</div>",
        "<div role=region hidden>neap</div>",
        "<div hidden=until-found>neap</div>",
        '<button aria-controls=more>More</button><div id=more style="display:none">neap</div>',
        '<div class="tab-pane" style="display: none">neap</div>',
        "<x-card><template shadowrootmode=open><p>neap</template></x-card>",
        "<x-card><template shadowrootmode=open><slot name=a></slot></template><b slot=a>neap",
        "<details><summary>More</summary>neap</details>",
        "<h2><button>neap</button></h2>",
        "<svg><text>neap</text></svg>",
        "<blockquote>Wait.<footer>neap</footer></blockquote>",
        "<article>One<footer>neap</footer></article><article>Two</article>",
        '<section id="footer"><h2>Footer</h2><p>neap</section>',
        '<section><h2>Box</h2><p>Text<div class="sidebar"><p>neap</div></section>',
        '<section><li>Text<div class="sidebar"><p class="sidebar-title">neap</div></section>',
        '<div class="card"><div class="card-header">neap</div></div>',
        '<div class="comment"><p>neap</div>',
        '<div class="fr fs ft fu"><p>neap</div>',
        '<h2 class="belowNavbar"><a href=/neap>neap</a></h2>',
        '<ol><li class="belowNavbar"><p><a href=/neap>neap</a></ol>',
    ],
)
def test_what_a_visitor_can_open_is_in_text_markdown_and_the_saved_copy(around, part):
    assert places_of("neap", around.format(TEXT + part)) == {"text", "own", "markdown", "copy"}


@pytest.mark.parametrize(
    ("word", "part"),
    [
        ("neap", "<div hidden>neap</div>"),
        ("neap", '<p style="color:red; DISPLAY: none">neap'),
        ("neap", "<template><p>neap</template>"),
        ("neap", "<x-y><template shadowrootmode=open><slot>neap</slot></template>given</x-y>"),
        ("neap", '<p><span class="material-icons">neap</span>'),
        ("¶", '<h2 id=a>Spring<a class="headerlink" href="#a">¶</a></h2>'),
        ("¶", '<dl><dt>rise()<a href="#rise"> ¶ </a><dd>Rises.</dl>'),
        ("\uf0c1", '<h2>Spring <i class="fa">\uf0c1</i></h2>'),
    ],
)
def test_what_nobody_reads_is_in_none_of_them(word, part):
    assert places_of(word, TEXT + part) == set()
    assert word not in "".join(Read(TEXT + part).content.headings)


def test_streamed_content_replaces_its_placeholder():
    html = """<main><h1>Tides</h1><!--$?--><template id="B:0"></template><p>Loading</p><!--/$-->
        <p>Last</p></main><footer>Foot</footer>
        <div hidden id="S:0"><p>First</p><template id="P:1"></template></div>
        <div hidden id="S:1"><p>Second</div>"""
    assert Read(html).markdown().split() == ["#", "Tides", "First", "Second", "Last"]


@pytest.mark.parametrize(
    "html",
    [
        "<main id=app>Loading</main><noscript><h1>Tides</h1><p>neap {LONG}</noscript>",
        "<main>{TEXT}</main><noscript><article><p>neap {LONG}</article></noscript>",
        '<div id=page style="display:none">{TEXT}<p>neap</div>',
        '<div class="sidebar-layout">{TEXT}<p>neap</div><footer>Foot</footer>',
        "<nav><a href=/>Home</a>{TEXT}<p>neap {LONG}",
        "<header><h1>neap</h1></header><p>Text<h2>Part</h2>",
        "<title>neap | Site</title><div><h1>neap</h1></div><main><p>Text</main>",
        "<nav><a href=/a>neap</a></nav>",
        "<div>{TEXT}{LONG}</div><div id=preis>neap</div>",
        "<div id=content>{TEXT}{LONG}</div><div id=footnotes>neap</div>",
        "<div class=part id=main>{TEXT}{LONG}</div><div class=part id=more>neap</div>",
        "<div class=warning>neap</div><div id=content>{TEXT}{LONG}</div>",
    ],
)
def test_content_is_kept_however_it_is_wrapped(html):
    assert {"own", "markdown"} <= places_of("neap", html.format(TEXT=TEXT, LONG=LONG))


@pytest.mark.parametrize(
    "html",
    [
        "<main>{TEXT}</main><div>Built on DATE</div>",
        "<div>DATE {LONG}</div><div role=main>{TEXT}</div>",
        "{TEXT}<footer>DATE</footer>",
        "{TEXT}<div role=contentinfo>DATE</div>",
        "{TEXT}<div id=footer>DATE {LONG}</div>",
        "{TEXT}<div id=ft>DATE</div>",
        '{TEXT}<p class="site-footer">DATE</p>',
        '{TEXT}<p class="copyright">DATE</p>',
        '{TEXT}<div class="footer__bottom">DATE</div>',
        "<p>The water rises twice a day.<footer>DATE</footer>",
        "<nav>{MENU}</nav>{TEXT}",
        "{MENU}{TEXT}",
        '<div class="main-menu">{MENU}</div>{TEXT}',
        "<header>DATE</header>{TEXT}",
        "<div id=hd><h1>Harbour DATE</h1></div><div id=bd>{TEXT}</div>",
        "<title>Tides</title><div id=hd><h1>DATE</h1></div><h2>Tides</h2><p>It rises twice a day.",
        "<div id=wrap>{TEXT}<div id=sidebar><h3>About</h3>Last update: DATE</div></div>",
        '<div><div class="content">{TEXT}</div><div class="sidebar">DATE {LONG}</div></div>',
        "<table><tr><td id=sidebar>DATE<td>{TEXT}</table>",
        "<div id=kopf>Hafen DATE</div><div id=bd>{TEXT}</div>",
        "<div id=content>{TEXT}</div><div id=lateral>Em DATE</div>",
        "<div><h1><a href=/>Hafen</a></h1>Stand: DATE</div><div><h2>Tides</h2>twice {LONG}</div>",
        "<title>Tides - Hafen</title><div><h1>Hafen</h1>DATE</div><div>{TEXT}{LONG}</div>",
        "<table><td>{TEXT}{LONG}<td><a href=a>A</a><br><a href=b>B</a><br><a href=c>C</a><br>DATE",
        "<div>{TEXT}{LONG}</div><div>© Hafen, DATE</div>",
        "<main><article>{TEXT}</article><div><ul><li><a href=#a>DATE</a></ul></div></main>",
        "{TEXT}<aside>DATE</aside>",
        "<main><article>{TEXT}</article><aside>DATE</aside></main>",
        '<main>{TEXT}<aside class="sidebar">DATE</aside></main>',
        "<main>{TEXT}<section id=sidebar>DATE</section></main>",
        "<main>{TEXT}<p id=footer>DATE</p></main>",
        "<main>{TEXT}<div role=complementary>DATE</div></main>",
        "<main><article>{TEXT}<footer>DATE</footer></article></main>",
        '<main>{TEXT}<p class="last-updated">DATE</main>',
        '<main>{TEXT}<div class="related-posts">{MENU}</div></main>',
        '{TEXT}<div class="cookie-banner">DATE <button>OK</button></div>',
        "<body><noscript>JavaScript is off since DATE</noscript>{TEXT}",
    ],
)
def test_a_changed_frame_is_searchable_but_is_no_change(html):
    html = html.format(TEXT=TEXT, MENU=MENU, LONG=LONG)
    before, after = (Read(html.replace("DATE", date)) for date in ("May1", "September22"))
    assert not after.is_change_from(before)
    assert "May1" in frame_text(before.content)
    assert places_of("DATE", html) == {"text", "copy"}
    assert Read(html.replace("DATE", "May1").replace("twice", "once")).hash != before.hash


PAGE = """<html lang=en><title>Tides</title><meta name=description content=About>
    <link rel=canonical href=/tides><nav><a href=/menu>Menu</a></nav>
    <main><h2 id=a>Spring</h2><p>See <a href="/moon?sid=0a1b2c3d4e5f6a7b8c#full">the moon</a>
    <b>at</b> night <img src=a.png alt=Chart></main>"""


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        *[("Tides", "Seas", True), ("About", "On", True), ("=en", "=de", True)],
        *[("/tides", "/seas", True), ("/moon", "/sun", True), ("#full", "#new", True)],
        *[("h2", "h3", True), ("Chart", "Map", True), ("<b>at</b> night", "at <b>night</b>", True)],
        *[("/menu", "/other", False), ("0a1b", "9f8e", False), ("<p>", "<p class=x>\n ", False)],
        ("</main>", "<aside id=sidebar><a href=/new>New</a></aside></main>", False),
    ],
)
def test_a_change_is_what_a_reader_of_the_page_would_notice(old, new, is_change):
    assert Read(PAGE.replace(old, new)).is_change_from(Read(PAGE)) == is_change


def test_the_hash_is_the_same_in_every_process():
    assert Read(PAGE).hash.hex() == "d7798278b20b67cf5f504480"


FOOTERS = {
    "python3.11-doc": '<div class="footer">',
    "postgresql-doc-15": '<div class="navfooter">',
    "openjdk-17-doc": '<footer role="contentinfo">',
    "debian-handbook": '<ul class="docnav">',
}


@pytest.mark.parametrize("name", SITES)
def test_real_manuals_keep_their_content_and_lose_their_frame(name):
    site, footer = SITES[name], FOOTERS[name]
    paths = sorted(Path("/usr/share/doc", site.folder).rglob("*.html"))
    if not paths:
        pytest.skip(f"{name} is not installed")
    for path in random.Random(1).sample([p for p in paths if p.stat().st_size < 60_000], 15):
        html = path.read_text()
        page = Read(html)
        assert not Read(html.replace(footer, f"{footer}May 1")).is_change_from(page)
        area = turbohtml.parse(html).select_one(site.content)
        area.remove(f"script, button, {site.navigation or 'nav'}")
        own = "".join(WORD.findall(own_text(page.content)))
        assert [word for word in WORD.findall(area.text) if word not in own] == [], path
        assert not {"Previous topic", "Navigation"} & set(page.content.headings)
        assert "¶" not in page.content.text + rendered_text(page.markdown())


def test_a_rule_names_the_content_and_what_to_remove():
    html = """<main><p>Teaser</main><div class=sidebar><h1>Tides</h1><p>Twice <i>DATE</i> a day
        <p class=ad>Buy</div><pre><code class=also>rise()</code></pre>"""
    rules = [Rule(content="main", remove=[".ad"]), Rule(match="/other/*", remove=["h1"])]
    rules.append(Rule(match="/docs/*", content=".sidebar, .also", remove=["p > i"]))
    page = Read(html, rules=rules)
    assert own_text(page.content) == "Tides\n\nTwice a day\n\nrise()"
    assert page.markdown() == "# Tides\n\nTwice a day\n\n```\nrise()\n```\n"
    assert frame_text(page.content).split() == ["Teaser", "DATE", "Buy"]
    assert not Read(html.replace("DATE", "May"), rules=rules).is_change_from(page)


def test_a_content_selector_that_matches_nothing_leaves_the_choice_to_the_page():
    page = Read(f"<nav>Menu</nav>{TEXT}", rules=[Rule(content="#missing")])
    assert own_text(page.content) == "Tides\n\nThe water rises twice a day."


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Rule(content="div["), r"rules\[1\].content is not valid CSS"),
        (Rule(remove=["p", ""]), r"rules\[1\].remove is not valid CSS"),
        (Rule(remove=["p::text"]), "must select elements"),
        (Rule(match="/a"), "has no fields, content or remove"),
    ],
)
def test_a_bad_selector_is_refused_by_name(rule, message):
    with pytest.raises(InvalidInput, match=message):
        check_rules([rule])
