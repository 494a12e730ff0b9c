"""Which jobs a schedule starts and prunes, on a clock that the test moves."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest

from tests.sweeper.jobs import submit_job
from trawline.errors import WrongState
from trawline.storage.job_secrets import get_secrets
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import Credentials, Job
from trawline.v1.pipeline_pb2 import JobRecord, LastSeen
from trawline_api.jobs.submit import submit
from trawline_api.schedules import starting, variables
from trawline_api.schedules.old_jobs import job_for_since
from trawline_api.schedules.records import delete_schedule, list_schedules, set_schedule
from trawline_api.sweeper.deletion import delete_collection

HOUR = 3600
SIGNED_IN = {
    "credentials": Credentials(cookies={"session": "first-secret"}),
    "references": api.SecretReferences(credentials=Credentials(cookies={"session": "${SESSION}"})),
}


def end_jobs(stores):
    for job_id, record in stores.catalog.live_jobs.all().items():
        record.phase, record.job.state, record.job.end_time = JobRecord.ENDED, Job.FINISHED, 1
        record.changes_end = int(record.due_time)
        stores.catalog.ended_jobs.put(job_id, record)
        stores.catalog.live_jobs.delete(job_id)


def schedule(stores, clock, values=None, **fields):
    hourly = api.Schedule(**{"every": "1h"} | fields)
    request = api.SetScheduleRequest(collection="site", schedule=hourly, variables=values)
    return set_schedule(stores, request, clock)


def sweep(stores, clock, after=0):
    """The hours after the start at which the scheduled jobs that exist were due."""
    clock.now += after
    for id_ in starting.due_collections(stores.catalog, clock()):
        starting.start_refresh(stores, id_, clock)
    return sorted((r.due_time - 1000) / HOUR for r in stores.catalog.jobs() if r.due_time)


def last_cookie(stores):
    [status] = list_schedules(stores, "site")
    return get_secrets(stores, status.last_job.id).credentials.cookies["session"]


@pytest.fixture
def crawled(stores):
    record = submit_job(stores)
    end_jobs(stores)
    return record


def test_each_due_time_gets_one_job_and_downtime_gets_one_in_all(stores, clock, crawled):
    schedule(stores, clock)
    assert sweep(stores, clock, HOUR - 1) == []
    assert sweep(stores, clock, 1) == [1]
    end_jobs(stores)
    assert sweep(stores, clock, 1) == [1]
    assert sweep(stores, clock, 10 * HOUR) == [1, 2]
    end_jobs(stores)
    assert sweep(stores, clock) == [1, 2]
    assert sweep(stores, clock, HOUR) == [1, 2, 12]


def test_a_refresh_waits_for_the_job_before_it(stores, clock, crawled):
    schedule(stores, clock)
    assert sweep(stores, clock, HOUR) == sweep(stores, clock, 3 * HOUR) == [1]
    end_jobs(stores)
    assert sweep(stores, clock) == [1, 2]


def test_a_crash_after_the_job_is_made_does_not_repeat_it(stores, clock, crawled):
    schedule(stores, clock)
    before = stores.catalog.schedules.get(crawled.collection_id)
    sweep(stores, clock, HOUR)
    end_jobs(stores)
    stores.catalog.schedules.put(crawled.collection_id, before)
    assert sweep(stores, clock) == [1]
    assert list_schedules(stores, "")[0].next_time == 1000 + 2 * HOUR


def test_several_sweepers_at_once_start_one_job(stores, clock, crawled):
    schedule(stores, clock)
    clock.now += HOUR
    threads = [threading.Thread(target=sweep, args=(stores, clock)) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sweep(stores, clock) == [1]


def test_setting_the_same_times_again_keeps_the_due_time(stores, clock, crawled):
    first = schedule(stores, clock)
    clock.now += 100
    assert schedule(stores, clock, adaptive=True).next_time == first.next_time
    assert schedule(stores, clock, every="2h").next_time == clock.now + 2 * HOUR
    delete_schedule(stores.catalog, "site")
    assert sweep(stores, clock, 9 * HOUR) == []


def test_old_jobs_go_but_for_a_users_own_and_those_that_hold_changes(stores, clock, crawled):
    schedule(stores, clock, keep_jobs=2)
    ids = []
    for hour in range(1, 7):
        due = sweep(stores, clock, HOUR)
        ids += stores.catalog.live_jobs.all()
        if hour == 2:
            held = LastSeen(collection_id=crawled.collection_id, url="u", step=LastSeen.HELD)
            held.proposal.job_id = ids[-1]
            stores.index.last_seen.put([held])
        end_jobs(stores)
    assert due == [2, 4, 5, 6]
    assert stores.catalog.find_job(crawled.job.id)
    pruned = job_for_since(stores.catalog, ids[0])
    assert (pruned.job.collection, pruned.changes_end) == ("site", 1000 + HOUR)

    assert delete_collection(stores, stores.catalog.collection("site"))
    assert stores.catalog.schedules.all() == stores.catalog.pruned_jobs.all() == {}


def test_a_referenced_secret_is_needed_at_once_and_kept_encrypted(stores, clock):
    submit_job(stores, **SIGNED_IN)
    end_jobs(stores)
    with pytest.raises(WrongState, match=r"cannot be scheduled.*SESSION"):
        schedule(stores, clock)
    assert list_schedules(stores, "") == []
    schedule(stores, clock, {"SESSION": "second-secret"})
    assert b"second-secret" not in b"".join(stores.state.scan("schedules").values())
    sweep(stores, clock, HOUR)
    assert last_cookie(stores) == "second-secret"


def test_a_kept_secret_does_not_go_to_a_site_that_is_crawled_later(stores, clock):
    submit_job(stores, **SIGNED_IN)
    schedule(stores, clock, {"SESSION": "second-secret"})
    submit(stores, api.SubmitUrlRequest(url="http://other.test/", collection="site", **SIGNED_IN))
    end_jobs(stores)
    assert sweep(stores, clock, HOUR) == []
    assert "SESSION" in list_schedules(stores, "site")[0].problem
    schedule(stores, clock, {"SESSION": "third-secret"})
    assert sweep(stores, clock) == [1]


def test_without_a_key_only_the_variables_that_the_operator_lists_will_do(
    stores, clock, monkeypatch
):
    submit_job(stores, **SIGNED_IN)
    end_jobs(stores)
    monkeypatch.setattr(variables, "encrypt", lambda *_: b"")  # As on a cluster with no key.
    monkeypatch.setenv("SESSION", "the-servers-own")
    with pytest.raises(WrongState, match="TRAWLINE_SECRET_KEY"):
        schedule(stores, clock, {"SESSION": "second-secret"})
    with pytest.raises(WrongState, match="SESSION"):
        schedule(stores, clock)
    with closing(Stores(replace(stores.settings, schedule_variables="OTHER,SESSION"))) as listed:
        schedule(listed, clock)
        sweep(listed, clock, HOUR)
        assert last_cookie(listed) == "the-servers-own"
