import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.dashboard.steps import (
    assert_fits_the_width,
    box,
    enter_on,
    expect_result,
    expect_state,
    follow,
    press,
    tab_to,
    visit,
)
from tests.site import Reply, page
from trawline import Client
from trawline.export.formats import FORMATS


@pytest.fixture
def crawled(client, serve):
    """Crawls a start page and so many others into a collection."""

    def crawl(name, count=2):
        pages = {f"/{n}": page(f"heron {n}", title=f"Bird {n}") for n in range(count)}
        site = serve({"/": page("Slack water", *pages), **pages})
        client.crawl(site.url(), collection=name, rate="max")
        return site

    return crawl


def test_quick_edits_on_a_slow_connection_are_saved_and_refresh(slow_tab, client, crawled):
    tab, site = slow_tab, crawled("edited")
    tab.goto("/collections?name=edited&tab=settings")
    box(tab, "Depth").fill("all")
    press(tab, "Save settings")
    for group in ("Which links", "Content"):
        tab.get_by_text(group, exact=True).click()
    box(tab, "Skip links that match").press_sequentially("*/new")
    box(tab, "Parts to leave out").fill("a")
    press(tab, "Save settings")
    expect_result(tab, "being read again")
    saved = client.saved_crawl("edited")
    assert (saved.options.depth, saved.options.exclude, saved.options.rate) == (-1, ["*/new"], -1)
    assert [rule.remove for rule in saved.rules] == [["a"]]

    follow(tab, "Schedule")
    box(tab, "Refresh every").fill("often")
    press(tab, "Save schedule")
    box(tab, "Refresh every").fill("6h")
    box(tab, "Jobs to keep").press_sequentially("4")
    press(tab, "Save schedule")
    expect(tab.locator(".figures")).to_contain_text("In 6 h")
    assert client.schedules("edited")[0].schedule.keep_jobs == 4
    press(tab, "Turn off")
    expect(tab.locator(".figures")).to_contain_text("Not set")

    site.routes |= {"/": site.routes["/"] + page("", "/new", "/newer"), "/newer": page("tern")}
    press(tab, "Refresh")
    expect(tab.locator(".figures div").first).to_have_text("Pages4")
    assert "/new" not in site.hits()


def test_the_keyboard_alone_downloads_makes_a_key_and_deletes(tab, up, client, crawled):
    site = crawled("keyed")
    tab.goto("/collections")
    expect(tab.locator("tr", has_text="keyed").locator("td").nth(1)).to_have_text("3")
    enter_on(tab, "link", "keyed")
    enter_on(tab, "link", "Download")
    expect(tab.locator("td a")).to_have_text(list(FORMATS))
    with tab.expect_download() as started:
        enter_on(tab, "link", "chunks")
    assert started.value.suggested_filename == "keyed-chunks.jsonl"
    lines = started.value.path().read_text().splitlines()
    assert "heron 1" in [json.loads(line)["markdown"] for line in lines]
    assert tab.request.get("/trawline/download?collection=missing").status == 404

    enter_on(tab, "link", "Search box")
    preview = tab.get_by_role("link", name="Try the box")
    expect(preview).to_have_attribute("href", "/trawline/box/?collection=keyed")
    tab_to(tab, box(tab, "Sites that show the box"))
    tab.keyboard.press("Enter")
    expect(tab.locator("code")).to_contain_text(f'<script src="{up.printed("Search box")}"')
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    enter_on(tab, "button", "Copy to clipboard")
    copied = tab.evaluate("navigator.clipboard.readText()")
    key = re.fullmatch(r'<script \S+ data-key="(\w+)" defer></script>', copied)[1]
    with Client(up.printed("gRPC API"), token=key) as visitor:
        assert visitor.search("heron").total == 2
    assert [k.origins for k in client.list_keys() if "keyed" in k.collections] == [[site.origin]]
    enter_on(tab, "button", "Revoke")
    enter_on(tab, "button", "Revoke the key")
    expect(tab.locator("code")).to_have_count(0)

    enter_on(tab, "button", "Delete")
    expect(tab.locator(".question")).to_contain_text("its 3 pages")
    assert client.jobs("keyed")
    enter_on(tab, "button", "Delete the collection")
    expect_result(tab, "Deleted the collection keyed.")
    assert "keyed" not in [collection.name for collection in client.collections()]


def test_the_box_can_be_tried_and_a_name_stays_text(tab, crawled):
    crawled(name := '"><img src=x> **tried**')
    tab.goto(f"/trawline/box/?collection={quote(name)}")
    expect(tab.locator("h1")).to_have_text(name)
    tab.locator("trawline-search input").fill("hero")
    expect(tab.get_by_role("option")).to_have_count(2)


def test_held_changes_are_reviewed_on_a_phone(phone, client, crawled):
    site = crawled(name := "<b>reviewed</b> **now**", 12)
    site.routes |= {f"/{n}": Reply(status=404) for n in range(12)}
    earlier = client.wait(client.refresh(name).job.id)
    client.wait(client.refresh(name).job.id)
    phone.goto(f"/jobs?job={earlier.id}")
    expect_state(phone, "Superseded")
    expect(phone.get_by_role("link", name="Held back")).to_have_count(0)
    assert_fits_the_width(phone)

    visit(phone, "/collections")
    follow(phone, "12 held back")
    expect(phone.locator("td a")).to_have_count(12)
    expect(phone.locator("h1")).to_have_text(name)
    assert_fits_the_width(phone)
    box(phone, "Only for the pages that match").fill("/1*")
    press(phone, "Confirm held changes")
    expect_result(phone, "Applied 3 changes.")
    expect(phone.locator("td a")).to_have_count(9)
    box(phone, "Only for the pages that match").fill("")
    press(phone, "Drop held changes")
    expect_result(phone, "Dropped 9 changes.")
    expect(phone.locator(".figures div").first).to_have_text("Pages10")
    assert list(client.held(collection=name)) == []
