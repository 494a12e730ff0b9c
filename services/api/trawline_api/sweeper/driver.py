"""Takes one job through its phases."""

import time
from collections.abc import Callable, Mapping, Sequence

from trawline.crawl.accounting import READ, settle
from trawline.crawl.links import dispatch, new_row
from trawline.crawl.reasons import Reason
from trawline.runtime.worker import Worker
from trawline.storage.ports.state import ACTIVE, KEPT, LAST_RESORT, Stage
from trawline.v1.crawl_pb2 import SKIPPED, Job
from trawline.v1.pipeline_pb2 import JobRecord, Link
from trawline_api.sweeper import finish, seeding

_RELEASE_AT_ONCE = 2000
_STUCK_SECONDS = 5.0


class Driver:
    def __init__(self, worker: Worker, job_id: str, is_leading: Callable[[], bool]) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._job_id = job_id
        self._is_leading = is_leading
        self._counters: Mapping[str, int] = {}
        self._moved = time.monotonic()
        self._claimed_moved = 0.0
        self._patience = _STUCK_SECONDS

    def run(self) -> None:
        """Returns when the job has ended or is not running."""
        while self._is_leading():
            record = self._stores.catalog.live_jobs.get(self._job_id)
            if record is None or record.job.state in (Job.QUEUED, Job.PAUSED):
                return
            if record.phase == JobRecord.ENDED:
                finish.clear_away(self._stores, record)
            elif self._step(record):
                self._advance(record.phase)

    def _step(self, record: JobRecord) -> bool:
        """True when the phase is complete."""
        match record.phase:
            case JobRecord.SEEDING:
                seeding.claim_seeds(self._stores, record)
            case JobRecord.RECHECKING:
                counters = self._stores.state.counters(self._job_id)
                cut_short = counters.get(KEPT, 0) >= record.job.options.max_pages
                if record.job.state == Job.RUNNING and counters.get(READ) and not cut_short:
                    seeding.claim_unlinked_pages(self._stores, record)
            case JobRecord.CLOSING:
                finish.last_step(self._stores, record)
                return False
            case _:
                return self._tend(record.job)
        return True

    def _advance(self, phase: int) -> None:
        def advance(record: JobRecord) -> None:
            if record.phase == phase and record.job.state in (Job.RUNNING, Job.CANCELLED):
                unlinked = record.refresh and not record.retry_of
                skip = phase == JobRecord.CRAWLING and not unlinked
                record.phase = JobRecord.CLOSING if skip else JobRecord.Phase.ValueType(phase + 1)

        self._stores.catalog.live_jobs.update(self._job_id, advance)

    def _tend(self, job: Job) -> bool:
        """True when no URL is open. Only an open URL can lead to another, so that is final."""
        counters = self._stores.state.counters(job.id)
        held = counters.get("held", 0)
        active = sum(counters.get(stage, 0) for stage in ACTIVE)
        if not held and not active:
            return True
        if job.state == Job.CANCELLED:
            self._skip(("held", "claimed", "queued"), Reason.CANCELLED, "")
        elif (
            held and (not active or job.options.depth < 0) and self._release(job, counters, active)
        ):
            return False
        else:
            self._resend_if_stuck(counters)
        self._nap(counters, active)
        return False

    def _release(self, job: Job, counters: Mapping[str, int], active: int) -> bool:
        """Open the next level, or take up the room that the page limit has left."""
        state, options = self._stores.state, job.options
        shallowest = state.held_depth(job.id) or 0
        depth = shallowest if options.depth > 0 else LAST_RESORT - 1
        if not active and state.counters(job.id) != counters:
            return True  # We were frozen, and `depth` may be a level that is not yet due.
        room = options.max_pages - counters.get(KEPT, 0) - active
        if not active and (room <= 0 or 0 < options.depth < depth or shallowest == LAST_RESORT):
            self._skip(("held",), Reason.PAGE_LIMIT, f"--max-pages {options.max_pages}")
            return True
        while room > 0 and (
            entries := state.release(job.id, depth, options.max_pages, _RELEASE_AT_ONCE)
        ):
            self._stores.log.publish(dispatch(job.id, entries))
            room = room - len(entries) if len(entries) == _RELEASE_AT_ONCE else 0
        return not active

    def _each_open(self, stages: Sequence[Stage], act: Callable[[list[bytes]], object]) -> None:
        cursor = ""
        while self._is_leading():
            entries, cursor = self._stores.state.entries(self._job_id, stages, cursor)
            if entries:
                act(entries)
            if not cursor:
                return

    def _skip(self, stages: Sequence[Stage], reason: Reason, detail: str) -> None:
        def skip(entries: list[bytes]) -> None:
            rows = []
            for link in map(Link.FromString, entries):
                why = (link.skip_reason, link.skip_detail) if link.skip_reason else (reason, detail)
                rows.append(new_row(self._job_id, link, SKIPPED, *why))
            settle(self._stores.index.ledger, self._stores.state, rows)

        self._each_open(stages, skip)

    def _resend_if_stuck(self, counters: Mapping[str, int]) -> None:
        """A crash between a claim and its publish leaves URLs that nobody else will send."""
        now, claimed = time.monotonic(), counters["claimed"]
        if self._counters and claimed != self._counters["claimed"]:
            self._claimed_moved, self._patience = now, _STUCK_SECONDS
        elif claimed and not self._claimed_moved:
            self._claimed_moved = now
        elif claimed and now > self._claimed_moved + self._patience:
            publish = self._stores.log.publish
            self._each_open(("claimed",), lambda found: publish(dispatch(self._job_id, found)))
            # With no fetcher running, they stay stuck; do not fill the log with copies.
            self._claimed_moved, self._patience = now, min(2 * self._patience, 600)

    def _nap(self, counters: Mapping[str, int], active: int) -> None:
        """Short when a level is about to end, since the next one waits for us to notice."""
        if counters != self._counters:
            self._counters, self._moved = counters, time.monotonic()
        quiet = time.monotonic() - self._moved
        self._worker.stop.wait(min(0.2, max(0.002, active / 4000, quiet / 10)))
