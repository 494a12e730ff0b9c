"""What the driver does for a job as time passes."""

import pytest
from google.protobuf.message import DecodeError

from tests.sweeper.jobs import SEED, mark_fetched, open_links, records_in, submit_job
from trawline.crawl.accounting import settle
from trawline.crawl.documents import page_key
from trawline.crawl.links import new_row
from trawline.crawl.scope import claim, claim_for
from trawline.crawl.writes import revision_at
from trawline.errors import Unavailable
from trawline.storage.ports.log import Message, Topic
from trawline.v1.crawl_pb2 import FAILED, INDEXED, Job
from trawline.v1.pipeline_pb2 import Document, JobRecord, Link
from trawline_api.jobs.control import change_state, status
from trawline_api.sweeper.driver import Driver
from trawline_api.sweeper.refresh import judge
from trawline_api.sweeper.runs import next_run, start_run


class Driven:
    """A job whose one seed has been sent to the fetchers."""

    def __init__(self, stores, clock):
        self.stores, self.clock = stores, clock
        self.record = submit_job(stores)
        self.id = self.record.job.id
        start_run(stores.catalog, self.record)
        self.driver = Driver(stores, self.record, lambda: True, clock)
        self.wait(0)

    def wait(self, seconds):
        """Take the steps that are due now, and then those due after this long."""
        for passed in (0, seconds):
            self.clock.now += passed
            for _ in range(10):
                if step := self.driver.next_step():
                    step.run()
        return status(self.stores, self.id)

    def cancel(self):
        change_state(self.stores, self.id, Job.CANCELLED, "cancelled")

    def publish_result(self, topic):
        key = page_key(self.record.collection_id, SEED)
        self.stores.log.publish([Message(topic, key, b"a result")])

    def row(self, url):
        row = new_row(self.id, Link(url=url, depth=1), INDEXED)
        row.read = True
        return row


@pytest.fixture
def job(stores, clock):
    return Driven(stores, clock)


def test_a_url_stuck_at_claimed_is_sent_again_ever_more_rarely(job, stores):
    sent = []
    for seconds in (4, 1, 9, 1, 19, 1):
        job.wait(seconds)
        sent.append(len(records_in(stores, Topic.FRONTIER)))
    assert sent == [1, 2, 2, 3, 3, 4]


def test_a_job_that_moves_is_looked_at_sooner_than_one_that_does_not(job, clock):
    assert job.driver.due_time - clock.now == pytest.approx(0.002)
    job.wait(60)
    assert job.driver.due_time - clock.now == pytest.approx(0.2)


def test_a_url_whose_result_is_lost_is_fetched_again_and_fails_at_last(job, stores):
    for _ in range(2):
        mark_fetched(stores, job.id)
        assert job.wait(2).counts.pending == 1
        assert [link.url for link in open_links(stores, job.id, ["claimed"])] == [SEED]
    mark_fetched(stores, job.id)
    ended = job.wait(2)
    assert (ended.state, ended.counts.discovered, ended.counts.failed) == (Job.FAILED, 1, 1)
    assert stores.index.ledger.get([(job.id, SEED)])[0].record.outcome == FAILED


@pytest.mark.parametrize("topic", [Topic.RESULTS, Topic.PAGES, Topic.SLOW, Topic.INDEX])
def test_a_url_whose_result_waits_in_a_topic_is_left_alone(job, stores, topic):
    mark_fetched(stores, job.id)
    job.publish_result(topic)
    job.wait(3600)
    assert [link.url for link in open_links(stores, job.id, ["fetched"])] == [SEED]


def test_a_refresh_fails_if_the_log_no_longer_reaches_its_documents(job, stores, clock):
    [(_, offset)] = stores.log.publish([Message(Topic.INDEX, b"key", b"")])
    job.cancel()
    job.wait(2)
    states = []
    for revision in (revision_at(offset), revision_at(offset + 1)):
        document = Document(collection_id=job.record.collection_id, url=SEED, revision=revision)
        stores.index.documents.write([document])
        refresh = Driven(stores, clock)
        seen = refresh.wait(0)
        states.append((seen.state, seen.counts.discovered, "TRAWLINE_DATA" in seen.error))
        if not seen.end_time:
            refresh.cancel()
            refresh.wait(2)
    assert states == [(Job.RUNNING, 1, False), (Job.FAILED, 0, True)]


def test_cancelling_closes_a_lost_url_with_the_row_that_it_has(job, stores):
    mark_fetched(stores, job.id)
    stores.index.ledger.add([job.row(SEED), job.row(f"{SEED}unknown-to-state")])
    job.cancel()
    ended = job.wait(2)
    assert ended.end_time
    assert (ended.state, ended.counts.discovered, ended.counts.indexed) == (Job.CANCELLED, 2, 2)


def test_a_cancelled_job_ends_even_if_its_result_never_moves(job, stores):
    mark_fetched(stores, job.id)
    job.publish_result(Topic.SLOW)
    job.cancel()
    assert not job.wait(29).end_time
    assert job.wait(2).end_time


def test_counters_that_go_back_are_recounted_in_a_later_run(job, stores):
    other = Link(url=f"{SEED}other", depth=1)
    claim(stores.state, job.record.job, [claim_for(other)])
    settle(stores.index.ledger, stores.state, [job.row(other.url)])
    job.wait(0)
    run = stores.catalog.job(job.id).run
    stores.state.end(job.id)
    stores.state.begin(job.id)
    claim(stores.state, job.record.job, [claim_for(Link(url=SEED, depth=1))])
    job.wait(0)
    assert stores.catalog.job(job.id).run > run
    settle(stores.index.ledger, stores.state, [job.row(SEED)])
    assert job.wait(0).counts.indexed == 2


def test_a_job_taken_over_from_another_sweeper_is_recounted(job, stores, clock):
    stores.index.ledger.add([job.row(f"{SEED}unknown-to-state")])
    job.driver = Driver(stores, stores.catalog.job(job.id), lambda: True, clock)
    settle(stores.index.ledger, stores.state, [job.row(SEED)])
    assert job.wait(0).counts.indexed == 2


def test_a_run_is_later_than_those_that_state_forgot_and_than_any_that_it_knows():
    backed_up = next_run(0, now=100)
    forgotten = next_run(next_run(backed_up, now=101), now=101)
    assert backed_up < forgotten < next_run(backed_up, now=102)
    assert next_run(forgotten, now=5) > forgotten


def test_an_outage_while_changes_are_applied_does_not_judge_the_rest_anew(job, stores, monkeypatch):
    def close(record):
        record.phase = JobRecord.CLOSING

    def apply_half(*_):
        monkeypatch.undo()
        raise Unavailable("the index is down")

    stores.catalog.live_jobs.update(job.id, close)
    monkeypatch.setattr(judge, "has_anything_to_judge", lambda *_: True)
    monkeypatch.setattr(judge, "hold_doubtful", lambda *_: 3)
    monkeypatch.setattr(judge, "apply_sound", apply_half)
    step = job.driver.next_step()
    with pytest.raises(Unavailable):
        step.run()
    step.run()
    ended = status(stores, job.id)
    assert ended.end_time and ended.changes.removed == 3


def test_a_job_whose_step_fails_says_so_until_it_works(stores, clock):
    record = submit_job(stores)
    job_id, seeds = record.job.id, stores.catalog.seeds.get(record.job.id)
    start_run(stores.catalog, record)
    driver = Driver(stores, record, lambda: True, clock)
    stores.state.put("seeds", {job_id: b"\xff damaged"})
    with pytest.raises(DecodeError):
        driver.next_step().run()
    assert "a step keeps failing" in status(stores, job_id).waiting
    stores.catalog.seeds.put(job_id, seeds)
    driver.next_step().run()
    assert status(stores, job_id).waiting == ""
