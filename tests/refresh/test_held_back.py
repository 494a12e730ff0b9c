"""What a refresh holds back stays until someone decides, and goes when the site is back."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.deployment import wait_until
from tests.operations.helpers import stores_of
from tests.refresh.magazine import NOINDEX, Magazine, framed, prose
from tests.site import Reply
from trawline.errors import InvalidInput, WrongState
from trawline.storage.ports.log import Topic
from trawline.v1.api_pb2 import HeldChange, ListHeldChangesRequest
from trawline.v1.crawl_pb2 import Job


@pytest.mark.parametrize("confirmed_by", ["job", "retry"])
def test_a_retry_leaves_held_removals_held_and_confirmable(magazine, confirmed_by):
    site = magazine(12)
    deleted, hidden = site.paths[:3], site.paths[3:7]
    site.break_down(Reply(status=404), deleted)
    site.trouble |= {path: framed(site.articles[path], head=NOINDEX) for path in hidden}
    crawl = site.crawl()
    retry = site.retry(crawl)
    assert site.stored() == site.articles
    held = dict.fromkeys(deleted, "http_error") | dict.fromkeys(hidden, "noindex")
    assert site.held(crawl.id) == site.held(retry.id) == held

    job = site.client.confirm_removals({"job": crawl, "retry": retry}[confirmed_by].id)
    assert (job.changes.removed, job.changes.held_back) == (7, 0)
    assert site.client.status(crawl.id).verdict == Job.COMPLETE
    site.client.replay(site.collection)
    assert site.stored().keys() == {"/", *site.paths[7:]}


def test_decisions_that_are_asked_for_at_once_are_all_counted(magazine):
    site = magazine(6)
    site.break_down(Reply(status=410), site.paths)
    crawl = site.crawl()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(partial(site.client.confirm_removals, crawl.id), site.paths[:4]))
    changes = site.client.status(crawl.id).changes
    assert (changes.removed, changes.held_back) == (4, 2)


def test_held_changes_are_listed_and_confirmed_or_dropped_by_pattern(magazine):
    site = magazine(5)
    retired, kept, *gone = site.paths
    site.break_down(Reply(status=410), gone)
    site.trouble |= {retired: framed("Retired."), kept: framed("Withdrawn.")}
    crawl = site.crawl()
    first = site.client.calls.ListHeldChanges(ListHeldChangesRequest(job_id=crawl.id, limit=3))
    assert (len(first.changes), bool(first.cursor)) == (3, True)
    actions = {site.path(change.url): change.action for change in site.client.held(crawl.id)}
    assert actions == dict.fromkeys(site.paths, HeldChange.REPLACE) | dict.fromkeys(
        gone, HeldChange.REMOVE
    )

    with pytest.raises(WrongState, match="matches /other"):
        site.client.confirm_removals(crawl.id, "/other")
    job = site.client.confirm_removals(crawl.id, [retired, gone[0]])
    assert (job.changes.changed, job.changes.removed, job.changes.held_back) == (1, 1, 3)
    assert site.client.drop_held(crawl.id).changes.held_back == 0
    site.client.replay(site.collection)
    del site.articles[gone[0]]
    assert (site.stored(), site.held()) == (site.articles | {retired: "Retired."}, {})
    assert site.deployment.finish(crawl.job).outcomes(site.site)[retired] == "indexed"


def test_a_paused_job_does_not_remove_what_a_later_one_found(magazine):
    site, released = magazine(3), threading.Event()
    missing, slow = site.paths[:2]
    site.trouble = {missing: Reply(status=404)}
    site.trouble[slow] = lambda _: released.wait(60) and framed(site.articles[slow])
    paused = site.submit()
    wait_until(lambda: site.client.status(paused.id).counts.failed)
    site.client.pause(paused.id)
    site.trouble = {}
    later = site.submit()
    released.set()
    assert site.deployment.finish(later).job.counts.unchanged == 4
    site.client.resume(paused.id)
    assert site.deployment.finish(paused).job.changes.removed == 0
    assert site.stored() == site.articles


def test_a_cancelled_refresh_applies_edits_only(magazine):
    site, released = magazine(3), threading.Event()
    edited, replaced, slow = site.paths
    site.articles[edited] += " and more"
    site.trouble = {replaced: framed(prose("notice")), slow: lambda _: released.wait(60) and ""}
    job = site.submit()
    wait_until(lambda: site.client.status(job.id).counts.indexed == 2)
    site.client.cancel(job.id)
    crawl = site.deployment.finish(job)
    released.set()
    assert site.stored() == site.articles
    assert crawl.outcomes(site.site)[replaced] == "skipped: cancelled"


def test_pages_that_match_can_be_deleted_for_good(magazine):
    site = magazine(3)
    with pytest.raises(InvalidInput, match="pattern"):
        site.client.delete_pages(site.collection, [])
    assert site.client.delete_pages(site.collection, [site.paths[0], "*/nothing"]) == 1
    site.client.replay(site.collection)
    assert site.stored().keys() == {"/", *site.paths[1:]}
    [removed] = site.client.pages(site.collection, since=site.first.id)
    assert (site.path(removed.url), removed.removed) == (site.paths[0], True)


def test_refreshes_that_hold_changes_back_do_not_grow_the_log(embedded, serve):
    site, log = Magazine(embedded, serve(), 8), stores_of(embedded).log
    site.crawl()
    prefix = stores_of(embedded).catalog.collection(site.collection).id.encode()
    site.break_down(Reply(status=404), site.paths[:6])
    for edition in range(3):
        site.articles["/"] += f" {edition}"
        assert site.crawl().job.changes.held_back == 6

    def sizes():
        topics = (Topic.PAGES, Topic.CHANGES)
        return [len(list(log.scan(t, 0, log.bounds(t)[0], prefix))) for t in topics]

    wait_until(lambda: sizes() == [9, 9], "one record for each page")


def test_deleting_a_job_drops_what_it_held_back(magazine):
    site = magazine(2)
    site.break_down(Reply(b""))
    site.client.delete_job(site.crawl().id)
    assert (site.held(), site.stored()) == ({}, site.articles)
