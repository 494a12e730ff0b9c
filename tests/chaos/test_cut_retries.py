"""A refresh's pages that come back from dead letters are judged like any others."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.chaos.cuts import Cutting
from tests.deployment import wait_until
from tests.refresh.magazine import Magazine, framed, long_notice, prose
from tests.site import Reply
from trawline.runtime.dead_letters import waiting_letters
from trawline.storage.catalog import scratch_table
from trawline_api.sweeper import deletion, page_tasks, requests
from trawline_api.sweeper.dead_letter_retry import retry_dead_letters

FATAL = "<title>crash</title>"


@pytest.fixture
def site(request, serve, tmp_path, monkeypatch):
    within = getattr(request, "param", page_tasks.follow_retried_letters)
    settings = {"TRAWLINE_PROCESSORS": "tests.operations.hooks:poison", "POISON": tmp_path / "on"}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    with Cutting(tmp_path, within=within, **settings) as deployment:
        site = Magazine(deployment, serve(), 20)
        site.crawl()
        yield site


def fatal_refresh(site, replies, refused=()):
    """The job, and its dead letters' ids by path."""
    switch, log = site.deployment.settings["POISON"], site.deployment.stores.log
    switch.touch()
    site.trouble = replies | dict.fromkeys(refused, Reply(status=403))
    crawl = site.crawl()
    wait_until(lambda: len(list(waiting_letters(log))) == len(replies), "the dead letters")
    switch.unlink()
    return crawl, {site.path(dead.letter.url): dead.letter.id for dead in waiting_letters(log)}


def edit_of(site, path):
    return f"{site.articles[path]} {prose('addition', 5)}"


def fatal_edit(site, path):
    return {path: framed(edit_of(site, path), head=FATAL)}


def count_proposals(site):
    stores = site.deployment.stores
    collection = stores.catalog.collection(site.collection)
    return len(stores.index.last_seen.proposals(collection.id, "", "", 100)[0])


@pytest.mark.parametrize("stage", ["hold_doubtful", "apply_sound"])
def test_a_retry_leaves_the_pages_of_a_later_one_to_it(site, stage, monkeypatch):
    edited, *replaced = site.paths[:5]
    replies = dict.fromkeys(replaced, lambda request: FATAL + long_notice(request))
    _, ids = fatal_refresh(site, replies | fatal_edit(site, edited))
    stores, is_there, may_go_on = site.deployment.stores, threading.Event(), threading.Event()
    act, publish = getattr(page_tasks.judge, stage), stores.log.publish

    def act_late(*arguments):
        is_there.set()
        may_go_on.wait()
        return act(*arguments)

    def publish_one_and_wait(messages):
        """The first retry goes on when only one of the notices has come."""
        places = publish(messages)
        if threading.current_thread() is threading.main_thread() and not may_go_on.is_set():
            wait_until(lambda: count_proposals(site) == 2, "a notice")
            may_go_on.set()
            assert first.result() == 1
        return places

    monkeypatch.setattr(page_tasks.judge, stage, act_late)
    monkeypatch.setattr(stores.log, "publish", publish_one_and_wait)
    with ThreadPoolExecutor(1) as threads:
        try:
            first = threads.submit(retry_dead_letters, stores, [ids[edited]])
            wait_until(is_there.is_set, "the first retry")
            assert retry_dead_letters(stores, [ids[path] for path in replaced]) == 4
        finally:
            may_go_on.set()
    assert site.held() == dict.fromkeys(replaced, "notice")
    assert site.stored() == site.articles | {edited: edit_of(site, edited)}


def test_a_retry_of_letters_waits_for_a_retry_of_their_job(site):
    edited, *replaced = site.paths[:5]
    crawl, _ = fatal_refresh(site, fatal_edit(site, edited), refused=replaced)
    gate, asked = threading.Event(), []

    def notice(request):
        """One comes at once."""
        asked.append(request.target)
        if asked[0] != request.target:
            gate.wait()
        return long_notice(request)

    site.break_down(notice, site.paths[:5])
    job = site.client.retry(crawl.id)
    try:
        wait_until(lambda: count_proposals(site) == 1, "a notice")
        retry_dead_letters(site.deployment.stores, [])
    finally:
        gate.set()
    site.deployment.finish(job)
    wait_until(lambda: not site.deployment.stores.catalog.tasks.all(), "the retry")
    assert site.stored() == site.articles


@pytest.mark.parametrize("site", [deletion.delete_collection], indirect=True)
def test_a_deletion_that_is_cut_short_leaves_no_judgement(site):
    crawl, _ = fatal_refresh(site, fatal_edit(site, site.paths[0]))
    stores = site.deployment.stores
    retry_dead_letters(stores, [])
    assert stores.state.scan(scratch_table(crawl.id))
    requests.delete_collection(stores, site.collection)
    assert not stores.state.scan(scratch_table(crawl.id))


def test_a_retry_that_is_cut_short_counts_its_removals_once(site):
    withdrawn = site.paths[:2]
    replies = {path: framed(f"{site.articles[path]} withdrawn", head=FATAL) for path in withdrawn}
    crawl, _ = fatal_refresh(site, replies)
    retry_dead_letters(site.deployment.stores, [])
    assert site.stored().keys() == site.articles.keys() - set(withdrawn)
    assert site.client.status(crawl.id).changes.removed == 2
