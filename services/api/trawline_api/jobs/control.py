"""Reading and steering jobs."""

import time
from collections.abc import Iterator

from trawline.crawl.accounting import fill_counts
from trawline.crawl.links import new_row
from trawline.crawl.reasons import REASONS
from trawline.errors import InvalidInput, WrongState, quoted
from trawline.rpc.json_format import enum_name
from trawline.runtime.worker_settings import check_job_settings, noted_settings
from trawline.storage.ports.index import RowFilter
from trawline.storage.ports.state import STAGES
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ListUrlsRequest, ListUrlsResponse
from trawline.v1.crawl_pb2 import PENDING, Job
from trawline.v1.pipeline_pb2 import JobRecord, Link
from trawline_api.jobs.waiting import why_waiting
from trawline_api.validation import checked_limit

# A watcher also hears this often when nothing changes, so that one who has left is noticed.
_KEEPALIVE_SECONDS = 2
_CLOSED, _OPEN = "closed:", "open:"


def job_view(stores: Stores, record: JobRecord) -> Job:
    """The job with its counts as they are now."""
    job = record.job
    if record.phase == JobRecord.ENDED:
        return job
    counters = stores.state.counters(job.id)
    if not counters and record.phase != JobRecord.SEEDING:
        return stores.catalog.job(job.id).job  # It ended between the two reads.
    fill_counts(job, counters)
    job.waiting = why_waiting(stores, record) or job.waiting
    if record.phase == JobRecord.SEEDING:
        unclaimed = max(0, job.seed_count - job.counts.discovered)
        job.counts.pending += unclaimed
        job.counts.discovered += unclaimed
    return job


def status(stores: Stores, job_id: str) -> Job:
    return job_view(stores, stores.catalog.job(job_id))


def watch(stores: Stores, job_id: str) -> Iterator[Job]:
    last, told = None, 0.0
    while True:
        job = status(stores, job_id)
        if job != last or time.monotonic() > told + _KEEPALIVE_SECONDS:
            last, told = job, time.monotonic()
            yield job
        if job.end_time:
            return
        time.sleep(0.02 if job.counts.pending < 20 and job.state != Job.PAUSED else 0.1)


def resume(stores: Stores, job_id: str) -> Job:
    job = stores.catalog.job(job_id).job
    if job.state == Job.PAUSED:
        check_job_settings(job, noted_settings(stores.state), f"`trawline cancel {job_id}`")
    return change_state(stores, job_id, Job.QUEUED, "resumed")


def change_state(stores: Stores, job_id: str, new: Job.State.ValueType, verb: str) -> Job:
    def change(record: JobRecord) -> None:
        job = record.job
        in_time = record.phase < JobRecord.CLOSING or (
            record.awaits_vectors and new == Job.CANCELLED
        )
        steerable = in_time and job.state != Job.CANCELLED
        if steerable and (new != Job.QUEUED or job.state == Job.PAUSED):
            job.state = new

    record = stores.catalog.live_jobs.update(job_id, change) or stores.catalog.job(job_id)
    state = record.job.state
    if state != new and (new, state) != (Job.QUEUED, Job.RUNNING):
        now = "finishing" if state == Job.RUNNING else enum_name(Job.State, state)
        raise WrongState(f"job {job_id} is {now}, so it cannot be {verb}")
    return job_view(stores, record)


def list_urls(stores: Stores, request: ListUrlsRequest) -> ListUrlsResponse:
    """The ledger's rows, and then the open URLs, which have none yet."""
    record = stores.catalog.job(request.job_id)
    limit = checked_limit(request.limit, 1000, 10_000)
    if request.reason:
        _check_reason(stores, record, request.reason)
    outcome = request.outcome if request.HasField("outcome") else None
    is_live = record.phase != JobRecord.ENDED
    cursor = request.cursor or (_OPEN if outcome == PENDING else _CLOSED)
    if cursor.startswith(_OPEN):
        return _pending(stores, request.job_id, cursor.removeprefix(_OPEN))
    if not cursor.startswith(_CLOSED):
        raise InvalidInput("the cursor is not one that ListUrls gave")
    ledger = stores.index.ledger
    if is_live and not request.cursor:
        ledger.refresh()
    where = RowFilter(outcome, request.reason)
    rows, more = ledger.page(request.job_id, where, cursor.removeprefix(_CLOSED), limit)
    then = _OPEN if is_live and outcome is None and not request.reason else ""
    return ListUrlsResponse(urls=[r.record for r in rows], cursor=_CLOSED + more if more else then)


def _check_reason(stores: Stores, record: JobRecord, reason: str) -> None:
    """Catches a misspelling. A newer version's reason passes if the job has it."""
    if reason in REASONS or any(own.reason == reason for own in job_view(stores, record).reasons):
        return
    if not stores.index.ledger.page(record.job.id, RowFilter(None, reason), "", 1)[0]:
        known = ", ".join(sorted(REASONS))
        raise InvalidInput(f"unknown reason {quoted(reason)}; the reasons are {known}")


def _pending(stores: Stores, job_id: str, cursor: str) -> ListUrlsResponse:
    entries, more = stores.state.entries(job_id, STAGES, cursor)
    rows = (new_row(job_id, link, PENDING) for link in map(Link.FromString, entries))
    return ListUrlsResponse(urls=[row.record for row in rows], cursor=_OPEN + more if more else "")
