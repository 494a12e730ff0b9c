"""The rules that need no browser: what is a route, a shell, and a request that only reads."""

import json
import random

import pytest

from tests.content.reading import Read
from trawline.crawl.urls import page_url, resolve
from trawline_fetcher.render.shells import look_at
from trawline_fetcher.render.traffic import DATA, PageRequest
from trawline_fetcher.render.writes import why_not_a_read

SCRIPT = "<script src=app.js></script>"
PROSE = "<h1>Title</h1><p>" + "Words that the server wrote. " * 20
FRAME = "<header><h1>Site</h1></header><nav>{}</nav><footer>{}</footer>".format(*[PROSE] * 2)


@pytest.mark.parametrize(
    ("href", "page"),
    [
        *[(same, "/") for same in ("#top", "#", "#/", "#!", "#!/")],
        ("#/guide?tab=2#usage", "/#/guide?tab=2"),
        ("app?utm_source=x#!inbox", "/app#!inbox"),
        ("#/caf%c3%a9", "/#/caf%C3%A9"),
        ("#/café", "/#/caf%C3%A9"),
    ],
)
def test_a_route_is_part_of_a_pages_url(href, page):
    assert resolve("http://site.example/", href) == f"http://site.example{page}"


def test_a_page_has_one_spelling_whether_it_is_linked_or_typed():
    rng = random.Random(1)
    for _ in range(300):
        href = "/a#" + "".join(
            rng.choices(["/", "!", "?", "#", "%7e", "é", "a b", "`", "%", "|"], k=5)
        )
        url = resolve("https://site.example/", href)
        assert page_url(url) == url
        assert Read(f'<a href="{href}">x</a>').reading.links == [url]


def test_links_to_headings_and_anchors_are_not_routes():
    html = """<h2 id=usage><a href="#/guide?id=usage">Usage</a></h2><a href="#/api?id=get">API</a>
    <p id="/anchor"><a href="#/anchor">here</a>"""
    routes = [url.partition("#")[2] for url in Read(html).reading.links]
    assert routes == ["/guide", "/api", ""]
    assert Read('<a href="#/item?id=5">Item</a>').reading.links[0].endswith("#/item?id=5")


@pytest.mark.parametrize(
    "html",
    [
        f"<div id=root></div>{SCRIPT}",
        f"{FRAME}<div id=root></div>{SCRIPT}",
        f"{FRAME}<main><p>Loading…</p></main>{SCRIPT}",
        f"<div id=view></div><script>view.innerHTML = '{PROSE}'</script>",
        f"<my-app></my-app><noscript>{PROSE}</noscript><script type=module src=a.js></script>",
    ],
)
def test_a_shell_is_known(html):
    look = look_at(html.encode())
    assert look.is_shell and look.needs_scripts


@pytest.mark.parametrize(
    "html",
    [
        f"{PROSE}<div id=app></div>{SCRIPT}",
        f"{PROSE}<div>Loading reviews...</div>{SCRIPT}",
        f"<h1>Products</h1><ul id=products></ul>{SCRIPT}",
        f"{PROSE}<template x-for='item in items'><p x-text=item></template>{SCRIPT}",
        "<p>Redirecting</p><script>location.href = '/new'</script>",
        f"<div ng-app>{{{{ name }}}}</div>{SCRIPT}",
    ],
)
def test_a_page_with_a_part_left_to_scripts_is_rendered_but_is_no_shell(html):
    look = look_at(html.encode())
    assert look.needs_scripts and not look.is_shell


@pytest.mark.parametrize(
    "html",
    [
        f"<div id=search></div>{PROSE}<div id=comments></div>{SCRIPT}",
        f"<div id=root>{PROSE}</div>{SCRIPT}",
        f"<nav><div id=search></div></nav><p>Short.{SCRIPT}",
        f"<main><img src=photo.jpg></main>{SCRIPT}",
        f"{PROSE}<pre>fetch('/a')\n<span>Loading...</span></pre>{SCRIPT}",
        "<div id=root></div><script type=application/ld+json>{}</script>",
        "<meta http-equiv=refresh content='0; url=/new'><script>location.replace('/new')</script>",
    ],
)
def test_a_static_page_is_not_rendered(html):
    assert not look_at(html.encode()).needs_scripts


@pytest.mark.parametrize(
    ("method", "target", "body", "reads"),
    [
        ("GET", "/api/items?page=2", None, True),
        ("POST", "/graphql", {"query": 'query Q { a(note: "mutation") }'}, True),
        ("POST", "/api", [{"query": "{ a }"}, {"query": "{ b }"}], True),
        ("POST", "/1/indexes/*/queries", {"requests": []}, True),
        ("POST", "/products/_search", {"query": {"match_all": {}}}, True),
        ("POST", "/api", [{"query": "{ a }"}, {"query": "mutation { b }"}], False),
        ("POST", "/search", {"query": "query A { a } # x\nmutation B { b }"}, False),
        ("POST", "/graphql", {"extensions": {"persistedQuery": {}}}, False),
        ("POST", "/api/query", {"query": "DROP TABLE a"}, False),
        ("POST", "/api/saved/search", {"q": "a"}, False),
        ("GET", "/graphql?query=mutation%7Ba%7D", None, False),
        ("GET", "/items/1?_method=DELETE", None, False),
        ("GET", "/cart/add?id=1", None, False),
    ],
)
def test_only_requests_that_read_are_let_through(method, target, body, reads):
    sent = json.dumps(body).encode() if body else None
    request = PageRequest(DATA, method, f"https://site.example{target}", {}, sent)
    assert (not why_not_a_read(request, False)) == reads


def test_a_section_is_linked_to_as_its_page_links_to_it():
    html = '<h2 id=usage><a href="#/?id=usage">Usage</a></h2><p>Text.'
    assert Read(html).reading.sections[0].anchor == "#/?id=usage"


@pytest.mark.parametrize(
    ("href", "anchor"),
    [("#/api#get", "#usage"), ("#/api", ""), ("https://chat.example/#/#room", "")],
)
def test_a_route_gets_a_second_fragment_only_if_its_own_links_have_one(href, anchor):
    html = f'<h2 id=usage>Usage</h2><p>See <a href="{href}">the API</a>.'
    read = Read(html, url="https://site.example/#/guide")
    assert read.reading.sections[0].anchor == anchor
    assert read.page(chunks=True).chunks[0].url == f"https://site.example/#/guide{anchor}"
