"""The health of the whole deployment, and its dead letters."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from trawline.errors import TrawlineError
from trawline.runtime.dead_letters import waiting_letters
from trawline.runtime.worker import HEARTBEAT_SECONDS
from trawline.storage.ports.log import CONSUMERS
from trawline.storage.ports.state import STAGES
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import Check, GetSystemResponse
from trawline.v1.crawl_pb2 import Job

SERVICES = ("api", "fetcher", "parser", "indexer")


def describe(stores: Stores) -> GetSystemResponse:
    is_cluster = stores.settings.is_cluster
    response = GetSystemResponse(deployment="cluster" if is_cluster else "embedded")
    probes = {
        "log": lambda: _probe_log(stores, response),
        "state": lambda: _probe_state(stores, response),
        "index": lambda: probe_index(stores),
    }
    with ThreadPoolExecutor() as pool:  # A store that is down takes seconds to say so.
        response.checks.extend(list(pool.map(_check, probes, probes.values())))
    if not is_up(response, "state"):
        return response  # Workers are counted there.
    for service in SERVICES if is_cluster else ():
        count = sum(worker.service == service for worker in response.workers)
        detail = f"{count} running" if count else f"none; start `trawline serve {service}`"
        response.checks.add(name=service, ok=count > 0, detail=detail)
    if not is_cluster:
        running = bool(response.workers)
        idle = (
            "stopped, with jobs waiting; `trawline up` carries on"
            if response.running_jobs
            else "idle"
        )
        ok = running or not response.running_jobs
        response.checks.add(name="pipeline", ok=ok, detail="running" if running else idle)
    return response


def is_up(system: GetSystemResponse, store: str) -> bool:
    return any(check.ok for check in system.checks if check.name == store)


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name=name, ok=True, detail=probe())
    except TrawlineError as error:
        return Check(name=name, ok=False, detail=str(error))


def _probe_log(stores: Stores, response: GetSystemResponse) -> str:
    log = stores.log
    description = log.check()
    for topic in (topic for topics in CONSUMERS.values() for topic in topics):
        pairs = zip(log.consumed(topic), log.bounds(topic), strict=True)
        lag = sum(max(0, span.stop - max(offset, span.start)) for offset, span in pairs)
        response.lags.add(topic=topic, messages=lag)
    response.dead_letters = sum(1 for _ in waiting_letters(log))
    return description


def probe_index(stores: Stores) -> str:
    stores.index.ledger.get([("", "")])  # Opening it checks its format.
    return stores.index.documents.check()


def _probe_state(stores: Stores, response: GetSystemResponse) -> str:
    cutoff = time.time() - 3 * HEARTBEAT_SECONDS
    workers = sorted(stores.catalog.workers.all().items())
    response.workers.extend(worker for _, worker in workers if worker.seen_time > cutoff)
    for job_id, record in stores.catalog.live_jobs.all().items():
        if record.job.state == Job.RUNNING:
            counters = stores.state.counters(job_id)
            response.running_jobs += 1
            response.pending_urls += sum(counters.get(stage, 0) for stage in STAGES)
    return stores.state.check()
