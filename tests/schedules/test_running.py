"""Schedules on a running deployment."""

from itertools import pairwise

from tests.deployment import wait_until
from tests.login.members import Members
from tests.site import page
from tests.web.crawling import xml
from trawline.v1.crawl_pb2 import Credentials, Job


def test_an_adaptive_schedule_finds_a_dated_change_and_leaves_the_rest_unasked(deployment, serve):
    dates, client = {"/old": "2020-01-01", "/edited": "2020-01-01"}, deployment.client

    def sitemap(_):
        entries = (f"<url><loc>{t}</loc><lastmod>{d}</lastmod></url>" for t, d in dates.items())
        return xml(f"<urlset>{''.join(entries)}</urlset>")

    routes = {"/": page("home", *dates), "/old": page("old", "/behind"), "/edited": page("first")}
    site = serve(routes | {"/behind": page("behind"), "/sitemap.xml": sitemap})
    name = deployment.crawl(site.url()).collection

    try:
        client.schedule(name, every="1s", adaptive=True, keep_jobs=2)
        first = wait_until(lambda: client.schedules(name)[0].last_job.id)
        wait_until(lambda: client.schedules(name)[0].last_job.id != first)
        site.routes["/edited"], dates["/edited"] = page("second"), "2020-01-02"
        wait_until(lambda: "second" in client.page(site.url("/edited"), name).text)
        wait_until(lambda: first not in {job.id for job in client.jobs(name)})
    finally:
        client.unschedule(name)
    jobs = [job for job in client.jobs(name) if job.end_time]
    assert all(older.end_time <= newer.start_time for newer, older in pairwise(jobs))
    outcomes = deployment.finish(jobs[0]).outcomes(site)
    assert outcomes["/old"] == "unchanged: not_due"
    assert outcomes["/behind"].startswith("unchanged")
    assert site.hits()["/old"] == 2
    assert [p.url for p in client.pages(name, since=first)] == [site.url("/edited")]
    assert client.schedules(name) == []


def test_the_command_sets_shows_and_ends_a_schedule(embedded, serve):
    name = embedded.crawl(serve({"/": page("home")}).url()).collection
    status = embedded.cli_json(
        "schedule", name, "--cron", "0 3 29 2 *", "--time-zone", "Asia/Tokyo"
    )
    assert status["next_time"].endswith("02-28T18:00:00.000Z")
    assert status["problem"] == ""
    assert "02-29 03:00:00 JST" in embedded.cli("schedule").stdout
    assert embedded.cli_json("schedule", name, "--off") is None


def test_a_password_that_has_stopped_working_is_sent_once(embedded, serve):
    own, client = Members(serve, pages=1), embedded.client
    name = embedded.crawl(own.url(), credentials=Credentials(login=own.login())).collection
    own.password, before = "another", len(own.attempts)
    try:
        client.schedule(name, every="1s")
        wait_until(lambda: sum(job.state == Job.FAILED for job in client.jobs(name)) >= 2)
    finally:
        client.unschedule(name)
    assert len(own.attempts) == before + 1
