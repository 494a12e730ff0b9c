"""The health of the whole deployment, and its dead letters."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from weakref import WeakKeyDictionary

from trawline.errors import Misconfigured, TrawlineError, Unavailable, WrongState
from trawline.runtime.chromium import describe_chromium
from trawline.runtime.dead_letters import waiting_letters
from trawline.runtime.heartbeats import live_workers
from trawline.storage.ports.log import CONSUMERS, Log
from trawline.storage.ports.state import STAGES
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import Check, GetSystemResponse, Worker
from trawline.v1.crawl_pb2 import Job
from trawline.vectors.models import encoder_for
from trawline_api.sweeper.recovery import count_orphaned_pages

SERVICES = ("api", "fetcher", "parser", "indexer")
# Longer than a store that is down takes to give its own cause.
_PROBE_SECONDS = 10

_Probe = Callable[[Stores, GetSystemResponse], str]
# The stores that have passed their check at some time.
_answered: WeakKeyDictionary[Stores, set[str]] = WeakKeyDictionary()


def describe(stores: Stores) -> GetSystemResponse:
    is_cluster = stores.settings.is_cluster
    response = GetSystemResponse(deployment="cluster" if is_cluster else "embedded")
    _probe_stores(stores, response)
    if is_up(response, "state"):  # Workers and sinks report there.
        services = _services(response, services_needed(stores))
        response.checks.extend(services if is_cluster else [_pipeline(response)])
        response.checks.extend(_browsers(stores, response))
        if stores.catalog.vector_sets.all():
            response.checks.append(_check("vectors", lambda: _probe_vectors(stores)))
        response.checks.extend(_failing_sinks(stores))
    if is_up(response, "index"):
        response.checks.extend(_orphans(stores))
    return response


def _probe_stores(stores: Stores, response: GetSystemResponse) -> None:
    """Side by side, since one that is down takes seconds to say so, and a frozen one minutes."""
    probes: dict[str, _Probe] = {
        "log": _probe_log,
        "state": _probe_state,
        "index": lambda own, _: probe_index(own),
    }
    pool, deadline = ThreadPoolExecutor(), time.monotonic() + _PROBE_SECONDS
    parts = {name: pool.submit(_probed, stores, name, probe) for name, probe in probes.items()}
    pool.shutdown(wait=False)
    answered = _answered.setdefault(stores, set())
    for name, part in parts.items():
        try:
            # The first contact may have to create topics or indexes, and takes what it needs.
            response.MergeFrom(
                part.result(deadline - time.monotonic() if name in answered else None)
            )
        except TimeoutError:
            response.checks.add(name=name, detail=f"it has not answered in {_PROBE_SECONDS} s")
        if is_up(response, name):
            answered.add(name)


def _probed(stores: Stores, name: str, probe: _Probe) -> GetSystemResponse:
    part = GetSystemResponse()
    part.checks.append(_check(name, lambda: probe(stores, part)))
    return part


def services_needed(stores: Stores) -> tuple[str, ...]:
    return (*SERVICES, "embedder") if stores.catalog.vector_sets.all() else SERVICES


def _services(system: GetSystemResponse, services: Iterable[str]) -> Iterator[Check]:
    for service in services:
        workers = [worker for worker in system.workers if worker.service == service]
        if not workers:
            yield Check(name=service, detail=f"none; start `trawline serve {service}`")
        elif trouble := _trouble(workers):
            yield Check(name=service, detail=trouble)
        else:
            yield Check(name=service, ok=True, detail=f"{len(workers)} running")


def _pipeline(system: GetSystemResponse) -> Check:
    if trouble := _trouble(system.workers):
        return Check(name="pipeline", detail=trouble)
    if system.running_jobs and not system.workers:
        return Check(name="pipeline", detail="stopped, with jobs waiting; `trawline up` carries on")
    return Check(name="pipeline", ok=True, detail="running" if system.workers else "idle")


def _browsers(stores: Stores, system: GetSystemResponse) -> list[Check]:
    """Having none is no fault, since rendering is optional."""
    details = {worker.browser for worker in system.workers if worker.browser}
    if not (details or stores.settings.is_cluster):
        details = {describe_chromium(stores.settings)}
    return [Check(name="browser", ok=True, detail=detail) for detail in sorted(details)]


def _trouble(workers: Iterable[Worker]) -> str:
    return next((f"{w.id} is waiting: {w.trouble}" for w in workers if w.trouble), "")


def _failing_sinks(stores: Stores) -> list[Check]:
    progress = sorted(stores.catalog.sink_progress.all().items())
    errors = {key.rpartition("/")[0]: part.error for key, part in progress if part.error}
    return [Check(name="sink", detail=f"{name}: {error}") for name, error in errors.items()]


def _orphans(stores: Stores) -> list[Check]:
    with suppress(Unavailable):  # The store's own check names its outage.
        if count := count_orphaned_pages(stores):
            detail = f"{count:,} pages belong to no collection; `trawline recover` gives them one"
            return [Check(name="pages", detail=detail)]
    return []


def is_up(system: GetSystemResponse, store: str) -> bool:
    return any(check.ok for check in system.checks if check.name == store)


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name=name, ok=True, detail=probe())
    except TrawlineError as error:
        return Check(name=name, ok=False, detail=str(error))


def _probe_log(stores: Stores, response: GetSystemResponse) -> str:
    log = stores.log
    try:
        description = log.check()
    except Misconfigured:
        with suppress(Unavailable):  # A topic with a wrong setting still has figures.
            _count_messages(log, response)
        raise
    _count_messages(log, response)
    return description


def _count_messages(log: Log, response: GetSystemResponse) -> None:
    for topic in (topic for topics in CONSUMERS.values() for topic in topics):
        pairs = zip(log.consumed(topic), log.bounds(topic), strict=True)
        lag = sum(max(0, span.stop - max(offset, span.start)) for offset, span in pairs)
        response.lags.add(topic=topic, messages=lag)
    response.dead_letters = sum(1 for _ in waiting_letters(log))


def probe_index(stores: Stores) -> str:
    return stores.check_index()


def _probe_vectors(stores: Stores) -> str:
    """This process embeds queries, so it needs each model too."""
    description, sets = stores.vectors.check(), stores.catalog.vector_sets.all()
    for id_, collection in stores.catalog.collections.get_many(sets).items():
        try:
            encoder_for(sets[id_].model)
        except WrongState as error:
            raise WrongState(f"{collection.name} is searched by words alone: {error}") from None
        if sets[id_].error:
            raise WrongState(f"{collection.name} cannot be embedded: {sets[id_].error}")
    return ", ".join([description, *sorted({own.model.name for own in sets.values()})])


def _probe_state(stores: Stores, response: GetSystemResponse) -> str:
    response.workers.extend(live_workers(stores.catalog))
    for job_id, record in stores.catalog.live_jobs.all().items():
        if record.job.state == Job.RUNNING:
            counters = stores.state.counters(job_id)
            response.running_jobs += 1
            response.pending_urls += sum(counters.get(stage, 0) for stage in STAGES)
    return stores.state.check()
