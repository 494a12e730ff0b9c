"""The sweeper's loop. Of all the API processes, the one that holds the lease runs it.

The loop itself only talks to State. Whatever may take long is a step, and runs on another thread.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from secrets import token_hex

from trawline.crawl.urls import host_of
from trawline.errors import Unavailable
from trawline.runtime.worker import Worker
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord, Task
from trawline_api.schedules.starting import due_collections, runs_schedules, start_refresh
from trawline_api.sweeper.driver import Driver
from trawline_api.sweeper.pruning import prune
from trawline_api.sweeper.runs import start_run
from trawline_api.sweeper.steps import Kind, Step, Steps
from trawline_api.sweeper.tasks import do_task

_SURVEY_SECONDS = 0.05
_SCHEDULE_SECONDS = 0.25
_PRUNE_SECONDS = 60
# Keeps pruning out of the way of a command's first requests.
_FIRST_PRUNE_SECONDS = 1
_STOP_SECONDS = 2
# A lease is trusted for less than its length, in case clocks run at different speeds.
_TRUSTED_SHARE = 0.8
_WORKED_ON = (Job.RUNNING, Job.CANCELLED)

log = logging.getLogger("trawline")


class Sweeper:
    def __init__(self, worker: Worker, clock: Callable[[], float] = time.monotonic) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._catalog = worker.stores.catalog
        self._clock = clock
        self._steps = Steps(worker, clock)
        self._drivers: dict[str, Driver] = {}
        self._leading_until = self._next_renewal = self._next_survey = 0.0
        self._next_schedules = 0.0
        self._next_prune = clock() + _FIRST_PRUNE_SECONDS

    def run(self) -> None:
        while not self._worker.stop.is_set():
            self._steps.ended.clear()
            self._steps.ended.wait(self._worker.patiently(self.sweep))
        self._steps.wait_until_idle(_STOP_SECONDS)
        with suppress(Unavailable):
            self._stores.state.lease(["sweeper"], self._stores.owner, 0)

    def is_leading(self) -> bool:
        return self._clock() < self._leading_until and not self._worker.stop.is_set()

    def sweep(self) -> float:
        """Start what is due. Returns the seconds until more is, unless a step ends before."""
        self._renew_lease()
        if not self.is_leading():
            return _SURVEY_SECONDS
        if self._clock() >= self._next_survey:
            self._survey_jobs()
            self._start_tasks()
            self._start_schedules()
            self._prune_if_due()
            self._next_survey = self._clock() + _SURVEY_SECONDS
        return min([self._next_survey, *self._drive_jobs()]) - self._clock()

    def _renew_lease(self) -> None:
        now, seconds = self._clock(), self._worker.settings.lease_seconds
        if now >= self._next_renewal:
            [taken] = self._stores.state.lease(["sweeper"], self._stores.owner, seconds)
            self._leading_until = now + seconds * _TRUSTED_SHARE if taken else 0
            self._next_renewal = now + (seconds / 5 if taken else 0.5)

    def _survey_jobs(self) -> None:
        """Start the oldest queued job of each idle collection, and give each job a driver."""
        live = sorted(self._catalog.live_jobs.all().values(), key=lambda r: r.job.submit_time)
        busy = {record.collection_id for record in live if record.job.state in _WORKED_ON}
        drivers = {}
        for record in live:
            job = record.job
            if job.state == Job.QUEUED and record.collection_id not in busy:
                busy.add(record.collection_id)
                start_run(self._catalog, record)
                log.info("job started on %s", job.collection, extra={"job": job.id})
                drivers[job.id] = self._new_driver(record)
            elif job.state not in (Job.QUEUED, Job.PAUSED):
                drivers[job.id] = self._drivers.get(job.id) or self._new_driver(record)
        self._drivers = drivers

    def _new_driver(self, record: JobRecord) -> Driver:
        return Driver(self._stores, record, self.is_leading, self._clock)

    def _drive_jobs(self) -> list[float]:
        """Returns when each job that has no step under way is next due."""
        for job_id, driver in self._drivers.items():
            if self._steps.is_free(job_id) and driver.due_time <= self._clock():
                with self._steps.failing_alone(job_id):
                    if step := driver.next_step():
                        self._steps.start(
                            job_id, step._replace(run=partial(self._if_leading, step))
                        )
        return [d.due_time for job_id, d in self._drivers.items() if self._steps.is_free(job_id)]

    def _if_leading(self, step: Step) -> None:
        """The lease may have gone while the step waited for a thread."""
        if self.is_leading():
            step.run()

    def _start_tasks(self) -> None:
        for task_id, task in self._catalog.tasks.all().items():
            if task.due_time <= time.time():
                run = partial(do_task, self._stores, task_id, self.is_leading)
                host = host_of(task.webhook.webhook.url) if task.HasField("webhook") else ""
                self._steps.start(task_id, Step(_kind_of(task), run, host))

    def _start_schedules(self) -> None:
        if self._clock() < self._next_schedules or not runs_schedules(self._worker):
            return
        self._next_schedules = self._clock() + _SCHEDULE_SECONDS
        for id_ in due_collections(self._catalog, time.time()):
            step = Step(Kind.SCHEDULE, partial(start_refresh, self._stores, id_, time.time))
            self._steps.start(f"schedule-{id_}", step._replace(run=partial(self._if_leading, step)))

    def _prune_if_due(self) -> None:
        if self._clock() < self._next_prune:
            return
        self._next_prune = self._clock() + _PRUNE_SECONDS
        # The lease spaces it out across restarts too: embedded, each command is one.
        if self._stores.state.lease(["pruning"], token_hex(6), _PRUNE_SECONDS - 1)[0]:
            self._steps.start(
                "pruning", Step(Kind.PRUNING, lambda: prune(self._stores, time.time()))
            )


def _kind_of(task: Task) -> Kind:
    if task.HasField("webhook"):
        return Kind.WEBHOOK_RETRY if task.webhook.attempts else Kind.WEBHOOK
    return Kind.DELETION if task.HasField("delete_collection") else Kind.TASK
