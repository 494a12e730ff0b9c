"""Staying signed in through a crawl, and never sending a wrong password twice."""

import threading

import pytest

from tests.deployment import Deployment, wait_until
from tests.login.members import PASSWORD, cookie, single_sign_on
from tests.site import Reply, page, redirect
from trawline.errors import WrongState
from trawline.v1.crawl_pb2 import Job


@pytest.mark.parametrize(
    "wall", ["redirect", "form", 401, 403, 404, "script", "teaser", "elsewhere"]
)
def test_no_page_is_lost_when_the_session_keeps_ending(embedded, members, wall):
    own = members(pages=30, lifetime=12, wall=wall)
    crawl = embedded.crawl(own.url(), login=own.login(), connections=4)
    assert crawl.outcomes(own.site) == own.all_indexed()
    assert len(embedded.found("members", crawl)) == 31
    # Each session was used up before the next began.
    assert sum(map(bool, own.sessions.values())) <= 1


def test_one_sign_in_serves_every_host_and_fetcher(deployment, members, serve):
    own = members(pages=6)
    others = [serve({"/robots.txt": Reply("", 404)}, default=own.answer) for _ in range(5)]
    ended = []

    def end_the_session_once(_):
        if not ended:
            ended.append(own.sessions.clear())
        return page("members only, last words")

    own.pages["/p2"] = end_the_session_once
    crawl = deployment.crawl(own.url(), *(site.url() for site in others), login=own.login())
    assert set(crawl.outcomes().values()) == {"indexed"}
    assert (len(crawl.rows), len(own.attempts)) == (42, 2)


def test_one_password_opens_every_application_behind_a_provider(embedded, members):
    provider = members()
    apps = [members(pages=20, lifetime=12, address=f"127.0.0.{n}") for n in (2, 3)]
    single_sign_on(provider, *apps)
    crawl = embedded.crawl(*(app.url() for app in apps), login=apps[0].login())
    assert [crawl.outcomes(app.site) for app in apps] == [app.all_indexed() for app in apps]
    assert len(provider.attempts) == 1


def test_an_outage_of_the_form_is_waited_out(embedded, members, serve):
    own, failures = members(pages=10, lifetime=8), [Reply("down", 502)] * 3
    portal = serve({"/": lambda _: failures.pop() if failures and own.attempts else to_form})
    to_form = redirect(own.url("/login"))
    login = own.login() | {"url": portal.url()}
    assert embedded.crawl(own.url(), login=login).outcomes(own.site) == own.all_indexed()
    assert not failures


def test_a_session_that_ends_as_it_begins_is_no_wrong_password(embedded, members):
    own = members(pages=10, lifetime=8)
    begin = own.new_session
    own.new_session = lambda: "session=ended" if len(own.attempts) == 2 else begin()
    assert embedded.crawl(own.url(), login=own.login()).outcomes(own.site) == own.all_indexed()


def test_forbidden_and_missing_pages_are_no_reason_to_sign_in_again(embedded, members):
    own = members(pages=12)
    own.pages |= dict.fromkeys(own.targets[:5], Reply("not for you", 403))
    own.pages |= {"/p5": Reply("", 404), "/p6": redirect("/login?next=/p6"), "/p7": own.form_page()}
    own.pages["/p8"] = page("links to the form", "/login")
    outcomes = embedded.crawl(own.url(), login=own.login()).outcomes(own.site)
    assert outcomes == own.all_indexed() | dict.fromkeys(own.targets[:6], "failed: http_error") | {
        "/p6": "failed: login_wall",
        "/p7": "failed: login_wall",
        "/login": "skipped: login_page",
    }
    assert len(own.attempts) == 1


def test_a_page_that_ends_the_session_costs_no_other_page(embedded, members):
    own = members(pages=8)
    own.pages["/"] = page("members only", *own.targets, "/logout")
    own.pages["/p3"] = lambda request: own.sessions.clear() or own.refuse(request)
    outcomes = embedded.crawl(own.url(), login=own.login()).outcomes(own.site)
    assert outcomes == own.all_indexed() | {
        "/p3": "failed: login_wall",
        "/logout": "skipped: action",
    }


def test_a_mostly_public_site_signs_in_again_for_its_private_pages(embedded, members):
    own = members(pages=10, lifetime=3)
    own.site.routes["/"] = page("public", *own.targets)
    assert embedded.crawl(own.url(), login=own.login()).outcomes(own.site) == own.all_indexed()


def test_a_wrong_password_fails_the_job_and_is_sent_once(deployment, members, serve):
    own, client = members(), deployment.client
    seeds = [own.url(), *(serve(default=own.answer).url() for _ in range(3))]
    login = own.login(password="hunter2")
    first = deployment.crawl(*seeds, login=login)
    assert (first.state, first.job.verdict) == ("failed", Job.UNSUCCESSFUL)
    assert 'refused the login: it says "No such login: …"' in first.job.error
    again = {"collection": first.collection, "login": login}
    later = [
        deployment.finish(client.retry(first.id)),
        deployment.crawl(*seeds, **again, force=False),
    ]
    if not deployment.servers:  # This cluster has no key to remember a password with.
        later.append(deployment.finish(client.refresh(first.collection).job))
    for crawl in later:
        assert crawl.state == "failed"
        assert "in an earlier job" in crawl.job.error
    assert len(own.attempts) == 1
    assert "hunter2" not in deployment.log() + str([first.job, first.rows])
    own.password = "hunter2"
    assert deployment.crawl(*seeds, **again, force=True).state == "finished"


def test_a_password_that_is_changed_during_the_crawl_fails_it(embedded, members):
    own = members(pages=20, lifetime=8)
    home = own.pages["/"]
    own.pages["/"] = lambda _: setattr(own, "password", "another") or home
    crawl = embedded.crawl(own.url(), login=own.login())
    assert (crawl.state, len(own.attempts)) == ("failed", 2)
    assert set(crawl.outcomes().values()) == {"indexed", "failed: login_failed"}


def test_a_refresh_signs_in_again_and_keys_need_a_confirmation(embedded, members):
    own, client = members(), embedded.client
    first = embedded.crawl(own.url(), login=own.login())
    own.sessions.clear()
    again = embedded.finish(client.refresh(first.collection).job)
    assert (again.job.counts.unchanged, len(own.attempts)) == (4, 2)
    with pytest.raises(WrongState, match="signed in"):
        client.create_key([first.collection], [own.site.origin])


def test_a_schedule_signs_in_again_but_sends_a_refused_password_once(embedded, members):
    own, client = members(pages=0), embedded.client
    name = embedded.crawl(own.url(), login=own.login()).collection
    own.password = "another"
    client.schedule(name, every="1s")
    try:
        wait_until(lambda: sum(job.state == Job.FAILED for job in client.jobs(name)) > 1)
    finally:
        client.unschedule(name)
    assert len(own.attempts) == 2


def test_kill_9_neither_loses_the_session_nor_shows_a_secret(tmp_path, members):
    own, release = members(pages=6), threading.Event()
    own.pages["/p3"] = lambda _: release.wait(60) and page("members only, at last")
    mute = members()
    mute.reject = lambda _: release.wait(60) and Reply("No", 401)
    with Deployment(tmp_path) as running:
        job = running.submit(own.url(), login=own.login())
        wrong = running.submit(mute.url(), login=mute.login(password="hunter2"))
        wait_until(lambda: own.site.hits()["/p3"] and mute.attempts)
        running.stop("up")
        stored = b"".join(p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())
        release.set()
        running.start("up")
        assert running.finish(job).outcomes(own.site) == own.all_indexed()
        assert running.finish(wrong).state == "failed"
    assert (len(own.attempts), len(mute.attempts)) == (1, 2)
    for secret in (PASSWORD, "hunter2", cookie(own.site.requests[-1], "session")):
        assert secret.encode() not in stored


def test_a_first_step_that_starts_to_lead_back_to_itself_ends_the_job(embedded, members):
    own = members(lifetime=2)
    first = '<form method="post" action="/next"><input name="username"><button>Go</button></form>'
    own.site.routes["/login"] = lambda r: own.check(r) if r.method == "POST" else first
    own.site.routes["/next"] = lambda _: redirect("/login") if own.attempts else own.form_page()
    own.refuse = lambda _: redirect("/login")
    crawl = embedded.crawl(own.url(), login=own.login(), connections=1)
    assert "refused the login" in crawl.job.error and len(own.attempts) == 1
