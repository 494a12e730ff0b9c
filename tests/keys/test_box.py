"""The search box in Chromium, on a page of another origin with a strict security policy."""

import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.chromium import find_or_install
from tests.site import Reply, Site

HOSTILE = "&lt;img src=x onerror=alert(1)&gt;"
GUIDE = f"""<!doctype html><html lang=en><title>Harbour guide</title><main><h1>Harbour guide</h1>
<p>Boats come and go all day.<h2 id=fees>Fees</h2><p>Pay at the office.
<h3 id=night>By night</h3><p>😀😀 {HOSTILE} A mooring costs ten pounds.</main>"""
TIDES = """<!doctype html><html lang=en><title>Tides</title><main><h1>Tides</h1>
<p>Boats wait for high water.</main>"""
PAGE_STYLE = "* { font-size: 60px !important; letter-spacing: 9px } input { display: none }"


@pytest.fixture(scope="module")
def site(embedded):
    site = Site({"/guide": GUIDE, "/tides": TIDES, "/page.css": Reply(PAGE_STYLE, type="text/css")})
    collection = embedded.crawl(site.url("/guide"), site.url("/tides")).collection
    key, api = embedded.client.create_key(collection, site.origin).key, embedded.search_port
    policy = (
        f"default-src 'none'; script-src {api}; connect-src {api}; style-src 'self'; "
        "require-trusted-types-for 'script'"
    )
    site.routes["/"] = Reply(
        f'<!doctype html><link rel=stylesheet href=/page.css><script src="http://{api}/search.js" '
        f'data-key="{key}" data-mount="nav" data-placeholder="Search the harbour"></script>'
        "<nav></nav><textarea></textarea>",
        headers={"Content-Security-Policy": policy},
    )
    yield site
    site.close()


@pytest.fixture(scope="module")
def browser_tab():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_or_install(playwright)).new_page()


@pytest.fixture
def tab(browser_tab, site):
    """Fails the test if a script throws, or the policy blocks anything."""
    problems = []
    browser_tab.on("pageerror", lambda error: problems.append(error))
    browser_tab.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
    expect.set_options(timeout=30_000)
    browser_tab.goto(site.url())
    yield browser_tab
    browser_tab.unroute_all()
    assert problems == []


def test_typing_finds_a_section_and_the_keyboard_opens_it(tab, site):
    box, options = tab.get_by_role("combobox", name="Search the harbour"), tab.get_by_role("option")
    expect(box).to_have_css("font-size", "16px")
    expect(box).to_have_css("letter-spacing", "normal")
    tab.locator("textarea").press("/")
    expect(tab.locator("textarea")).to_have_value("/")
    tab.keyboard.press("Control+k")
    tab.keyboard.type("boats")
    expect(tab.get_by_role("status")).to_have_text("2 results")
    expect(tab.get_by_role("group", name="Tides").get_by_role("option")).to_have_count(1)
    for key, position in (("ArrowUp", 1), ("ArrowDown", 0), ("ArrowDown", 1)):
        tab.keyboard.press(key)
        expect(options.nth(position)).to_have_attribute("aria-selected", "true")
        expect(box).to_have_attribute(
            "aria-activedescendant", options.nth(position).get_attribute("id")
        )
    tab.keyboard.press("Escape")
    expect(box).to_have_attribute("aria-expanded", "false")
    tab.keyboard.press("Escape")
    expect(box).to_have_value("")
    box.fill("xylophone")
    expect(tab.get_by_role("status")).to_have_text("No results for “xylophone”")
    box.fill("mooirng ")
    expect(tab.locator(".notice")).to_have_text("Showing results for “mooring”")
    box.blur()
    tab.keyboard.press("/")
    tab.keyboard.type("moori")
    expect(tab.locator(".notice")).to_be_hidden()
    expect(options).to_contain_text("Fees › By night")
    expect(options).to_contain_text("onerror=alert(1)>")
    expect(options.locator("mark")).to_have_text("mooring")
    assert tab.locator("img").count() == 0
    box.fill("high water")
    tab.keyboard.press("Enter")
    tab.wait_for_url(lambda url: urlsplit(url).path == "/tides")
    tab.go_back()
    box.fill("mooring")
    options.click()
    tab.wait_for_url(site.url("/guide#night"))


def hit(url, title, **more):
    empty = {"title_ranges": [], "snippets": [], "similar_urls": [], "section": None}
    return empty | {"url": url, "title": title} | more


def test_late_odd_and_failed_answers(tab, site):
    """The answers are the test's own, since the API gives none of these on demand."""
    box, options, waiting = tab.get_by_role("combobox"), tab.get_by_role("option"), []
    tab.route("**/v1/Search", lambda route: waiting.append(route))

    def asked(action):
        with tab.expect_request("**/v1/Search"):
            action()
        while not waiting:
            tab.evaluate("0")
        return waiting.pop()

    def answer(route, *hits, status=200, cursor=""):
        body = {"hits": hits, "total": len(hits), "cursor": cursor, "corrected_query": ""}
        headers = {"Access-Control-Allow-Origin": site.origin}
        route.fulfill(status=status, body=json.dumps(body), headers=headers)

    old, new = asked(lambda: box.fill("old")), asked(lambda: box.fill("new"))
    script = "javascript:alert(1)"
    section = {"url": script, "headings": ["<b>Bold</b>"]}
    odd = hit(site.url("/new"), "New", section=section, similar_urls=[script, site.url("/v1")])
    answer(new, hit(script, "Script"), odd, cursor="8")
    answer(old, hit(site.url("/old"), "Old"))
    expect(options).to_have_text(["<b>Bold</b>", "1 similar page", "More results"])
    options.nth(1).click()
    more = asked(options.last.click)
    assert more.request.post_data_json["cursor"] == "8"
    answer(more, hit(site.url("/next"), "Next"))
    expect(options).to_have_text(["<b>Bold</b>", "/v1", "Next"])
    links = options.evaluate_all("all => all.map(a => a.href)")
    assert links == [site.url(path) for path in ("/new", "/v1", "/next")]

    box.select_text()
    ime = tab.context.new_cdp_session(tab)
    ime.send("Input.imeSetComposition", {"text": "みなと", "selectionStart": 3, "selectionEnd": 3})
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    composed = asked(lambda: ime.send("Input.insertText", {"text": "港"}))
    assert (composed.request.post_data_json["query"], tab.url) == ("港", site.url())
    answer(composed, status=429)
    expect(tab.get_by_role("status")).to_contain_text("Too many searches")
    asked(lambda: box.press("Enter")).abort()
    expect(tab.locator(".notice")).to_contain_text("Search is not available")
