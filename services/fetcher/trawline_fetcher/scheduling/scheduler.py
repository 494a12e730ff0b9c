"""Keeps queues filled from State and their results flowing to the log.

One cycle at a time talks to the stores, so an entry is never loaded again between its result
being published and its leaving the queue.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from trawline.crawl.waiting_note import waiting_key
from trawline.errors import Unavailable
from trawline.runtime import metrics
from trawline.runtime.worker import Worker
from trawline.storage.job_secrets import note_fetcher_key
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_fetcher.clock import Clock
from trawline_fetcher.http.network import Network
from trawline_fetcher.http.session import Session
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.shared_hosts import SharedHosts
from trawline_fetcher.politeness.throttles import Throttles
from trawline_fetcher.scheduling import notes, storage
from trawline_fetcher.scheduling.active_job import ActiveJob
from trawline_fetcher.scheduling.host_queue import Done, HostQueue
from trawline_fetcher.scheduling.leases import Leases
from trawline_fetcher.scheduling.shares import WHOLE, Arrival, Share

T = TypeVar("T")

_MAX_QUEUES = 1024
_ENTRIES_PER_JOB = 4096
_WINDOW_SIZES = (8, 512)
# A job whose results wait in the log gets no new work, so that other jobs never wait long there.
_MAX_UNCLOSED = 3000
# Past this, new requests wait. They would slow the cycle that sends these results to the parser.
_MAX_UNPUBLISHED_BYTES = 4 << 20
_SURVEY_SECONDS = 0.1
_RESCAN_SECONDS = 1.0
_GATHER_SECONDS = 0.08
_DRAIN_SECONDS = 3


class Scheduler:
    def __init__(
        self, worker: Worker, leases: Leases, network: Network, clock: Clock, share: Share = WHOLE
    ) -> None:
        self._share = share
        self.open_hosts = 0
        self._worker = worker
        self._stores = worker.stores
        self._leases = leases
        self._clock = clock
        self._waiting_key = waiting_key(f"{worker.service}-{worker.stores.owner}")
        has_others = worker.settings.is_cluster or share.count > 1
        shared = SharedHosts(self._lease, leases.holds, clock) if has_others else None
        self._throttles = Throttles(network, worker.settings.host_patience_seconds, clock, shared)
        self._jobs: dict[str, ActiveJob] = {}
        self._done: list[Done] = []
        self._done_bytes = 0
        self._arrivals: list[Arrival] = []
        self._wake = asyncio.Event()
        # There is news, and to wait for more would only hold it up.
        self._urgent = asyncio.Event()
        self._usable: frozenset[int] = frozenset()
        self._leaving_since: dict[int, float] = {}
        self._surveyed = self._tidied = 0.0

    def note_arrivals(self, queues: Iterable[Arrival]) -> None:
        self._arrivals += (arrival for arrival in queues if self._share.has(arrival[1]))
        self._note_news()

    def _note_news(self, more_follows: bool = False) -> None:
        self._wake.set()
        if not more_follows and self._throttles.request_limit.is_unused():
            self._urgent.set()

    async def run(self) -> None:
        """Returns once the worker has been told to stop and every partition is handed over."""
        await self._blocking(note_fetcher_key, self._stores)
        while not self._worker.stop.is_set() or self._leases.leaving():
            await _wait(self._wake, _SURVEY_SECONDS * (1 if self._jobs else 3))
            self._wake.clear()
            self._urgent.clear()
            started = self._clock()
            is_due = started > self._surveyed + _SURVEY_SECONDS or self._worker.stop.is_set()
            if is_due or self._has_arrival_of_new_job():
                await self._survey()
            self._open_arrivals()
            await self._look_for_guests()
            results = await self._publish_results()
            for job in list(self._jobs.values()):
                await self._refill(job)
            if results > 4:  # Fuller batches cost less a page.
                await _wait(self._urgent, _GATHER_SECONDS - (self._clock() - started))

    async def _blocking(self, step: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(self._worker.patiently, partial(step, *arguments))

    async def _lease(self, names: Sequence[str], seconds: float, holder: str) -> list[bool]:
        with suppress(Unavailable):
            holder = holder or self._stores.owner
            return await asyncio.to_thread(self._stores.state.lease, names, holder, seconds)
        return [False] * len(names)

    async def _look_for_guests(self) -> None:
        if shared := self._throttles.shared:
            await shared.look_for_guests({queue.host for queue in self._open_queues()})

    def _has_arrival_of_new_job(self) -> bool:
        return any(job_id not in self._jobs for job_id, *_ in self._arrivals)

    async def _survey(self) -> None:
        """Follow changes in the jobs and in the partitions that we own."""
        self._surveyed = self._clock()
        live = await self._blocking(self._stores.catalog.live_jobs.all)
        running = {id_: record for id_, record in live.items() if record.job.state == Job.RUNNING}
        for job_id in running.keys() - self._jobs.keys():
            self._jobs[job_id] = ActiveJob(await self._load_session(running[job_id]))
        usable = self._leases.usable()
        for job_id, job in list(self._jobs.items()):
            job.needs_scan |= bool(usable - self._usable)
            await self._follow(job, running.get(job_id))
        self._usable = usable
        await self._hand_over()
        await self._tidy()

    async def _load_session(self, record: JobRecord) -> Session:
        session = await self._blocking(storage.load_session, self._stores, record)
        if session.login.url:
            from trawline_fetcher.login.keeper import Keeper  # Slow to import.
            from trawline_fetcher.login.shared import Shared

            session.keeper = Keeper(session, Shared(self._stores, session, self._blocking))
        return session

    async def _follow(self, job: ActiveJob, record: JobRecord | None) -> None:
        """There is no record if the job no longer runs."""
        job_id = job.session.id
        if record:
            job.session.run, job.session.refresh = record.run, record.refresh
            counters = await self._blocking(self._stores.state.counters, job_id)
            job.note_counters(counters, self._clock())
            job.needs_scan |= not job.running
        elif not job.queues:
            self._throttles.forget_job(job_id)
            del self._jobs[job_id]
        job.running = record is not None

    async def _hand_over(self) -> None:
        """Halt the queues that we may no longer work on, and release partitions that are quiet."""
        now, queues = self._clock(), self._open_queues()
        self._leaving_since = {p: self._leaving_since.get(p, now) for p in self._leases.leaving()}
        for queue in queues:
            overdue = now > self._leaving_since.get(queue.partition, now) + _DRAIN_SECONDS
            job = self._jobs[queue.downloader.session.id]
            if queue.partition not in self._usable or not job.running:
                queue.halt(abort=overdue or not self._leases.holds(queue.partition))
        if drained := set(self._leaving_since) - {queue.partition for queue in queues}:
            await self._throttles.disconnect(drained)
            await self._blocking(self._leases.release, drained)

    async def _tidy(self) -> None:
        if self._clock() > self._tidied + _RESCAN_SECONDS:
            self._tidied, queues = self._clock(), self._open_queues()
            metrics.OPEN_HOSTS.set(len(queues))
            self.open_hosts = len(hosts := {queue.host for queue in queues})
            await self._throttles.tidy(hosts)

    def _open_queues(self) -> list[HostQueue]:
        return [queue for job in self._jobs.values() for queue in job.queues.values()]

    def _open_arrivals(self) -> None:
        arrivals, self._arrivals = self._arrivals, []
        for job_id, host, partition in arrivals:
            if job := self._jobs.get(job_id):
                self._open(job, host, partition)

    def _open(self, job: ActiveJob, host: str, partition: int) -> None:
        if (queue := job.queues.get(host)) and not queue.halted:
            queue.has_more = True
        elif queue or len(job.queues) >= _MAX_QUEUES:
            job.needs_scan = True
        elif job.running and partition in self._usable:
            throttle = self._throttles.get(host)
            throttle.own(partition, self._leases.since(partition))
            may_send = partial(self._leases.holds, partition)
            downloader = Downloader(job.session, throttle, self._throttles, may_send)
            job.queues[host] = HostQueue(downloader, host, partition, self._report)

    def _report(self, done: Done) -> None:
        self._done.append(done)
        self._note_news(more_follows=done.queue.has_ready())
        self._done_bytes += len(done.fetched.body)
        if self._done_bytes > _MAX_UNPUBLISHED_BYTES:
            self._throttles.request_limit.hold()
            self._urgent.set()

    async def _publish_results(self) -> int:
        """An entry leaves its queue only once its result is confirmed in the log."""
        done, self._done, self._done_bytes = self._done, [], 0
        # A redirect's cookies must be stored before another fetcher can get its target.
        await self._save_notes({item.queue for item in done})
        self._throttles.request_limit.resume()
        if results := [item.fetched for item in done]:
            await self._blocking(storage.publish, self._stores, results)
            await self._blocking(storage.dequeue, self._stores, results)
            self._worker.handled += len(done)
        for queue, entry, _ in done:
            queue.entries.discard(entry)
        return len(done)

    async def _save_notes(self, queues_with_results: Iterable[HostQueue]) -> None:
        queues, unsaved = defaultdict(list), {}
        for queue in queues_with_results:
            queues[queue.downloader.session.id].append(queue)
        for job_id, job in self._jobs.items():
            own = notes.take_unsaved(job.session, queues[job_id])
            if (why := job.why_waiting(self._clock())) != job.saved_why_waiting:
                own[self._waiting_key], job.saved_why_waiting = why.encode(), why
            if own:
                unsaved[job.session] = own
        if unsaved:
            await self._blocking(storage.save_notes, self._stores, unsaved)

    async def _refill(self, job: ActiveJob) -> None:
        job.queues = {host: queue for host, queue in job.queues.items() if not queue.is_finished()}
        if not job.running or job.counters.get("fetched", 0) > _MAX_UNCLOSED:
            return
        await self._rescan(job)
        for queue in job.queues.values():
            queue.set_fair_share(math.ceil(self._throttles.network.max_requests / len(job.queues)))
        size = _ENTRIES_PER_JOB // max(1, len(job.queues))
        size = min(max(size, _WINDOW_SIZES[0]), _WINDOW_SIZES[1])
        windows = {
            host: storage.Window(size, frozenset(queue.entries), notes.keys_to_load(queue))
            for host, queue in job.queues.items()
            if queue.wants(size)
        }
        if not windows:
            return
        refills, saved = await self._blocking(storage.refill, self._stores, job.session, windows)
        notes.load_cookies(job.session, saved, job.queues)
        for host, refill in refills.items():
            queue = job.queues[host]
            notes.load_into_queue(queue, saved)
            queue.has_more = refill.has_more
            queue.add(refill.queued)

    async def _rescan(self, job: ActiveJob) -> None:
        """Find queues that we were not told of: a last owner's, or those we had no room for."""
        due = self._clock() > job.scanned + _RESCAN_SECONDS
        has_room = len(job.queues) <= _MAX_QUEUES * 3 // 4
        unseen = job.counters.get("queued", 0) > sum(len(x.entries) for x in job.queues.values())
        if not (has_room and (job.needs_scan or (due and unseen))):
            return
        job.needs_scan, job.scanned = False, self._clock()
        for host, partition in await self._blocking(self._queues, job.session.id):
            self._open(job, host, partition)
        await self._look_for_guests()

    def _queues(self, job_id: str) -> list[tuple[str, int]]:
        found: list[tuple[str, int]] = []
        for partition in self._usable:
            if len(found) <= 2 * _MAX_QUEUES:
                count = (_MAX_QUEUES + 1) * self._share.count
                hosts = self._stores.state.hosts(job_id, partition, count)
                found += [(host, partition) for host in hosts if self._share.has(host)]
        return found


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
