"""Gives jobs their runs and verdicts, and turns rows that said "gone" into proposals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from trawline.crawl.accounting import amounts_of
from trawline.crawl.reasons import Reason
from trawline.storage.ended_jobs import chain_id
from trawline.storage.ports.index import RowFilter, all_rows
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, Job
from trawline.v1.pipeline_pb2 import (
    Collection,
    DecisionTask,
    JobRecord,
    LastSeen,
    Row,
    Secrets,
    Task,
)
from trawline_api.jobs.saved_crawls import save_crawl
from trawline_api.keys.signed_in import note_signed_in
from trawline_api.sweeper.refresh.doubts import failure_at
from trawline_api.sweeper.refresh.redirects import targets_of
from trawline_api.sweeper.verdict import give_verdict


def update_job(stores: Stores, job_id: str, change: Callable[[JobRecord], None]) -> None:
    """A job that has just ended is in both tables."""
    for table in (stores.catalog.live_jobs, stores.catalog.ended_jobs):
        table.update(job_id, change)


def number_runs(stores: Stores) -> dict[str, int]:
    """Returns the run in which each job started."""
    records = {record.job.id: record for record in stores.catalog.jobs()}
    started: dict[str, list[Job]] = defaultdict(list)
    for record in sorted(records.values(), key=lambda record: record.job.start_time):
        started[record.collection_id] += [record.job] if record.job.start_time else []
    for record in records.values():
        first = record
        while first.retry_of in records:
            first = records[first.retry_of]
        first_id = (first.retry_of or first.job.id) if record.retry_of else ""
        run = _last_run(record.job, started[record.collection_id])
        update_job(stores, record.job.id, partial(_set_run, run, first_id))
    for collection_id, jobs in started.items():
        stores.catalog.collections.update(collection_id, partial(_set_runs, len(jobs) + 1))
    return {job.id: run for jobs in started.values() for run, job in enumerate(jobs, 1)}


def _last_run(job: Job, started: list[Job]) -> int:
    if job.end_time:
        return sum(other.start_time < job.end_time for other in started)
    if job.state == Job.RUNNING:  # It may have been resumed after later ones.
        return len(started) + 1
    return sum(other.start_time <= job.start_time for other in started)


def _set_run(run: int, first_job_id: str, record: JobRecord) -> None:
    record.run, record.first_job_id = run, first_job_id


def _set_runs(runs: int, collection: Collection) -> None:
    collection.runs = runs


def upgrade_job(stores: Stores, collection: Collection, record: JobRecord) -> None:
    job, ledger = record.job, stores.index.ledger
    for rows in all_rows(ledger, job.id, RowFilter(reason=Reason.REDIRECT)):
        if named := [_with_target(row) for row in rows if not row.correction and row.record.detail]:
            ledger.add(named)
    ledger.refresh()
    may_remove = not job.end_time or (
        job.changes.held_back and _is_latest(stores, collection, record)
    )
    removals = _propose_removals(stores, record) if may_remove else 0
    if job.end_time:
        failed = (row for rows in all_rows(ledger, job.id, RowFilter(FAILED)) for row in rows)
        counters = Counter[str]()
        for row in failed:
            counters.update(amounts_of(row))
        give_verdict(stores, job, counters)
    elif record.proposals_judged:
        job.changes.removed = removals
    update_job(stores, job.id, lambda current: current.job.CopyFrom(job))


def _with_target(row: Row) -> Row:
    """Format 1 had it only in the words "to URL"."""
    row.record.redirect = row.record.detail.split()[1].removesuffix(",")
    row.correction = 1
    return row


def _is_latest(stores: Stores, collection: Collection, record: JobRecord) -> bool:
    latest = stores.catalog.find_job(collection.latest_job_id)
    return latest is not None and chain_id(latest) == chain_id(record)


def _propose_removals(stores: Stores, record: JobRecord) -> int:
    count = 0
    for rows in all_rows(stores.index.ledger, record.job.id, RowFilter()):
        rows = [row for row in rows if row.gone]
        stored = stores.index.documents.get([(record.collection_id, r.record.url) for r in rows])
        gone = [
            _removal(record, row)
            for row, document in zip(rows, stored, strict=True)
            if document and not document.absent and document.fetch_time < row.record.close_time
            if not _was_found_later(stores, record, row)
        ]
        targets = targets_of(stores, gone)
        gone = [
            seen for seen in gone if not (seen.url in targets and failure_at(targets[seen.url]))
        ]
        stores.index.last_seen.put(gone)
        count += len(gone)
    return count


def _was_found_later(stores: Stores, record: JobRecord, row: Row) -> bool:
    """While this job was paused, by the collection's latest."""
    collection = stores.catalog.collections.get(record.collection_id)
    [later] = stores.index.ledger.get(
        [(collection.latest_job_id if collection else "", row.record.url)]
    )
    return bool(later and later.read and not later.gone)


def _removal(record: JobRecord, row: Row) -> LastSeen:
    said = row.record
    seen = LastSeen(
        collection_id=record.collection_id, url=said.url, run=record.run, visit=row.visit
    )
    seen.step, seen.seen_time = (
        LastSeen.HELD if record.job.end_time else LastSeen.PROPOSED,
        said.close_time,
    )
    proposal, fetched = seen.proposal, seen.proposal.fetched
    proposal.job_id, proposal.removes, proposal.redirect = chain_id(record), True, said.redirect
    proposal.reason, proposal.detail = said.reason, said.detail
    fetched.job_id, fetched.collection_id, fetched.run = (
        record.job.id,
        record.collection_id,
        record.run,
    )
    fetched.link.url = fetched.prior.url = said.url
    return seen


def save_last_crawl(stores: Stores, newest_first: Sequence[JobRecord]) -> None:
    catalog = stores.catalog
    for collection_id in {r.collection_id for r in newest_first if r.has_credentials}:
        note_signed_in(catalog, collection_id, confirmed=True)
    for record in newest_first:
        if not record.retry_of and (seeds := catalog.seeds.get(record.job.id)):
            save_crawl(stores, record, seeds, catalog.secrets.get(record.job.id) or Secrets())
            return


def upgrade_tasks(stores: Stores) -> None:
    for task_id, task in stores.catalog.tasks.all().items():
        if task.confirm_removals and (record := stores.catalog.find_job(task.confirm_removals)):
            decision = DecisionTask(
                job_id=record.job.id, confirm=True, removed=record.job.changes.held_back
            )
            stores.catalog.tasks.put(task_id, Task(decision=decision))
        elif task.confirm_removals:
            stores.catalog.tasks.delete(task_id)
