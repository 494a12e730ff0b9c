"""Metrics about the deployment as a whole, which the API reports."""

from collections import Counter
from contextlib import suppress

from trawline.errors import Unavailable
from trawline.runtime import metrics
from trawline.storage.ports.state import STAGES
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline_api.system import describe, is_up, services_needed


def update_gauges(stores: Stores) -> None:
    system = describe(stores)
    for check in system.checks[:3]:
        metrics.STORE_UP.labels(check.name).set(check.ok)
    for lag in system.lags:
        metrics.LAG.labels(lag.topic).set(lag.messages)
    # A figure keeps its last value while its store is down.
    if is_up(system, "log"):
        metrics.DEAD_LETTERS.set(system.dead_letters)
    with suppress(Unavailable):  # Already reported, as the state store being down.
        if is_up(system, "state"):
            _update_worker_gauges(stores, Counter(worker.service for worker in system.workers))
        _update_job_gauges(stores)


def _update_worker_gauges(stores: Stores, running: Counter[str]) -> None:
    """An embedder that nothing needs has no series, and so raises no alert."""
    needed = services_needed(stores)
    for service in needed:
        metrics.WORKERS.labels(service).set(running[service])
    if "embedder" not in needed:
        metrics.WORKERS.remove("embedder")


def _update_job_gauges(stores: Stores) -> None:
    records = stores.catalog.live_jobs.all().values()
    # These close no URL, and must not pass for stalled.
    metrics.JOBS.labels("embedding").set(sum(record.awaits_vectors for record in records))
    jobs = [record.job for record in records if not record.awaits_vectors]
    for state in (Job.QUEUED, Job.RUNNING, Job.PAUSED):
        metrics.JOBS.labels(Job.State.Name(state).lower()).set(sum(j.state == state for j in jobs))
    totals = Counter[str]()
    for job in jobs:
        totals.update(stores.state.counters(job.id) if job.state == Job.RUNNING else {})
    for stage in STAGES:
        metrics.OPEN_URLS.labels(stage).set(totals[stage])
