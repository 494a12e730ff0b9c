"""Pausing, cancelling, retrying, queueing and reusing jobs."""

import pytest

from tests.deployment import Crawl, run_cli, wait_until
from tests.operations.helpers import star, state_of
from tests.site import Reply, page
from trawline.errors import NotFound, WrongState


def test_a_paused_job_lets_the_next_run_and_resumes_where_it_was(operated, held, serve):
    client, other = operated.client, serve(star(2))
    first = operated.submit(held.url())
    held.wait_until_held()
    second = operated.submit(other.url(), collection=first.collection)
    assert operated.crawl(serve(star(1)).url()).state == "finished"
    assert state_of(operated, second) == "queued"
    assert not other.requests

    assert operated.cli_json("pause", first.id)["state"] == "paused"
    assert operated.finish(second).state == "finished"
    asked = held.hits()
    held.gate.set()
    wait_until(lambda: client.status(first.id).counts.indexed == len(asked), "those in flight")
    paused = Crawl(client, client.status(first.id))
    assert (paused.state, paused.job.counts.pending) == ("paused", 21 - len(asked))
    assert held.hits() == asked

    client.resume(first.id)
    crawl = operated.finish(first)
    assert crawl.outcomes(held) == dict.fromkeys(held.pages, "indexed")
    assert held.hits() == dict.fromkeys(held.pages, 1)
    assert operated.found("leaf19", crawl) == [held.url("/p19")]


def test_a_cancelled_job_keeps_its_pages_and_accounts_for_the_rest(operated, held):
    job = operated.submit(held.url())
    waiting = operated.submit(held.url("/p0"), held.url("/p1"), collection=job.collection)
    held.wait_until_held()
    operated.client.cancel(waiting.id)
    never_ran = operated.finish(waiting)
    assert never_ran.state == "cancelled"
    assert never_ran.outcomes(held) == dict.fromkeys(["/p0", "/p1"], "skipped: cancelled")

    answered = {request.target for request in held.requests if request.status == 200}
    wait_until(lambda: operated.client.status(job.id).counts.indexed == len(answered))
    assert operated.cli_json("cancel", job.id)["state"] == "cancelled"
    crawl = operated.finish(job)
    rest = dict.fromkeys(held.pages, "skipped: cancelled")
    assert crawl.outcomes(held) == rest | dict.fromkeys(answered, "indexed")
    assert set(operated.found("herring", crawl)) == set(map(held.url, answered))
    for steer in (operated.client.pause, operated.client.resume):
        with pytest.raises(WrongState, match="is cancelled"):
            steer(job.id)
    with pytest.raises(NotFound, match="no job"):
        operated.client.cancel("nothing")


def test_a_retry_asks_only_for_the_failures_and_what_they_lead_to(operated, serve):
    site = serve({"/": page("front", "/good", "/bad", "/lost"), "/good": page("good")})
    site.routes["/bad"] = Reply("no", 403)
    first = operated.crawl(site.url())
    assert first.job.counts.failed == 2
    site.routes |= {"/bad": page("mended", "/", "/good", "/new"), "/new": page("new")}
    site.requests.clear()

    retry = operated.finish(operated.client.retry(first.id))
    expected = {"/bad": "indexed", "/new": "indexed", "/lost": "failed: http_error"}
    assert retry.outcomes(site) == expected
    assert site.hits() == dict.fromkeys(expected, 1)
    assert len(operated.found("front good mended new", retry)) == 4
    assert operated.client.status(first.id) == first.job

    site.routes["/lost"] = page("found", "/good", "/new")
    last = operated.finish(operated.client.retry(retry.id))
    assert last.outcomes(site) == {"/lost": "indexed"}
    with pytest.raises(WrongState, match="no failed URLs"):
        operated.client.retry(last.id)


def test_the_same_request_gives_the_same_job_unless_forced(operated, held):
    def submit(**options):
        return operated.client.submit(held.url(), **({"rate": "max"} | options))

    first, while_running = submit(), submit()
    with pytest.raises(WrongState, match="has not ended"):
        operated.client.retry(first.job.id)
    held.gate.set()
    operated.finish(first.job)
    afterwards = submit()
    assert [r.reused for r in (first, while_running, afterwards)] == [False, True, True]
    assert first.job.id == while_running.job.id == afterwards.job.id
    assert held.hits() == dict.fromkeys(held.pages, 1)

    forced, different = submit(force=True), submit(depth=1)
    assert len({first.job.id, forced.job.id, different.job.id}) == 3
    again, last = operated.finish(forced.job), operated.finish(different.job)
    assert again.job.counts.unchanged == 21
    assert again.job.end_time <= last.job.start_time


def test_status_without_a_job_shows_the_latest(own_embedded, serve, tmp_path):
    site = serve(star(0))
    _, latest = own_embedded.crawl(site.url()), own_embedded.crawl(site.url())
    assert own_embedded.cli_json("status")["id"] == latest.id
    empty = run_cli({"TRAWLINE_DATA": tmp_path}, "status")
    assert empty.returncode == 1
    assert "no jobs yet" in empty.stderr
