"""A check's options and limits, and how it ends when it cannot do all that was asked."""

import json
import threading

from deploy.stack import ports
from tests.deployment import run_cli, wait_until
from tests.links.checking import PICTURE, codes, css, not_checked, problems, run_check
from tests.site import Reply, page, redirect
from tests.web.crawling import text
from trawline.v1.crawl_pb2 import Job
from trawline_api.sweeper.checks import KEPT_OF_ONE_SITE


def test_links_at_the_depth_limit_are_asked_about_but_not_followed(embedded, serve):
    home = page("home", "/a#lost", "/gone", head="<link rel=stylesheet href=/a.css>")
    site = serve({"/": home, "/a": page("a", "/deeper"), "/a.css": css("@import url(b.css);")})
    site.routes["/b.css"] = css("p { background: url(no.png) }")
    job = run_check(embedded, site.url(), depth=1)
    assert set(problems(embedded, job, site, "all")) == {"/a#lost", "/gone", "/no.png"}
    assert "/deeper" not in site.hits()
    assert "beyond depth 1" in not_checked(embedded, job)


def test_links_that_leave_the_folder_are_checked_even_with_other_sites_off(embedded, serve):
    other = serve()
    routes = {"/docs/": page("docs", "/shop", "/gone", other.url(), "out"), "/shop": page("", "/x")}
    routes["/docs/out"] = redirect(other.url("/moved"))
    routes["/robots.txt"] = text(f"Sitemap: {other.url('/sitemap.xml')}")
    site = serve(routes)
    job = run_check(embedded, site.url("/docs/"), scope="path", skip_external=True)
    assert (set(problems(embedded, job, site, "all")), job.links.ignored) == ({"/gone"}, 2)
    assert (other.requests, "/x" in site.hits()) == ([], False)


def test_ignored_links_are_neither_requested_nor_reported(embedded, serve):
    links = "/old/1", "/skipped", "/#made-by-script", "/#lost", "http://bad host/", "/gone"
    site = serve({"/": page("home", *links)})
    ignore = ["/old/*", "*#made-by-*", "*bad host*"]
    job = run_check(embedded, site.url(), ignore=ignore, exclude=["/skipped"])
    assert set(problems(embedded, job, site, "all")) == {"/#lost", "/gone"}
    assert set(site.hits()) == {"/", "/gone"}
    job = run_check(embedded, site.url(), ignore=ignore, skip_fragments=True)
    assert set(problems(embedded, job, site)) == {"/skipped", "/gone"}


def test_credentials_stay_on_the_site_and_a_long_wait_is_not_sat_out(embedded, serve):
    busy = Reply(status=429, headers={"Retry-After": "200"})
    other = serve({"/busy": busy}, address="127.0.0.79")  # No later test meets this host's wait.
    routes = {"/": page("home", other.url("/busy")) + "<img src=/a.png>", "/a.png": PICTURE}
    site = serve(routes)
    job = run_check(embedded, site.url().replace("//", "//ann:secret@"))
    assert codes(problems(embedded, job, site, "all")) == {other.url("/busy"): "rate_limited"}
    assert all("Authorization" in request.headers for request in site.requests)
    assert not any("Authorization" in request.headers for request in other.requests)
    assert (job.verdict, other.hits()) == (Job.COMPLETE, {"/busy": 1})


def test_a_redirect_to_a_program_or_of_robots_txt_to_a_dead_host_breaks_no_link(embedded, serve):
    dead = f"http://127.0.0.78:{ports.spare()}/robots.txt"
    other = serve({"/robots.txt": redirect(dead), "/": page("other")})
    site = serve({"/": page("home", "/write", other.url()), "/write": redirect("mailto:a@b.test")})
    job = run_check(embedded, site.url())
    assert (job.links.broken, job.links.unverified) == (0, 1)
    assert codes(problems(embedded, job, site, "all")) == {other.url(): "robots_unreachable"}


def test_a_seed_that_cannot_be_checked_is_never_a_success(embedded, serve):
    good, shut = serve({"/": page("home")}), serve({"/": Reply(status=403)})
    assert run_check(embedded, shut.url()).verdict == Job.UNSUCCESSFUL
    job = run_check(embedded, good.url(), shut.url())
    assert job.verdict == Job.INCOMPLETE
    assert shut.url() in job.problems[0]


def test_a_page_limit_names_what_it_left_unchecked(embedded, serve):
    site = serve({"/": page("home", "/a"), "/a": page("a", "/b")})
    job = run_check(embedded, site.url(), max_pages=2)
    assert codes(problems(embedded, job, site, "all")) == {"/b": "page_limit"}
    assert job.verdict == Job.INCOMPLETE
    assert "1 URL not requested: beyond the page limit" in not_checked(embedded, job)


def test_a_running_or_cancelled_check_says_what_it_has_not_done(embedded, serve):
    go_on = threading.Event()
    site = serve({"/": page("home", "/gone", "/slow"), "/slow": lambda _: go_on.wait(60) and ""})
    started = embedded.client.submit_check(site.url(), rate="max")
    job = started.job
    assert embedded.client.submit_check(site.url(), rate="max").job.id == job.id
    expected = {"/gone": "http_error", "/slow": "pending"}
    wait_until(lambda: codes(problems(embedded, job, site, "all")) == expected)
    assert "has not ended" in not_checked(embedded, job)
    embedded.client.cancel(job.id)
    job = embedded.finish(job).job
    go_on.set()
    assert codes(problems(embedded, job, site, "unchecked")) == {"/slow": "cancelled"}
    assert (job.verdict, job.links.broken) == (Job.UNSUCCESSFUL, 1)
    assert "cancelled with 1 URL" in not_checked(embedded, job)


def test_only_the_last_checks_of_a_site_are_kept(embedded, serve):
    site = serve({"/": page("home")})
    ids = [run_check(embedded, site.url()).id for _ in range(KEPT_OF_ONE_SITE + 1)]
    wait_until(lambda: {job.id for job in embedded.client.jobs()} & set(ids) == set(ids[1:]))


def test_the_command_prints_each_broken_link_and_keeps_other_hosts_behind_the_guard(
    tmp_path, serve
):
    other = serve()
    site = serve({"/": page("home", "/a", "/gone#x", other.url()), "/a": page("a", "/gone#x")})
    settings = {"TRAWLINE_DATA": tmp_path}
    done = run_cli(settings, "check", site.url(), "--rate", "max", "--json")
    [line] = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, line["url"], line["problem"]) == (1, site.url("/gone#x"), "http_error")
    assert line["pages"] == [site.url(), site.url("/a")]
    assert "1 broken link, 1 could not be verified" in done.stderr
    assert "not a public address" in run_cli(settings, "links").stdout
    assert other.requests == []


def test_the_command_succeeds_only_if_every_seed_answers(embedded, serve):
    good, dead = serve({"/": page("home", "#top")}).url(), f"http://127.0.0.1:{ports.spare()}/"
    assert embedded.cli("check", good, "--rate", "max").returncode == 0
    done = embedded.cli("check", good, dead, "--rate", "max", "--csv")
    assert (done.returncode, done.stdout.count(dead)) == (1, 1)
    assert done.stdout.startswith('"url",')
