"""The sweeper's loop. Of all the API processes, the one that holds the lease runs it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from trawline.errors import Unavailable
from trawline.runtime.worker import Stopping, Worker
from trawline.storage.ports.log import Topic
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection, JobRecord
from trawline_api.sweeper.driver import Driver
from trawline_api.sweeper.tasks import do_task

_LOOK_SECONDS = 0.05
_TRIM_SECONDS = 60
_FORGET_WORKER_SECONDS = 60

log = logging.getLogger("trawline")


class Sweeper:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._catalog = worker.stores.catalog
        self._threads: dict[str, threading.Thread] = {}
        self._leading_until = self._next_renewal = 0.0
        self._next_trim = time.monotonic() + _TRIM_SECONDS

    def run(self) -> None:
        self._worker.repeat(self._sweep, _LOOK_SECONDS)
        deadline = time.monotonic() + 2
        for thread in self._threads.values():
            thread.join(max(0, deadline - time.monotonic()))
        with suppress(Unavailable):
            self._stores.state.lease(["sweeper"], self._stores.owner, 0)

    def is_leading(self) -> bool:
        return time.monotonic() < self._leading_until and not self._worker.stop.is_set()

    def _sweep(self) -> None:
        self._renew()
        if not self.is_leading():
            return
        self._threads = {name: t for name, t in self._threads.items() if t.is_alive()}
        live = sorted(self._catalog.live_jobs.all().values(), key=lambda r: r.job.submit_time)
        busy = {r.collection_id for r in live if r.job.state in (Job.RUNNING, Job.CANCELLED)}
        for record in live:
            if record.job.state == Job.QUEUED and record.collection_id not in busy:
                busy.add(record.collection_id)
                self._start(record)
            elif record.job.state in (Job.QUEUED, Job.PAUSED):
                continue
            self._spawn(record.job.id, Driver(self._worker, record.job.id, self.is_leading).run)
        for task_id, task in self._catalog.tasks.all().items():
            if task.due_time <= time.time():
                self._spawn(task_id, partial(do_task, self._stores, task_id, self.is_leading))
        if time.monotonic() > self._next_trim:
            self._next_trim = time.monotonic() + _TRIM_SECONDS
            self._spawn("trim", self._trim)

    def _renew(self) -> None:
        now, seconds = time.monotonic(), self._worker.settings.lease_seconds
        if now >= self._next_renewal:
            [taken] = self._stores.state.lease(["sweeper"], self._stores.owner, seconds)
            self._leading_until = now + seconds * 0.8 if taken else 0
            self._next_renewal = now + (seconds / 5 if taken else 0.5)

    def _start(self, record: JobRecord) -> None:
        job_id = record.job.id

        def join(collection: Collection) -> None:
            collection.first_job_id = collection.first_job_id or job_id
            collection.latest_job_id = job_id
            collection.runs += 1
            if record.rules and not record.job.start_time:
                del collection.rules[:]
                collection.rules.extend(record.rules)

        collection = self._catalog.collections.update(record.collection_id, join)

        def run(current: JobRecord) -> None:
            if current.job.state == Job.QUEUED:
                current.job.state = Job.RUNNING if collection else Job.CANCELLED
                current.run = collection.runs if collection else 0
                resumed = bool(current.job.start_time)
                current.refresh = resumed or bool(collection and collection.first_job_id != job_id)
                current.job.start_time = current.job.start_time or time.time()

        self._catalog.live_jobs.update(job_id, run)
        log.info("job started on %s", record.job.collection, extra={"job": job_id})

    def _spawn(self, name: str, step: Callable[[], object]) -> None:
        """A thread each, so that no job waits behind another's long step."""

        def guarded() -> None:
            try:
                self._worker.patiently(step)
            except Stopping:
                pass
            except Exception:
                log.exception("the sweeper's work on %s failed, and will be tried again", name)
                self._worker.stop.wait(5)

        if name not in self._threads:
            self._threads[name] = threading.Thread(target=guarded, daemon=True)
            self._threads[name].start()

    def _trim(self) -> None:
        self._stores.log.trim()
        for collection_id in self._catalog.retired_collections.all():  # Pages that came late.
            self._stores.log.compact(Topic.PAGES, collection_id.encode())
        cutoff = time.time() - _FORGET_WORKER_SECONDS
        workers = self._catalog.workers
        workers.delete(*(id_ for id_, w in workers.all().items() if w.seen_time < cutoff))
