from playwright.sync_api import expect

from tests.dashboard.steps import box, expect_state, follow, press
from tests.site import Reply, page
from trawline.settings import Settings
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores
from trawline_cli.sample_site import sample_site


def test_a_crawl_from_the_form_to_its_ledger(tab):
    with sample_site() as seed:
        tab.goto("/crawl")
        tab.get_by_label("Start at").fill(seed)
        box(tab, "Collection").fill("handbook")
        press(tab, "Start crawl")
        expect(tab.get_by_text("Pages a second")).to_be_visible()
        expect_state(tab, "Finished")
    expect(tab.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "100")
    expect(tab.locator("tr", has_text="robots.txt")).to_contain_text("“Ignore robots rules")
    follow(tab, "Forbidden by robots.txt")
    follow(tab, "store-room.html")
    expect(tab.locator(".details")).to_contain_text("Disallow")
    follow(tab, "Broken links")
    row = tab.locator("tr", has_text="drawings.html").locator("td")
    expect(row).to_contain_text(["drawings.html", "404", "towers.html"])
    follow(tab, "Top words")
    follow(tab, "lantern")
    expect(tab.locator(".hit mark").first).to_have_text("lantern")
    follow(tab, "Jobs")
    expect(tab.locator("tr", has_text="handbook")).to_contain_text("Finished")
    follow(tab, "System")
    expect_state(tab, "Healthy")
    expect(tab.get_by_role("cell", name="fetcher", exact=True)).to_be_visible()


def test_pause_resume_and_cancel(tab, client, serve):
    site = serve({"/": page("start", *(f"/{n}" for n in range(500)))}, default=page("more"))
    job = client.submit(site.url(), collection="long").job
    tab.goto(f"/jobs?job={job.id}")
    for button, state in (("Pause", "Paused"), ("Resume", "Running")):
        press(tab, button)
        expect_state(tab, state)
    press(tab, "Cancel")
    expect(tab.locator(".question")).to_contain_text("cannot be resumed")
    assert not client.status(job.id).end_time
    press(tab, "Cancel the job")
    expect_state(tab, "Cancelled")
    follow(tab, "Broken links")
    expect(tab.get_by_text("No broken link among those checked")).to_be_visible()


def test_a_job_that_waits_says_why(tab, client, serve):
    site = serve({"/": Reply(status=429, headers={"Retry-After": "100"})})
    first, second = (client.submit(site.url(), collection="waits", force=True).job for _ in "ab")
    tab.goto("/jobs")
    rows = tab.locator("tr", has_text="waits")
    expect(rows).to_contain_text([f"job {first.id} is crawling the same collection", "HTTP 429"])
    client.cancel(second.id), client.cancel(first.id)


def test_confirming_removals_and_retrying_failures(tab, client, serve):
    pages = {f"/{n}": page(f"page {n}") for n in range(30)}
    site = serve({"/": page("start", *pages), **pages})

    def crawl():
        return client.wait(
            client.submit(site.url(), collection="gone", rate="max", force=True).job.id
        )

    crawl()
    site.routes |= dict.fromkeys(pages, Reply(status=404))
    tab.goto(f"/jobs?job={crawl().id}")
    expect_state(tab, "Incomplete")
    expect(tab.get_by_text("30 changes are held back")).to_be_visible()
    expect(tab.get_by_role("cell", name="Remove", exact=True)).to_have_count(30)
    press(tab, "Confirm held changes")
    expect(tab.get_by_text("30 removed")).to_be_visible()
    site.routes |= pages
    press(tab, "Retry failed URLs")
    expect(tab.locator(".figures div", has_text="Indexed")).to_have_text("Indexed30")


def test_a_dead_letter_is_listed_and_retried(tab, up):
    stores = Stores(Settings(data=up.printed("Data")))
    stores.log.publish([Message(Topic.INDEX, b"key", b"\xff not a message")])
    stores.close()
    tab.goto("/system")
    expect(tab.locator("table", has_text="Error")).to_contain_text("index")
    press(tab, "Retry all")
    expect(tab.get_by_text("1 message put back")).to_be_visible()
