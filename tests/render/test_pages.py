"""What a page's scripts show is what is indexed, with nothing said about the site."""

import pytest

from tests.render.pages import app, data, javascript
from tests.site import Reply, Site, page
from tests.web.crawling import crawl_each, stored, texts
from trawline.v1.api_pb2 import PageParts

PROSE = "Plain words that the server wrote. " * 12
MORE = """let next = 0;
const more = () => next < 3 && get(`/batch/${next++}`).then((text) => add(`<p>${text}</p>`));"""
LISTS = "<script src=/lists.js></script>"
BATCHES = "batch0 batch1 batch2"
# Each page, and all of its text.
SHOWN = {
    "/late-data": (app('get("/slow").then(show)'), "slow answer"),
    "/chained": (app('get("/first").then(get).then(show)'), "second answer"),
    "/timer": (app('show("early"); setTimeout(() => add(" late"), 4000)'), "early late"),
    "/countdown": (
        app('let n = 3; const t = setInterval(() => --n || (show("zero"), clearInterval(t)), 900)'),
        "zero",
    ),
    "/impatient": (
        app('get("/slow", {signal: AbortSignal.timeout(600)}).then(show, () => show("gave up"))'),
        "slow answer",
    ),
    "/time-sliced": (
        app("""show("old"); const {port1, port2} = new MessageChannel(), end = Date.now() + 200;
        port1.onmessage = () => Date.now() < end ? port2.postMessage(0) : show("new");
        port2.postMessage(0)"""),
        "new",
    ),
    "/module": (app('import("/chunk.js").then((chunk) => show(chunk.text))'), "from a chunk"),
    "/worker": (app('new Worker("/worker.js").onmessage = (e) => show(e.data)'), "second answer"),
    "/redirected-data": (app('get("/moved").then(show)'), "second answer"),
    "/framed": (app('show("filled")', "<nav><a href=/>Menu</a></nav>"), "Menu filled"),
    "/shadow": (
        """<x-card>slotted</x-card><script>customElements.define("x-card", class extends HTMLElement
        { connectedCallback() { this.attachShadow({mode: "closed"}).innerHTML =
        "<p>inside <slot></slot> <a href=/from-shadow></a>" } })</script>""",
        "inside slotted",
    ),
    "/written": ("<h1>Quotes</h1><script>document.write('<p>one')</script>", "Quotes one"),
    "/part": (
        f"<h1>Shop</h1><p>{PROSE}<ul id=list></ul>"
        "<script>fetch('/second').then(r => r.json()).then(t => list.append(t))</script>",
        f"Shop {PROSE}second answer",
    ),
    "/table": (
        f"<h1>Prices</h1>{PROSE}<table id=prices><thead><th>Item<tbody></tbody></table>{LISTS}",
        f"Prices {PROSE}Item second answer",
    ),
    "/spinner": (
        f"<h1>Team</h1><p>{PROSE}<div class='wide team'><div class=spin></div></div>{LISTS}",
        f"Team {PROSE}second answer",
    ),
    "/note": (f"<p class=team>One moment, we are on it</p>{LISTS}", "second answer"),
    "/very-late": (app('setTimeout(() => show("at last"), 9000)'), "at last"),
    "/preloads": (app('Object.assign(new Image, {src: "/a.png", onload: () => show("in")})'), "in"),
    "/database": (
        app("""const opening = indexedDB.open("a"); show("Wait"); opening.onsuccess = () =>
        show("opened")"""),
        "opened",
    ),
    "/observed": (
        app(
            f"{MORE} new IntersectionObserver(([e]) => e.isIntersecting && more()).observe(end)",
            "<div id=end></div>",
        ),
        BATCHES,
    ),
    "/scrolled": (
        app(
            f"""{MORE} more(); addEventListener("scroll", () =>
            innerHeight + scrollY >= document.body.offsetHeight - 50 && more())""",
            "<style>p { height: 2000px }</style>",
        ),
        BATCHES,
    ),
    "/polls": (app('show("live"); setInterval(() => get("/second").catch(show), 99)'), "live"),
    "/animated": (app('show("moving"); (function f() { requestAnimationFrame(f) })()'), "moving"),
    "/dialog": (app('alert("hello"); show(confirm("Delete?") ? "yes" : "no")'), "no"),
    "/cookie-then-reload": (
        lambda request: (
            page("let in")
            if "seen=1" in request.headers.get("Cookie", "")
            else app('document.cookie = "seen=1"; location.reload()')
        ),
        "let in",
    ),
    "/settings-in-query": (app('history.replaceState(0, "", "?lang=en"); show("same")'), "same"),
    "/legacy": (
        Reply(app('show("crème")').encode("cp1252"), type="text/html; charset=windows-1252"),
        "crème",
    ),
}
OTHERS = {
    "/leaves": (app('location.replace("/arrived")'), "skipped: redirect"),
    "/rerouted": (app('history.replaceState(0, "", "/arrived"); show("x")'), "skipped: redirect"),
    "/stays-empty": (app("", "<nav><a href=/>Menu</a></nav>"), "skipped: needs_javascript"),
    "/unknown": (app('get("/missing").catch(() => show("Not found"))'), "failed: soft_404"),
    "/hidden": (
        app("""show("x"); document.head.innerHTML = '<meta name=robots content=noindex>'"""),
        "skipped: noindex",
    ),
}
FILES = {
    "/slow": data("slow answer", delay=0.8),
    "/first": data("/second"),
    "/second": data("second answer"),
    "/moved": Reply(status=302, headers={"Location": "/second"}),
    "/chunk.js": javascript('export const text = "from a chunk"'),
    "/lists.js": javascript(
        """fetch("/second").then((r) => r.json()).then((text) =>
        document.querySelectorAll("#prices tbody").forEach((e) => e.innerHTML = "<td>" + text) ??
        document.querySelectorAll(".team").forEach((e) => e.innerHTML = text))"""
    ),
    "/worker.js": javascript('fetch("/second").then((r) => r.json()).then(postMessage)'),
    "/arrived": page("arrived"),
    "/from-shadow": page("linked from a shadow root"),
} | {f"/batch/{n}": data(f"batch{n}") for n in range(3)}


@pytest.fixture(scope="module")
def crawled(embedded):
    routes = {target: reply for target, (reply, _) in (SHOWN | OTHERS).items()}
    site = Site(routes, lambda request: FILES.get(request.target, Reply("missing", 404)))
    crawl = crawl_each(embedded, site)
    site.close()
    return crawl, site, texts(embedded, crawl, site)


@pytest.mark.parametrize("target", SHOWN)
def test_a_page_has_the_text_that_its_scripts_show(crawled, target):
    crawl, site, text = crawled
    assert text.get(target) == SHOWN[target][1], crawl.rows[site.url(target)]


@pytest.mark.parametrize("target", OTHERS)
def test_a_page_that_shows_no_content_of_its_own_is_not_indexed(crawled, target):
    crawl, site, _ = crawled
    assert crawl.outcomes(site)[target] == OTHERS[target][1]


def test_links_and_redirects_that_scripts_make_are_followed(crawled):
    crawl, site, text = crawled
    assert {"/arrived", "/from-shadow"} <= set(text)
    assert crawl.rows[site.url("/leaves")].redirect == site.url("/arrived")


def test_a_place_that_scripts_add_no_words_to_is_tried_only_a_few_times(embedded, serve):
    body = f"<p>{PROSE}<div id=toc></div><div class=clear></div><script src=/toc.js></script>"
    script = 'fetch("/ran"); toc.append(document.querySelector("h1").textContent)'
    files = {"/toc.js": javascript(script), "/ran": data("")}
    site = serve(
        {f"/{n}": f"<h1>Page{n}</h1>{body}" for n in range(12)},
        lambda r: files.get(r.target, Reply("", 404)),
    )
    found = texts(embedded, crawl_each(embedded, site, connections=1), site)
    assert found == {"/": "home"} | {f"/{n}": f"Page{n} {PROSE}".strip() for n in range(12)}
    assert 0 < site.hits()["/ran"] < 12


def test_static_pages_are_not_rendered_unless_asked(embedded, serve):
    script = "<script src=/site.js></script><script>dataLayer = []</script>"
    routes = {"/": page(PROSE, "/short", head=script), "/short": page("brief", head=script)}
    site = serve(routes | {"/site.js": javascript('onload = () => document.body.append("extra")')})
    assert embedded.found("extra", embedded.crawl(site.url())) == []
    assert set(site.hits()) == {"/", "/short"}
    assert len(embedded.found("extra", embedded.crawl(site.url(), render="always"))) == 2
    assert site.hits()["/site.js"] == 1


def test_with_render_never_a_shell_is_reported_and_its_links_are_followed(embedded, serve):
    shell = app('show("x")', "<nav><a href=/about>About</a></nav><footer>Legal</footer>")
    site = serve({"/": shell, "/about": page("about", "/about#/route")})
    crawl = embedded.crawl(site.url(), render="never")
    assert crawl.outcomes(site) == {
        "/": "skipped: needs_javascript",
        "/about": "indexed",
        "/about#/route": "skipped: redirect",
    }
    assert crawl.rows[site.url()].detail == "--render never"


def test_a_refresh_sees_new_data_behind_an_unchanged_shell_and_replay_needs_no_site(
    deployment, serve
):
    def shell(request):
        if request.headers.get("If-None-Match"):
            return Reply(status=304)
        script = 'get("/data" + location.pathname).then(show)'
        return Reply(app(script), headers={"ETag": '"shell"'})

    home = data("<a href=/news>news</a>")
    site = serve({"/": shell, "/news": shell, "/data/": home, "/data/news": data("old walrus")})
    first = deployment.crawl(site.url())
    site.routes["/data/news"] = data("new narwhal")
    second = deployment.crawl(site.url(), collection=first.collection)
    assert second.outcomes(site) == {"/": "unchanged", "/news": "indexed"}
    site.close()
    deployment.client.replay(first.collection)
    assert deployment.found("narwhal", first) == [site.url("/news")]
    assert stored(deployment, first, site.url()).links == [site.url("/news")]
    raw = deployment.client.page(site.url("/news"), first.collection, PageParts(raw=True))
    assert b'<div id="root">new narwhal</div>' in raw.body


def test_try_renders_a_route_and_doctor_names_the_browser(embedded, serve):
    site = serve({"/": app("show(location.hash)")})
    tried = embedded.cli("try", site.url("/#/guide"))
    assert (tried.returncode, "#/guide" in tried.stdout.splitlines()) == (0, True), tried
    [check] = [check for check in embedded.client.system().checks if check.name == "browser"]
    assert check.ok and check.detail.endswith("with no sandbox")
