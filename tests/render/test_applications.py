"""An application's pages are its routes, and each has what a fresh load of it would show."""

import pytest

from tests.render.pages import app, data
from tests.web.crawling import texts

NAMES = [f"p{number}" for number in range(9)]
HASH = ("#/", "hashchange", "location.hash.slice(2)")
HISTORY = ("/", "popstate", "location.pathname.slice(1)")


def application(serve, router, draw, listens=True):
    prefix, event, name = router
    menu = "".join(f'<a href="{prefix}{each}"></a>' for each in NAMES)
    script = f"""let first; const draw = async () => {{
        const name = {name} || "home", text = await get("/data/" + name); first ??= text; {draw} }};
        draw(); if ({int(listens)}) addEventListener("{event}", draw)"""
    routes = {f"/data/{name}": data(f"text-{name}") for name in ("home", *NAMES)}
    shell = app(script, f"<nav>{menu}</nav>")
    return serve(routes | {f"/{name}": shell for name in ("", *NAMES)})


def expected(prefix):
    return {"/": "text-home"} | {f"/{prefix.lstrip('/')}{n}": f"text-{n}" for n in NAMES}


def test_hash_routes_are_pages_that_share_one_download_of_the_shell(deployment, serve):
    site = application(serve, HASH, "show(text)")
    crawl = deployment.crawl(site.url("/#/"))
    assert texts(deployment, crawl, site) == expected("#/")
    assert deployment.found('"text-p4"', crawl) == [site.url("/#/p4")]
    assert site.hits()["/"] < len(NAMES) / 2


@pytest.mark.parametrize(
    ("router", "draw", "listens"),
    [
        (HISTORY, "show(text)", True),
        (HISTORY, "show(text)", False),
        (HASH, "add(text)", True),
        (HASH, "show(first)", True),
    ],
    ids=["sound", "deaf", "appends", "remembers"],
)
def test_no_page_gets_what_the_last_one_left(embedded, serve, router, draw, listens):
    site = application(serve, router, draw, listens)
    crawl = embedded.crawl(site.url(), connections=1)
    assert texts(embedded, crawl, site) == expected(router[0])


def test_what_one_page_leaves_behind_is_noticed_after_many_sound_moves(embedded, serve):
    draw = 'show(text); if (name > "p3" && loads.push(name) == 1) document.body.append(" " + name)'
    site = application(serve, HASH, f"window.loads ??= []; {draw}")
    found = texts(embedded, embedded.crawl(site.url(), connections=1), site)
    assert len(found) == len(NAMES) + 1
    assert all(set(text.split()[1:]) <= {target[3:]} for target, text in found.items())


def test_pages_are_whole_whatever_an_application_keeps_as_it_runs(embedded, serve):
    """It reads its language once, adds to a list, and counts batches. All name one canonical."""
    names = [f"{language}/{n}" for language in ("en", "fr") for n in range(7)]
    long = " and a paragraph that goes on for long enough to be called one"
    script = f"""const language = location.hash.slice(2, 4), seen = []; let batches = 0;
    const draw = () => {{ const n = location.hash.slice(5);
        if (n > 4 && language == "en") seen.push(`<p>item${{n}}{long}`);
        show(`<p>page-${{language}}-${{n}}` + (n > 4 ? seen.join("") : ""));
        onscroll = () => n > 4 && language == "fr" && !batches++ && add("<p>batch") }};
    draw(); onhashchange = draw"""
    menu = "".join(f'<a href="#/{name}">entry{n}</a> ' for n, name in enumerate(names))
    site = serve({"/": app(script, f"<link rel=canonical href=/><nav>{menu}</nav>")})
    crawl = embedded.crawl(site.url(), connections=1)
    found = texts(embedded, crawl, site)
    for name in names:
        language, n = name.split("/")
        more = "" if n < "5" else f" item{n}{long}" if language == "en" else " batch"
        assert found[f"/#/{name}"].partition("page-")[2] == f"{language}-{n}{more}"
    assert len(embedded.found("page", crawl)) == len(names) + 1
