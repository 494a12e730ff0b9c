import csv

import pytest
from playwright.sync_api import expect

from tests.dashboard.steps import (
    assert_fits_the_width,
    box,
    enter_on,
    expect_state,
    follow,
    press,
    tab_to,
    visit,
)
from tests.site import Reply, page, redirect


@pytest.fixture
def site(serve):
    pages = {f"/{n}": page(f"page {n}", "/dead") for n in range(17)}
    start = page("start", *pages, "/moved", "/private") + '<img src="/lost.png" alt="Chart">'
    others = {"/moved": redirect("/nowhere"), "/private": Reply(status=403)}
    return serve({"/": start, **pages, **others})


def test_a_check_is_started_filtered_quickly_and_downloaded(slow_tab, site):
    tab = slow_tab
    tab.goto("/check")
    box(tab, "Start at").fill(site.url())
    tab.get_by_text("Limits and pace").click()
    box(tab, "Requests a second per host").fill("max")
    press(tab, "Start check")
    expect_state(tab, "3 broken links")
    links = tab.locator(".report td:first-child > a")
    expect(links).to_have_text([site.url(path) for path in ("/dead", "/lost.png", "/moved")])
    box(tab, "Links").select_option("internal")
    box(tab, "Text in the link or its page").press_sequentially("DEAD")
    box(tab, "Kind").select_option("page")
    expect(links).to_have_text([site.url("/dead")])
    expect(box(tab, "Links")).to_have_value("internal")
    with tab.expect_download() as started:
        follow(tab, "CSV")
    rows = list(csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["page"] for row in rows} == {site.url(f"/{n}") for n in range(17)}


def test_a_crawls_report_has_every_page_and_says_what_it_lacks(phone, client, site):
    client.crawl(site.url(), collection="linked", rate="max")
    job = client.wait(client.refresh("linked").job.id)
    phone.goto(f"/jobs?job={job.id}&tab=broken")
    expect(phone.locator(".notice", has_text="Check all of")).to_contain_text("mages")
    tab_to(phone, phone.get_by_text("14 more pages"))
    phone.keyboard.press("Enter")
    expect(phone.locator("tr", has_text="/dead").locator(".page:visible")).to_have_count(17)
    assert_fits_the_width(phone)
    enter_on(phone, "link", "Could not be verified 1")
    expect(phone.locator(".report")).to_contain_text("/private")
    visit(phone, f"/jobs?job={job.id}&tab=explain&url={site.url('/lost.png')}")
    expect(phone.locator(".details")).to_contain_text("“Chart”, image")
