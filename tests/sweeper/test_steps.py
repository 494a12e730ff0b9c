"""The sweeper's threads and its lease."""

import copy
import threading

import pytest

from tests.deployment import wait_until
from tests.sweeper.jobs import submit_job
from trawline.runtime.worker import Worker
from trawline.v1.crawl_pb2 import Job, Webhook
from trawline.v1.pipeline_pb2 import Task, WebhookTask
from trawline_api.sweeper.service import Sweeper
from trawline_api.sweeper.steps import THREADS, Kind, Step, Steps


@pytest.fixture
def worker(stores):
    return Worker("api", stores, threading.Event())


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


def test_many_long_steps_share_a_few_threads_and_hold_up_no_other_kind(worker, gate):
    steps, threads, small = Steps(worker), [], threading.Event()

    def long_step():
        threads.append(threading.current_thread())
        gate.wait()

    for number in [*range(100), 0, 99]:
        steps.start(f"large{number}", Step(Kind.LARGE_JOB, long_step))
    steps.start("small", Step(Kind.SMALL_JOB, small.set))
    assert small.wait(30)
    gate.set()
    assert steps.wait_until_idle(30)
    assert (len(threads), len(set(threads))) == (100, THREADS[Kind.LARGE_JOB])


def test_a_step_that_fails_puts_off_only_its_own_job(worker, clock):
    steps = Steps(worker, clock)
    steps.start("broken", Step(Kind.SMALL_JOB, lambda: 1 / 0))
    steps.start("sound", Step(Kind.SMALL_JOB, lambda: None))
    assert steps.wait_until_idle(30)
    assert (steps.is_free("broken"), steps.is_free("sound")) == (False, True)
    clock.now += 5
    assert steps.is_free("broken")


def test_a_server_that_is_slow_with_many_webhooks_delays_no_other(worker, stores, serve, gate):
    slow, quick = serve(default=lambda _: gate.wait() and "ok"), serve(default="ok")
    for number, site in enumerate([*[slow] * 40, quick]):
        webhook = Webhook(url=site.url(f"/{number}"), secret="a secret")
        stores.catalog.tasks.put(f"webhook-{number:02}", Task(webhook=WebhookTask(webhook=webhook)))
    sweeper = threading.Thread(target=Sweeper(worker).run)
    sweeper.start()
    try:
        wait_until(lambda: quick.requests, "the quick server's webhook")
        assert not any(task.webhook.attempts for task in stores.catalog.tasks.all().values())
        gate.set()
        wait_until(lambda: not stores.catalog.tasks.all(), "the other webhooks")
    finally:
        worker.stop.set()
        sweeper.join()
    assert len(slow.requests) == 40


def test_a_sweeper_that_was_frozen_stops_leading_before_its_lease_ends(worker, stores, clock):
    sweeper = Sweeper(worker, clock)
    sweeper.sweep()
    clock.now += stores.settings.lease_seconds * 0.7
    assert sweeper.is_leading()
    clock.now += stores.settings.lease_seconds * 0.2
    assert not sweeper.is_leading()


def test_only_the_holder_of_the_lease_starts_jobs(worker, stores, clock):
    Sweeper(worker, clock).sweep()
    job_id, others = submit_job(stores).job.id, copy.copy(stores)
    others.owner = "another process"
    Sweeper(Worker("api", others, worker.stop), clock).sweep()
    assert stores.catalog.job(job_id).job.state == Job.QUEUED
