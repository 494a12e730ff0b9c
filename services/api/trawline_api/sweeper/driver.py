"""Decides what one job needs next, on its way through its phases."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from trawline.crawl.accounting import OUTCOME_NAMES, READ
from trawline.crawl.reasons import Reason
from trawline.crawl.rounds import ROUND_ZERO
from trawline.errors import Unavailable, one_line
from trawline.storage.ports.state import KEPT, STAGES, Stage
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_api.sweeper import finish, seeding
from trawline_api.sweeper.idle_hosts import IdleHosts
from trawline_api.sweeper.lost_log import lost_log_error
from trawline_api.sweeper.open_urls import OpenUrls, count_active, room_left
from trawline_api.sweeper.runs import start_run
from trawline_api.sweeper.stall import Stall
from trawline_api.sweeper.steps import Kind, Step
from trawline_api.sweeper.vectors import are_embedded

_LARGE_JOB_URLS = 10_000
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.002, 0.2
_VECTORS_PAUSE = 0.05
# How long a cancelled job waits for results that are in the log but do not move.
_CANCEL_WAIT_SECONDS = 30
_UNFETCHED: tuple[Stage, ...] = ("held", "claimed", "queued")

log = logging.getLogger("trawline")


class Driver:
    def __init__(
        self,
        stores: Stores,
        record: JobRecord,
        is_leading: Callable[[], bool],
        clock: Callable[[], float],
    ) -> None:
        self._stores = stores
        self._job_id = record.job.id
        self._urls = OpenUrls(stores, record.job, is_leading)
        self._clock = clock
        self._progress = Stall(clock, first=2, longest=10)
        # With no fetcher running, claimed URLs stay stuck; do not fill the log with copies.
        self._claimed = Stall(clock, first=5, longest=600)
        self._idle_hosts = IdleHosts(record.job, clock)
        self._most_closed = self._open = 0
        # State may have gone back to a backup while no driver watched the job.
        self._needs_recount = bool(record.job.start_time)
        # When to ask for the next step.
        self.due_time = 0.0

    def next_step(self) -> Step | None:
        """Only talks to State, so it is quick. Call it when the step before has ended."""
        record = self._stores.catalog.live_jobs.get(self._job_id)
        if record is None or record.job.state in (Job.QUEUED, Job.PAUSED):
            self.due_time = self._clock() + _LONGEST_PAUSE
            return None
        match record.phase:
            case JobRecord.SEEDING:
                return self._step(self._claim_seeds, record)
            case JobRecord.RECHECKING:
                return self._step(self._claim_unlinked_pages, record)
            case JobRecord.CLOSING if self._lacks_vectors(record):
                self.due_time = self._clock() + _VECTORS_PAUSE
                return None
            case JobRecord.CLOSING:
                return self._step(partial(finish.last_step, self._stores), record)
            case JobRecord.ENDED:
                return self._step(partial(finish.clear_away, self._stores), record)
        return self._step_for_open_urls(record)

    def _lacks_vectors(self, record: JobRecord) -> bool:
        if not record.awaits_vectors or record.job.state == Job.CANCELLED:
            return False
        return not are_embedded(self._stores.catalog, {record.collection_id: record.changes_end})

    def _step(self, work: Callable[[JobRecord], object], record: JobRecord) -> Step:
        urls = max(record.job.seed_count, self._most_closed + self._open)
        kind = Kind.LARGE_JOB if urls >= _LARGE_JOB_URLS else Kind.SMALL_JOB
        return Step(kind, partial(self._attempt, work, record))

    def _attempt(self, work: Callable[[JobRecord], object], planned: JobRecord) -> None:
        """A step is repeated after an outage, and must then see what its last attempt noted."""
        record = self._stores.catalog.live_jobs.get(self._job_id)
        if record and (record.phase, record.job.state) == (planned.phase, planned.job.state):
            record.job.ClearField("waiting")
            with self._naming_failure():
                work(record)

    @contextmanager
    def _naming_failure(self) -> Iterator[None]:
        """An outage is named in the worker's heartbeat. Any other failure is this job's alone."""
        try:
            yield
        except Unavailable:
            raise
        except Exception as error:
            self._set_waiting(f"a step keeps failing ({one_line(error)}); see the API's log")
            raise
        self._set_waiting("")

    def _set_waiting(self, why: str) -> None:
        jobs = self._stores.catalog.live_jobs
        jobs.update(self._job_id, lambda record: setattr(record.job, "waiting", why))

    def _step_for_open_urls(self, record: JobRecord) -> Step | None:
        counters = self._stores.state.counters(self._job_id)
        self._observe(counters)
        if _count_closed(counters) < self._most_closed:
            return self._step(self._carry_on_from_backup, record)
        if self._needs_recount:
            self._urls.ask_for_recount()
            self._needs_recount = False
        if not self._open:  # Only an open URL can lead to another, so this is final.
            self._end_phase(record)
            return None
        self.due_time = self._clock() + self._pause(counters)
        if counters["fetched"] and self._progress.is_due():
            return self._step(self._close_lost_urls, record)
        if record.job.state == Job.CANCELLED:
            return self._step_for_cancelled(record, counters)
        return self._step_for_running(record, counters)

    def _step_for_cancelled(self, record: JobRecord, counters: Mapping[str, int]) -> Step | None:
        stages = STAGES if self._progress.seconds() > _CANCEL_WAIT_SECONDS else _UNFETCHED
        if not any(counters[stage] for stage in stages):
            return None
        return self._step(lambda _: self._urls.skip(stages, Reason.CANCELLED), record)

    def _step_for_running(self, record: JobRecord, counters: Mapping[str, int]) -> Step | None:
        job = record.job
        if not count_active(counters):
            self._idle_hosts.restart()
            return Step(Kind.RELEASE, self._urls.release_next_level)
        if counters["claimed"] and self._claimed.is_due():
            return Step(Kind.RELEASE, self._urls.resend_claimed)
        if not counters["held"] or room_left(job, counters) <= 0:
            return None
        if job.options.depth < 0:
            return self._step_for_any_depth(record, counters)
        if not counters["fetched"] and self._progress.is_due():
            return Step(Kind.RELEASE, self._urls.release_around_waiting_hosts)
        return None

    def _step_for_any_depth(self, record: JobRecord, counters: Mapping[str, int]) -> Step | None:
        if (self._stores.state.held_depth(self._job_id) or 0) <= ROUND_ZERO:
            # An adaptive job's links wait until its sitemaps are read.
            return None if record.overdue_time else Step(Kind.RELEASE, self._urls.release_any_depth)
        if self._idle_hosts.is_due(counters, self._progress.seconds()):
            return Step(Kind.RELEASE, self._urls.release_idle_hosts)
        return None

    def _observe(self, counters: Mapping[str, int]) -> None:
        self._progress.watch(counters)
        self._claimed.watch(counters.get("claimed"))
        self._open = sum(counters.get(stage, 0) for stage in STAGES)
        self._most_closed = max(self._most_closed, _count_closed(counters))

    def _pause(self, counters: Mapping[str, int]) -> float:
        """Short when a level is about to end, since the next one waits for us to notice."""
        wanted = max(count_active(counters) / 4000, self._progress.seconds() / 10)
        return min(max(wanted, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def _claim_seeds(self, record: JobRecord) -> None:
        stores = self._stores
        if record.refresh and (error := lost_log_error(stores, record.collection_id)):
            stores.state.begin(self._job_id)
            stores.catalog.live_jobs.update(self._job_id, lambda r: setattr(r.job, "error", error))
        else:
            seeding.claim_seeds(stores, record)
        self._end_phase(record)

    def _claim_unlinked_pages(self, record: JobRecord) -> None:
        counters = self._stores.state.counters(self._job_id)
        cut_short = counters.get(KEPT, 0) >= record.job.options.max_pages
        if record.job.state == Job.RUNNING and counters.get(READ) and not cut_short:
            seeding.claim_unlinked_pages(self._stores, record)
        self._end_phase(record)

    def _end_phase(self, record: JobRecord) -> None:
        def advance(current: JobRecord) -> None:
            if current.phase == record.phase and current.job.state in (Job.RUNNING, Job.CANCELLED):
                current.phase = _phase_after(current)

        self._stores.catalog.live_jobs.update(self._job_id, advance)

    def _close_lost_urls(self, record: JobRecord) -> None:
        if not (lost := self._urls.find_lost(record.collection_id)):
            return
        self._carry_on_from_backup(record)
        if record.job.state == Job.CANCELLED:
            self._urls.skip(("fetched",), Reason.CANCELLED)
        else:
            self._urls.fetch_again(lost)

    def _carry_on_from_backup(self, record: JobRecord) -> None:
        """The index has pages and rows that State has forgotten, as it has for a resumed job."""
        log.warning("a store has gone back to an earlier state", extra={"job": self._job_id})
        self._urls.ask_for_recount()
        if record.job.state == Job.RUNNING:
            start_run(self._stores.catalog, record)
        self._most_closed = 0


def _count_closed(counters: Mapping[str, int]) -> int:
    return sum(counters.get(name, 0) for name in OUTCOME_NAMES.values())


def _phase_after(record: JobRecord) -> JobRecord.Phase.ValueType:
    rechecks = record.refresh and not record.retry_of
    if record.phase == JobRecord.CRAWLING and not rechecks:
        return JobRecord.CLOSING
    return JobRecord.Phase.ValueType(record.phase + 1)
