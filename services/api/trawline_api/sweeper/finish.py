"""A job's last step: removals, duplicates, and making everything searchable."""

import json
import logging
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

from trawline.crawl.accounting import GONE, READ, REVISITS, amounts_of, fill_counts
from trawline.crawl.documents import page_key
from trawline.crawl.links import MAX_REDIRECTS
from trawline.crawl.reasons import REASONS, Reason
from trawline.rpc.json_format import to_plain
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.index import RowFilter, all_rows
from trawline.storage.ports.log import Message, Topic
from trawline.storage.ports.state import OVERFLOW
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, Job, Webhook
from trawline.v1.pipeline_pb2 import Fetched, JobRecord, Link, Row, Task, WebhookTask
from trawline_api.sweeper.duplicates import mark_duplicates

# A refresh holds its removals back when they are at least this many, and this share.
_MANY_REMOVALS = 5
_LARGE_SHARE = 0.3

log = logging.getLogger("trawline")


def last_step(stores: Stores, record: JobRecord) -> None:
    job = record.job
    stores.index.ledger.refresh()
    stores.index.documents.refresh()
    counters = _final_counters(stores, job.id)
    fill_counts(job, counters)
    if job.state != Job.CANCELLED:
        job.state = Job.FINISHED if counters.get(READ) or record.retry_of else Job.FAILED
        if counters.get(GONE):
            _decide_removals(stores, record)
    if job.state == Job.FAILED:
        job.error = _why_nothing_was_read(stores, job.id)
    dropped = any(count.reason == Reason.DROPPED for count in job.reasons)
    if job.counts.indexed or job.changes.removed or dropped:
        mark_duplicates(stores.index.documents, record.collection_id)
    job.end_time, record.phase = time.time(), JobRecord.ENDED

    def end(current: JobRecord) -> None:
        if current.phase == JobRecord.CLOSING:
            current.CopyFrom(record)

    stores.catalog.live_jobs.update(job.id, end)
    log.info("job %s", Job.State.Name(job.state).lower(), extra={"job": job.id})


def _final_counters(stores: Stores, job_id: str) -> dict[str, int]:
    counters = stores.state.counters(job_id)
    if not counters.get(REVISITS):
        return counters
    recount = Counter({OVERFLOW: counters.get(OVERFLOW, 0)})
    for rows in all_rows(stores.index.ledger, job_id, RowFilter()):
        for row in rows:
            recount.update(amounts_of(row))
    return recount


def _decide_removals(stores: Stores, record: JobRecord) -> None:
    job = record.job
    if not (gone := sum(map(len, _gone_rows(stores, record)))):
        return
    if not record.removals_approved:
        before = stores.index.documents.sizes().get(record.collection_id, 0) - job.changes.added
        if job.state == Job.FAILED or (gone >= _MANY_REMOVALS and gone > before * _LARGE_SHARE):
            job.changes.held_back = gone
            return
        # Noted first: after a crash halfway, the rest would look like a larger share.
        stores.catalog.live_jobs.update(job.id, lambda r: setattr(r, "removals_approved", True))
    job.changes.removed = apply_removals(stores, record)


def _gone_rows(stores: Stores, record: JobRecord) -> Iterator[list[Row]]:
    """A page that has "moved" to a login form is behind a wall, and not gone."""
    for rows in all_rows(stores.index.ledger, record.job.id, RowFilter()):
        walled = _redirected_to_login(stores, record, rows)
        yield [row for row in rows if row.record.url not in walled]


def _redirected_to_login(stores: Stores, record: JobRecord, rows: list[Row]) -> set[str]:
    walled, reached = set[str](), {row.record.url: row.record for row in rows}
    for _ in range(MAX_REDIRECTS):
        targets = {
            url: step.detail.removeprefix("to ")
            for url, step in reached.items()
            if step.reason == Reason.REDIRECT
        }
        steps = stores.index.ledger.get([(record.job.id, url) for url in targets.values()])
        pages = stores.index.documents.get(
            [(record.collection_id, url) for url in targets.values()]
        )
        reached = {url: row.record for url, row in zip(targets, steps, strict=True) if row}
        walled |= {url for url, step in reached.items() if step.reason == Reason.LOGIN_WALL}
        walled |= {url for url, d in zip(targets, pages, strict=True) if d and d.is_login_form}
    return walled


def apply_removals(stores: Stores, record: JobRecord) -> int:
    """Put a `gone` record in each page's place, and wait until the indexer has stored it."""
    documents, collection_id, removed = stores.index.documents, record.collection_id, 0
    for rows in _gone_rows(stores, record):
        found = documents.get([(collection_id, row.record.url) for row in rows])
        # A later job may have stored the page again while this one was paused.
        stale = [
            document
            for row, document in zip(rows, found, strict=True)
            if document and (document.absent or document.fetch_time < row.record.close_time)
        ]
        removed += len(stale)
        urls = [document.url for document in stale if not document.absent]
        positions = stores.log.publish([_gone(record, url) for url in urls])
        waiting = dict(zip(urls, (offset for _, offset in positions), strict=True))
        while waiting and stores.catalog.collections.get(collection_id):
            time.sleep(0.02)
            now = documents.get([(collection_id, url) for url in waiting])
            waiting = {
                d.url: waiting[d.url] for d in now if d and d.position.offset < waiting[d.url]
            }
    documents.refresh()
    return removed


def _gone(record: JobRecord, url: str) -> Message:
    gone = Fetched(job_id=record.job.id, collection_id=record.collection_id, link=Link(url=url))
    gone.gone, gone.fetch_time = True, time.time()
    return Message(Topic.PAGES, page_key(record.collection_id, url), gone.SerializeToString())


def _why_nothing_was_read(stores: Stores, job_id: str) -> str:
    page = partial(stores.index.ledger.page, job_id, cursor="", limit=50)
    rows = [row.record for outcome in (FAILED, SKIPPED) for row in page(RowFilter(outcome))[0]]
    for row in sorted(rows, key=lambda row: row.reason == Reason.REDIRECT):
        why = f"{REASONS[row.reason].meaning} ({row.detail})".removesuffix(" ()")
        return f"no seed could be read: {row.url}: {why}"
    return "no seed could be read"


def clear_away(stores: Stores, record: JobRecord) -> None:
    """Let go of what only a running job needs."""
    catalog, job = stores.catalog, record.job
    if record.webhook_url and (secrets := catalog.secrets.get(job.id)):
        body = json.dumps({"type": "job.ended", "job": to_plain(job)}).encode()
        webhook = Webhook(url=record.webhook_url, secret=secrets.webhook_secret)
        catalog.tasks.create(
            f"webhook-{job.id}", Task(webhook=WebhookTask(webhook=webhook, body=body))
        )
    if not job.counts.failed:  # Otherwise a retry needs them.
        catalog.secrets.delete(job.id)
    catalog.ended_jobs.create(job.id, record)
    stores.state.end(job.id)
    stores.state.drop(scratch_table(job.id))
    if record.refresh and job.state == Job.FINISHED and not job.changes.held_back:
        stores.log.compact(Topic.PAGES, record.collection_id.encode())
    catalog.live_jobs.delete(job.id)
