"""A refresh's pages that come back from dead letters are judged like any others."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.chaos.cuts import Cutting
from tests.deployment import wait_until
from tests.refresh.magazine import Magazine, framed, long_notice, prose
from trawline.runtime.dead_letters import waiting_letters
from trawline_api.sweeper import page_tasks
from trawline_api.sweeper.dead_letter_retry import retry_dead_letters

FATAL = "<title>crash</title>"


@pytest.fixture
def site(serve, tmp_path, monkeypatch):
    settings = {"TRAWLINE_PROCESSORS": "tests.operations.hooks:poison", "POISON": tmp_path / "on"}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    with Cutting(tmp_path, within=page_tasks.follow_retried_letters, **settings) as deployment:
        site = Magazine(deployment, serve(), 20)
        site.crawl()
        yield site


def fatal_refresh(site, replies):
    """The job, and its dead letters' ids by path."""
    switch, log = site.deployment.settings["POISON"], site.deployment.stores.log
    switch.touch()
    site.trouble = replies
    crawl = site.crawl()
    wait_until(lambda: len(list(waiting_letters(log))) == len(replies), "the dead letters")
    switch.unlink()
    return crawl, {site.path(dead.letter.url): dead.letter.id for dead in waiting_letters(log)}


def test_notices_that_are_retried_during_another_retry_are_held_back(site, monkeypatch):
    edited, *replaced = site.paths[:5]
    edit = f"{site.articles[edited]} {prose('addition', 5)}"
    replies = dict.fromkeys(replaced, lambda request: FATAL + long_notice(request))
    _, ids = fatal_refresh(site, replies | {edited: framed(edit, head=FATAL)})
    stores, has_judged, may_go_on = site.deployment.stores, threading.Event(), threading.Event()

    def apply_late(*arguments, apply=page_tasks.judge.apply_sound):
        has_judged.set()
        may_go_on.wait()
        apply(*arguments)

    def proposals():
        stores.index.last_seen.refresh()
        collection = stores.catalog.collection(site.collection)
        return stores.index.last_seen.proposals(collection.id, "", "", 100)[0]

    monkeypatch.setattr(page_tasks.judge, "apply_sound", apply_late)
    with ThreadPoolExecutor(2) as threads:
        try:
            retries = [threads.submit(retry_dead_letters, stores, [ids[edited]])]
            wait_until(has_judged.is_set, "the first judgement")
            retries += [threads.submit(retry_dead_letters, stores, [ids[p] for p in replaced])]
            wait_until(lambda: len(proposals()) == 5, "the notices")
        finally:
            may_go_on.set()
    assert [retry.result() for retry in retries] == [1, 4]
    assert site.held() == dict.fromkeys(replaced, "notice")
    assert site.stored() == site.articles | {edited: edit}


def test_a_retry_that_is_cut_short_counts_its_removals_once(site):
    withdrawn = site.paths[:2]
    replies = {path: framed(f"{site.articles[path]} withdrawn", head=FATAL) for path in withdrawn}
    crawl, _ = fatal_refresh(site, replies)
    retry_dead_letters(site.deployment.stores, [])
    assert site.stored().keys() == site.articles.keys() - set(withdrawn)
    assert site.client.status(crawl.id).changes.removed == 2
