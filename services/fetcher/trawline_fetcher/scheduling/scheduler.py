"""Keeps queues filled from State and their results flowing to the log.

One cycle at a time talks to the stores, so an entry is never loaded again between its result
being published and its leaving the queue.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from trawline.runtime import metrics
from trawline.runtime.worker import Worker
from trawline.v1.crawl_pb2 import Job
from trawline_fetcher.http.client import Network
from trawline_fetcher.http.cookies import CookieJar
from trawline_fetcher.http.session import Session, site_of
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.throttles import Throttles
from trawline_fetcher.scheduling import storage
from trawline_fetcher.scheduling.host_queue import Done, HostQueue
from trawline_fetcher.scheduling.leases import Leases

T = TypeVar("T")

_MAX_QUEUES = 1024
_ENTRIES_PER_JOB = 4096
_WINDOW_SIZES = (8, 512)
# A job whose results wait in the log gets no new work, so that other jobs never wait long there.
_MAX_UNCLOSED = 3000
_SURVEY_SECONDS = 0.1
_RESCAN_SECONDS = 1.0
_GATHER_SECONDS = 0.04
_DRAIN_SECONDS = 3


@dataclass(slots=True)
class _Job:
    session: Session
    running: bool = True
    queues: dict[str, HostQueue] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)
    # State may hold hosts that have no queue.
    crowded: bool = True
    scanned: float = 0


class Scheduler:
    def __init__(self, worker: Worker, leases: Leases, network: Network) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._leases = leases
        self._network = network
        self._hosts = Throttles(network, worker.settings.concurrency)
        self._jobs: dict[str, _Job] = {}
        self._done: list[Done] = []
        self._arrivals: list[tuple[str, str, int]] = []
        self._wake = asyncio.Event()
        self._usable: frozenset[int] = frozenset()
        self._leaving_since: dict[int, float] = {}
        self._surveyed = self._tidied = 0.0

    def note_arrivals(self, queues: Iterable[tuple[str, str, int]]) -> None:
        """These job, host and partition queues have new entries."""
        self._arrivals += queues
        self._wake.set()

    async def run(self) -> None:
        """Returns once the worker has been told to stop and every partition is handed over."""
        while not self._worker.stop.is_set() or self._leases.leaving():
            await self._rest()
            started = monotonic()
            is_due = started > self._surveyed + _SURVEY_SECONDS or self._worker.stop.is_set()
            if is_due or self._has_strange_arrival():
                await self._survey()
            self._open_arrivals()
            results = await self._hand_in()
            for job in list(self._jobs.values()):
                await self._top_up(job)
            if results > 4:
                await asyncio.sleep(_GATHER_SECONDS - (monotonic() - started))

    async def _rest(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SURVEY_SECONDS * (1 if self._jobs else 3)):
                await self._wake.wait()
        self._wake.clear()

    async def _blocking(self, step: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(self._worker.patiently, partial(step, *arguments))

    def _has_strange_arrival(self) -> bool:
        return any(job_id not in self._jobs for job_id, *_ in self._arrivals)

    async def _survey(self) -> None:
        """Follow changes in the jobs and in the partitions that we own."""
        self._surveyed = monotonic()
        live = await self._blocking(self._stores.catalog.live_jobs.all)
        for job_id, record in live.items():
            if record.job.state == Job.RUNNING and job_id not in self._jobs:
                session = await self._blocking(storage.load_session, self._stores, record)
                self._jobs[job_id] = _Job(session)
        usable = self._leases.usable()
        for job_id, job in list(self._jobs.items()):
            running = job_id in live and live[job_id].job.state == Job.RUNNING
            if running:
                job.session.run, job.session.refresh = live[job_id].run, live[job_id].refresh
                job.counters = await self._blocking(self._stores.state.counters, job_id)
                job.crowded |= not job.running or bool(usable - self._usable)
            elif not job.queues:
                self._hosts.forget_job(job_id)
                del self._jobs[job_id]
            job.running = running
        self._usable = usable
        await self._let_go()

    async def _let_go(self) -> None:
        now, queues = monotonic(), self._open_queues()
        self._leaving_since = {p: self._leaving_since.get(p, now) for p in self._leases.leaving()}
        for queue in queues:
            overdue = now > self._leaving_since.get(queue.partition, now) + _DRAIN_SECONDS
            if (
                queue.partition not in self._usable
                or not self._jobs[queue.downloader.session.id].running
            ):
                queue.halt(abort=overdue or not self._leases.holds(queue.partition))
        if drained := set(self._leaving_since) - {queue.partition for queue in queues}:
            await self._hosts.disconnect(drained)
            await self._blocking(self._leases.release, drained)
        if now > self._tidied + _RESCAN_SECONDS:
            self._tidied = now
            metrics.OPEN_HOSTS.set(len(queues))
            await self._hosts.tidy({queue.name for queue in queues})

    def _open_queues(self) -> list[HostQueue]:
        return [queue for job in self._jobs.values() for queue in job.queues.values()]

    def _open_arrivals(self) -> None:
        arrivals, self._arrivals = self._arrivals, []
        for job_id, host, partition in arrivals:
            if job := self._jobs.get(job_id):
                self._open(job, host, partition)

    def _open(self, job: _Job, name: str, partition: int) -> None:
        if (queue := job.queues.get(name)) and not queue.halted:
            queue.has_more = True
        elif queue or len(job.queues) >= _MAX_QUEUES:
            job.crowded = True
        elif job.running and partition in self._usable:
            host = self._hosts.get(name, partition, self._leases.since(partition))
            downloader = Downloader(
                job.session, host, self._network, partial(self._leases.holds, partition)
            )
            downloader.apply_limits()
            job.queues[name] = HostQueue(downloader, name, partition, self._report)

    def _report(self, done: Done) -> None:
        self._done.append(done)
        self._wake.set()

    async def _hand_in(self) -> int:
        """An entry leaves its queue only once its result is confirmed in the log."""
        done, self._done = self._done, []
        if done:
            results = [item.fetched for item in done]
            # A redirect's cookies must be stored before another fetcher can get its target.
            if notes := self._notes(done):
                await self._blocking(storage.save_notes, self._stores, notes)
            await self._blocking(storage.publish, self._stores, results)
            await self._blocking(storage.dequeue, self._stores, results)
            self._worker.handled += len(done)
        for queue, entry, _ in done:
            queue.entries.discard(entry)
        return len(done)

    def _notes(self, done: list[Done]) -> dict[str, dict[str, bytes]]:
        notes: dict[str, dict[str, bytes]] = defaultdict(dict)
        for queue in {item.queue for item in done}:
            session = queue.downloader.session
            if queue.pages:
                notes[session.id][storage.pages_key(queue.name)] = b"%d" % queue.pages
            while session.changed_jars:
                site = session.changed_jars.pop()
                notes[session.id][storage.cookies_key(site)] = session.jars[site].dumps()
        return notes

    async def _top_up(self, job: _Job) -> None:
        job.queues = {name: queue for name, queue in job.queues.items() if not queue.is_finished()}
        if not job.running or job.counters.get("fetched", 0) > _MAX_UNCLOSED:
            return
        await self._rescan(job)
        size = _ENTRIES_PER_JOB // max(1, len(job.queues))
        size = min(max(size, _WINDOW_SIZES[0]), _WINDOW_SIZES[1])
        queues = {name: queue for name, queue in job.queues.items() if queue.wants(size)}
        if not queues:
            return
        session = job.session
        windows = {n: storage.Window(size, frozenset(queue.entries)) for n, queue in queues.items()}
        refills, notes = await self._blocking(storage.refill, self._stores, session, windows)
        _load_jars(session, notes, job.queues)
        for name, queue in queues.items():
            if queue.pages is None:
                queue.pages = int(notes.get(storage.pages_key(name), 0))
            queue.has_more = refills[name].has_more
            queue.add(refills[name].queued)

    async def _rescan(self, job: _Job) -> None:
        """Find queues that we were not told of: a last owner's, or those we had no room for."""
        due = monotonic() > job.scanned + _RESCAN_SECONDS
        has_room = len(job.queues) <= _MAX_QUEUES * 3 // 4
        unseen = job.counters.get("queued", 0) > sum(len(x.entries) for x in job.queues.values())
        if not (has_room and (job.crowded or (due and unseen))):
            return
        job.crowded, job.scanned = False, monotonic()
        for host, partition in await self._blocking(self._queues, job.session.id):
            self._open(job, host, partition)

    def _queues(self, job_id: str) -> list[tuple[str, int]]:
        found: list[tuple[str, int]] = []
        for partition in self._usable:
            if len(found) <= 2 * _MAX_QUEUES:
                hosts = self._stores.state.hosts(job_id, partition, _MAX_QUEUES + 1)
                found += [(host, partition) for host in hosts]
        return found


def _load_jars(session: Session, notes: dict[str, bytes], queues: dict[str, HostQueue]) -> None:
    if len(session.jars) > 4 * _MAX_QUEUES:
        sites = session.changed_jars | {site_of(f"http://{name}/") for name in queues}
        session.jars = {site: jar for site, jar in session.jars.items() if site in sites}
    for key, value in notes.items():
        kind, _, site = key.partition(":")
        if kind == "cookies" and site not in session.changed_jars:
            session.jars[site] = CookieJar.loads(value)
