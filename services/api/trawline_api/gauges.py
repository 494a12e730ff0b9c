"""Metrics about the deployment as a whole, which the API reports."""

from collections import Counter
from contextlib import suppress

from trawline.errors import Unavailable
from trawline.runtime import metrics
from trawline.storage.ports.state import STAGES
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline_api.system import SERVICES, describe, is_up


def update_gauges(stores: Stores) -> None:
    system = describe(stores)
    for check in system.checks[:3]:
        metrics.STORE_UP.labels(check.name).set(check.ok)
    for lag in system.lags:
        metrics.LAG.labels(lag.topic).set(lag.messages)
    # A figure keeps its last value while its store is down.
    for service in SERVICES if is_up(system, "state") else ():
        metrics.WORKERS.labels(service).set(sum(w.service == service for w in system.workers))
    if is_up(system, "log"):
        metrics.DEAD_LETTERS.set(system.dead_letters)
    with suppress(Unavailable):  # Already reported, as the state store being down.
        _update_job_gauges(stores)


def _update_job_gauges(stores: Stores) -> None:
    jobs = [record.job for record in stores.catalog.live_jobs.all().values()]
    for state in (Job.QUEUED, Job.RUNNING, Job.PAUSED):
        metrics.JOBS.labels(Job.State.Name(state).lower()).set(sum(j.state == state for j in jobs))
    totals = Counter[str]()
    for job in jobs:
        totals.update(stores.state.counters(job.id) if job.state == Job.RUNNING else {})
    for stage in STAGES:
        metrics.OPEN_URLS.labels(stage).set(totals[stage])
