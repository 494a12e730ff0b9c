"""A page, a tab, the browser or the fetcher can fail, and the other pages are not affected."""

import os
import threading
from contextlib import suppress

import psutil
import pytest

from tests.deployment import Deployment, wait_until
from tests.render.pages import app, data, fetch_here
from tests.site import Reply, page
from tests.web.crawling import crawl_each, in_turn, texts
from trawline.runtime.chromium import find_chromium
from trawline.settings import Settings


def browser_processes(deployment=None, flag=""):
    """With no deployment, those of this process."""
    found, parent = [], psutil.Process(deployment and deployment.processes["up"][0].pid)
    for process in parent.children(recursive=True):
        with suppress(psutil.Error):
            if "chrom" in process.name() and flag in " ".join(process.cmdline()):
                found.append(process)
    return found


def has_ended(process):
    with suppress(psutil.Error):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_page_that_hangs_or_whose_data_fails_is_the_only_one_lost(embedded, serve):
    routes = {
        "/hangs": app("for (;;);"),
        "/no-data": app('get("/broken").then(show, () => show("Something went wrong"))'),
        "/retried": app('get("/flaky").then(show)'),
        "/fine": app('show("fine")'),
    }
    files = {
        "/broken": lambda _: Reply("", 500),
        "/flaky": in_turn(Reply("", 502), data("at last")),
    }
    site = serve(routes, lambda r: files.get(r.target, lambda _: Reply(status=404))(r))
    crawl = crawl_each(embedded, site, timeout_seconds=5)
    assert texts(embedded, crawl, site) == {"/": "home", "/retried": "at last", "/fine": "fine"}
    assert crawl.outcomes(site)["/hangs"] == "failed: render_failed"
    assert crawl.rows[site.url("/no-data")].detail == f"{site.url('/broken')}: HTTP 500"


def test_killing_a_tab_the_browser_or_everything_loses_no_page_and_leaves_no_browser(
    tmp_path, serve
):
    asked, answer = threading.Semaphore(0), threading.Event()

    def held_back(_):
        asked.release()
        answer.wait(120)
        return data("complete")

    routes = {"/": page("home", "/app"), "/app": app('get("/data").then(show)'), "/data": held_back}
    site, temporary = serve(routes), tmp_path / "temporary"
    temporary.mkdir()
    with Deployment(tmp_path, TMPDIR=temporary, TRAWLINE_LEASE_SECONDS=2) as running:
        job = running.submit(site.url(), timeout_seconds=100)
        for flag in ("--type=renderer", ""):
            assert asked.acquire(timeout=60)
            for process in browser_processes(running, flag):
                with suppress(psutil.Error):
                    process.kill()
        assert asked.acquire(timeout=60)
        browser = browser_processes(running)
        fetcher = next(p for p in browser[0].parents() if "python" in p.exe().lower())
        fetcher.kill()
        running.stop("up")
        wait_until(lambda: all(map(has_ended, browser)), "the browser to exit")
        wait_until(lambda: not list(temporary.glob("trawline-browser-*")), "its files to go")
        answer.set()
        running.start("up")
        assert texts(running, running.finish(job), site) == {"/": "home", "/app": "complete"}


@pytest.mark.parametrize("flags", [["--type=renderer"] * 4, ["--type="]])
def test_a_page_outlasts_kills_of_the_browsers_own_processes(serve, flags):
    waiting = list(flags)

    def kill_first(_):
        for process in browser_processes(flag=waiting.pop(0)) if waiting else ():
            with suppress(psutil.Error):
                process.kill()
        return data("complete")

    site = serve({"/": app('get("/data").then(show)'), "/data": kill_first})
    assert ">complete<" in fetch_here(site.url())[1] and not waiting


def test_a_browser_that_is_killed_as_it_starts_is_started_again(serve, tmp_path):
    program, real = tmp_path / "chromium", find_chromium(Settings(render_unsandboxed=True))
    program.write_text(f'#!/bin/sh\nmkdir "$0.killed" && kill -9 $$\nexec "{real}" "$@"\n')
    program.chmod(0o755)
    _, html = fetch_here(serve({"/": app('show("shown")')}).url(), chromium=str(program))
    assert ">shown<" in html and (tmp_path / "chromium.killed").exists()


def test_with_no_browser_a_shell_says_what_to_install(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    site = serve({"/": app('show("x")')})
    assert "apt install chromium" in fetch_here(site.url())[0].why_empty
    insisted, _ = fetch_here(site.url(), "ALWAYS")
    assert insisted.reason == "render_failed" and "apt install chromium" in insisted.detail


def test_a_browser_that_does_not_start_is_quoted(serve, tmp_path):
    program = tmp_path / "chromium"
    program.write_text("#!/bin/sh\necho libnss3.so is missing >&2\n")
    program.chmod(0o755)
    fetched, _ = fetch_here(serve({"/": app("")}).url(), chromium=str(program))
    assert fetched.why_empty == "Chromium did not start: libnss3.so is missing"


def test_the_sandbox_is_never_given_up_unasked(serve):
    flags = []

    def note_flags(_):
        flags.extend(" ".join(p.cmdline()) for p in psutil.Process().children() if p.name() == "sh")
        return data("shown")

    site = serve({"/": app('get("/data").then(show)'), "/data": note_flags})
    fetched, html = fetch_here(site.url(), render_unsandboxed=False)
    if os.geteuid() == 0 or fetched.why_empty:
        assert "TRAWLINE_RENDER_UNSANDBOXED" in fetched.why_empty and not flags
    else:
        assert ">shown<" in html and flags and "--no-sandbox" not in " ".join(flags)
