import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.site import Site, page

PAGES = {
    "/pilot": page("🚢 Glenn guides the harbour boat.", title="Pilot"),
    "/ferry": page("The boat leaves the harbour; glenn waves.", title="Ferry"),
    "/yard": page("A boatyard, and one old boat.", title="Yard"),
    "/quai": '<html lang="fr"><title>Quai</title>Le mot anglais est harbour.',
    **{
        f"/v{n}/tides": "<title>Tides</title><h1>Tides</h1><p>The sea rises twice a day."
        f'<h2 id="neap">Neap &lt;b&gt;tides</h2><p>These follow the quarter moon.<footer>v{n}'
        for n in (1, 2, 3)
    },
    **{f"/buoy{n}": page(f"buoy number {n}", title=f"Buoy {n}") for n in range(23)},
    "/almanac": "<title>Almanac</title><h1>Almanac</h1><p>See the night chapter for a beacon."
    + "".join(f"<p>Day {n} is calm." for n in range(500))
    + "<h2>Night</h2><p>The beacon is lit. This <b>bea</b>con is red."
    + "<p>Nothing stirs at the zenith." * 100,
}


@pytest.fixture(scope="module", autouse=True)
def crawled(client):
    site = Site({"/": page("index", *PAGES), **PAGES})
    client.wait(client.submit(site.url(), collection="port", rate="max").job.id)
    site.close()


def expect_titles(tab, *titles):
    for title in titles:
        expect(tab.locator(".hit h3", has_text=title)).to_be_visible()
    expect(tab.locator(".hit")).to_have_count(len(titles))


def search(tab, query):
    tab.get_by_label("Search", exact=True).fill(query)
    tab.keyboard.press("Enter")


def test_each_mode_finds_its_pages_and_is_kept_in_the_address(tab):
    tab.goto("/?collection=port")
    search(tab, "harbour boat")
    expect_titles(tab, "Pilot", "Ferry", "Yard", "Quai")
    tab.get_by_text("All words").click()
    expect_titles(tab, "Pilot", "Ferry")
    tab.get_by_text("Exact phrase").click()
    expect_titles(tab, "Pilot")
    expect(tab.locator("mark")).to_have_text(["harbour boat"])
    tab.reload()
    expect_titles(tab, "Pilot")
    expect(tab.get_by_label("Exact phrase")).to_be_checked()

    tab.goto("/?collection=port&q=Glenn")
    expect_titles(tab, "Pilot", "Ferry")
    tab.get_by_text("Match case").click()
    expect_titles(tab, "Pilot")
    expect(tab.locator("mark")).to_have_text(["Glenn"])  # It follows a character beyond 16 bits.

    tab.get_by_text("Regular expression").click()
    search(tab, "boaty?a")
    expect_titles(tab, "Yard")
    tab.get_by_text("Whole word").click()
    expect(tab.get_by_text("No pages match")).to_be_visible()
    search(tab, "*.Martin$")
    expect(tab.get_by_role("alert")).to_contain_text(".*Martin$")


def test_quick_input_on_a_slow_connection_is_all_kept(slow_tab):
    tab = slow_tab
    tab.goto("/?collection=port&q=boat")
    box, options = tab.get_by_label("Search", exact=True), ("Regular expression", "Match case")
    expect_titles(tab, "Pilot", "Ferry", "Yard")
    for option in (*options, "All words", "Whole word", "All words"):
        tab.get_by_label(option).click()
    search(tab, "Gl.nn")
    box.press_sequentially("|anglais|boaty", delay=60)  # Earlier answers arrive meanwhile.
    tab.get_by_role("link", name="HTML").click()
    expect_titles(tab, "Pilot", "Quai")
    expect(box).to_have_value("Gl.nn|anglais|boaty")
    expect(tab.locator("input:checked")).to_have_count(3)
    assert dict(parse_qsl(urlsplit(tab.url).query)) == {
        "collection": "port",
        "q": "Gl.nn|anglais|boaty",
        "media_type": "text/html",
        **dict.fromkeys(("regex", "case", "whole_word"), "1"),
    }
    tab.go_back()
    expect(box).to_have_value("Gl.nn")
    expect_titles(tab, "Pilot")


def test_a_hit_shows_its_section_its_versions_and_the_correction(visit):
    tab = visit("/?collection=port&q=quartre")
    expect(tab.get_by_text("Showing results for quarter")).to_be_visible()
    expect_titles(tab, "Tides")
    section = tab.get_by_role("link", name="Tides › Neap <b>tides")
    expect(section).to_have_attribute("href", re.compile("/v3/tides#neap$"))
    tab.get_by_text("2 similar pages").click()
    expect(tab.locator(".similar a")).to_contain_text(["/v2/tides", "/v1/tides"])

    tab.get_by_role("link", name="quartre").click()
    expect(tab.get_by_text("No pages match")).to_be_visible()
    expect(tab.get_by_label("Exact words")).to_be_checked()
    search(tab, "quarter")
    expect(tab.locator(".hit")).to_have_count(3)


def test_filters_and_the_saved_copy(visit):
    tab = visit("/?collection=port&q=harbour")
    tab.get_by_role("link", name="fr 1").click()
    expect_titles(tab, "Quai")
    tab.get_by_role("link", name="Saved copy").click()
    copy = tab.frame_locator("iframe")
    expect(copy.locator("body")).to_have_text("Le mot anglais est harbour.")
    expect(copy.locator("mark")).to_have_text(["harbour"])
    tab.get_by_role("link", name="Word counts").click()
    expect(tab.locator(".words")).to_contain_text("anglais")
    tab.get_by_role("link", name="Back to the results").click()
    expect_titles(tab, "Quai")
    tab.get_by_role("link", name="fr 1").click()
    expect_titles(tab, "Pilot", "Ferry", "Quai")


def test_active_filters_always_show_and_can_be_removed(phone):
    phone.goto("/?collection=port&q=harbour")
    french = phone.get_by_role("link", name="fr 1")
    expect(french).to_be_in_viewport()
    french.click()
    search(phone, "")
    expect(phone.get_by_text("pages to search")).to_be_visible()
    active = phone.get_by_label("Active filters").locator(".chip")
    expect(active).to_contain_text(["Collection: port", "Language: fr"])
    search(phone, "boatyard")
    expect(phone.get_by_text("No pages match")).to_be_visible()
    active.last.click()
    expect_titles(phone, "Yard")
    expect(active).to_have_count(1)

    phone.get_by_role("button", name="Expand sidebar").click()
    phone.get_by_role("link", name="System").click()
    expect(phone.get_by_role("cell", name="fetcher", exact=True)).to_be_visible()
    overflowing = "all => all.filter(e => e.getBoundingClientRect().right > innerWidth).length"
    assert phone.locator(".trawline *").evaluate_all(overflowing) == 0


def tab_to(tab, element):
    for _ in range(60):
        if element.evaluate("element => element === document.activeElement"):
            return
        tab.keyboard.press("Tab")
    pytest.fail("the keyboard does not reach it")


def test_a_long_saved_copy_by_keyboard_in_the_dark(tab):
    tab.emulate_media(color_scheme="dark")
    tab.goto("/?collection=port")
    expect(tab.get_by_label("Search", exact=True)).to_be_focused()
    tab.keyboard.type("beacno\n")
    tab_to(tab, tab.get_by_role("link", name="Almanac", exact=True))
    tab.keyboard.press("Enter")
    copy, place = tab.frame_locator("iframe"), tab.locator(".matches output")
    current = copy.locator("mark.current")
    expect(place).to_have_text("Match 2 of 3")  # The first in the section that was found.
    expect(current).to_be_in_viewport()
    expect(copy.locator("body")).to_have_css("color", "rgb(230, 233, 237)")
    tab.keyboard.press("End")
    expect(copy.locator("p").last).to_be_in_viewport()

    tab.keyboard.press("Shift+Tab")
    tab.keyboard.press("Enter")
    expect(current).to_have_text(["bea", "con"])
    tab.keyboard.press("Enter")
    expect(place).to_have_text("Match 1 of 3")
    expect(current).to_be_in_viewport()


def test_word_counts_are_paged(visit):
    tab = visit("/?collection=port&q=beacon")
    tab.get_by_role("link", name="Saved copy").click()
    tab.get_by_role("link", name="Word counts").click()
    tab.get_by_role("link", name="Sort alphabetically").click()
    words = tab.locator(".words a")
    expect(words.first).to_have_text("0")
    first_page = words.all_inner_texts()
    tab.get_by_role("link", name="Next").click()
    expect(tab.get_by_text("showing 61 to 120")).to_be_visible()
    assert first_page + words.all_inner_texts() == sorted(map(str, range(500)))[:120]
    tab.get_by_role("link", name="Z", exact=True).click()
    expect(words).to_have_text(["zenith"])
    expect(tab.get_by_role("link", name="Next")).to_have_count(0)


def test_going_back_keeps_the_place(visit):
    tab = visit("/?collection=port&q=buoy")
    ninth = tab.locator(".hit h3 a").nth(8)
    for go_back in (tab.go_back, tab.get_by_role("link", name="Back to the results").click):
        ninth.press("Enter")
        expect(tab.locator(".matches")).to_be_visible()
        go_back()
        expect(ninth).to_be_focused()
        expect(ninth).to_be_in_viewport()
        expect(tab.locator(".hit").first).not_to_be_in_viewport()


def test_a_live_view_keeps_the_focus(visit, client, serve):
    tab = visit("/jobs")
    port = tab.get_by_role("link", name="port", exact=True)
    port.focus()
    client.submit(serve({"/": page("news")}).url(), collection="newer")
    expect(tab.get_by_role("link", name="newer", exact=True)).to_be_visible()
    expect(port).to_be_focused()


def test_paging_reaches_every_page_once(visit):
    tab = visit("/?collection=port&q=buoy")
    titles = []
    for shown in ("1 to 10", "11 to 20", "21 to 23"):
        if titles:
            tab.get_by_role("link", name="Next").click()
        expect(tab.get_by_text(f"showing {shown}")).to_be_visible()
        titles += tab.locator(".hit h3").all_inner_texts()
    assert sorted(titles) == sorted(f"Buoy {n}" for n in range(23))
    expect(tab.get_by_role("link", name="Next")).to_have_count(0)
    search(tab, "buoy number")
    expect(tab.get_by_text("showing 1 to 10")).to_be_visible()


def test_a_scan_that_runs_out_of_time_says_so_and_continues(visit):
    tab = visit("/?collection=port&q=harbou?r&regex=1&seconds=0.000001")
    expect(tab.get_by_text("At least")).to_be_visible()
    titles = tab.locator(".hit h3").all_inner_texts()
    tab.get_by_role("link", name="Continue").click()
    expect(tab.get_by_text("3 pages", exact=True)).to_be_visible()
    titles += tab.locator(".hit h3").all_inner_texts()
    assert sorted(titles) == ["Ferry", "Pilot", "Quai"]
