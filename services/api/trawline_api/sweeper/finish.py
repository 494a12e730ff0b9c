"""A job's last step: judge its proposals, mark duplicates, and make everything searchable."""

import json
import logging
import time
from collections.abc import Mapping

from trawline.crawl.accounting import LOGIN_FAILED, READ, REVISITS, fill_counts
from trawline.crawl.changes import changes_end, changes_partition, sinks_behind
from trawline.rpc.json_format import to_plain
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job, Webhook
from trawline.v1.pipeline_pb2 import Collection, JobRecord, Task, WebhookTask
from trawline_api.jobs.superseded import update_earlier_jobs
from trawline_api.sweeper import checks, verdict
from trawline_api.sweeper.refresh import judge
from trawline_api.sweeper.requests import wait_for
from trawline_api.sweeper.vectors import make_searchable
from trawline_api.sweeper.whole_collection import conclude_collection

# A sink that keeps up has a job's pages by the time that it ends. No job waits longer for one.
_SINK_SECONDS = 5

log = logging.getLogger("trawline")


def last_step(stores: Stores, record: JobRecord) -> None:
    job, catalog = record.job, stores.catalog
    stores.index.ledger.refresh()
    stores.index.documents.refresh_scans()
    counters: Mapping[str, int] = stores.state.counters(job.id)
    fill_counts(job, counters)
    if counters.get(REVISITS):
        counters = verdict.recount(stores, job)
    if job.state != Job.CANCELLED:
        has_begun = counters.get(READ) or (record.retry_of and not job.error)
        job.state = Job.FINISHED if has_begun and not counters.get(LOGIN_FAILED) else Job.FAILED
    if collection := catalog.collections.get(record.collection_id):
        if record.proposals_judged or judge.has_anything_to_judge(stores, record, collection):
            _settle_proposals(stores, record, collection)
            counters = verdict.recount(stores, job)
        if record.refresh:
            update_earlier_jobs(stores, record)
        if not record.awaits_vectors:
            conclude_collection(stores, collection.id)
            record.run, record.changes_end = collection.runs, changes_end(stores.log, collection.id)
            _wait_for_sinks(stores, record)
        if job.state != Job.CANCELLED and catalog.vector_sets.get(collection.id):
            if not record.awaits_vectors:
                _await_vectors(stores, record)
                return
            make_searchable(stores)
    verdict.conclude(stores, job, counters)
    job.end_time, record.phase, record.awaits_vectors = time.time(), JobRecord.ENDED, False
    if job.HasField("check"):
        checks.conclude(stores, record)

    def end(current: JobRecord) -> None:
        if current.phase == JobRecord.CLOSING:
            current.CopyFrom(record)

    catalog.live_jobs.update(job.id, end)
    log.info("job %s", Job.State.Name(job.state).lower(), extra={"job": job.id})


def _await_vectors(stores: Stores, record: JobRecord) -> None:
    """The driver takes the last step again once they are embedded."""

    def note(current: JobRecord) -> None:
        current.awaits_vectors = True
        current.run, current.changes_end = record.run, record.changes_end

    stores.catalog.live_jobs.update(record.job.id, note)


def _settle_proposals(stores: Stores, record: JobRecord, collection: Collection) -> None:
    changes = record.job.changes

    def note(current: JobRecord) -> None:
        if not current.proposals_judged:  # A sweeper that was frozen has counted too few.
            current.proposals_judged, current.job.changes.removed = True, changes.removed

    if not record.proposals_judged:
        stores.index.documents.refresh()
        changes.removed = judge.hold_doubtful(stores, record, collection, judge.LAST_STEP)
        # Noted before any is applied: after a crash halfway, the rest would look different.
        if noted := stores.catalog.live_jobs.update(record.job.id, note):
            changes.removed = noted.job.changes.removed
    judge.apply_sound(stores, record, judge.LAST_STEP)
    changes.held_back = judge.count_held(stores, record)
    stores.index.documents.refresh_scans()


def _wait_for_sinks(stores: Stores, record: JobRecord) -> None:
    ends = {changes_partition(stores.log, record.collection_id): record.changes_end}
    wait_for(lambda: all(p.error for p in sinks_behind(stores, ends).values()), _SINK_SECONDS)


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
    if record.refresh:
        compact(stores, record.collection_id)
    if job.HasField("check"):
        checks.clear_away(stores, record)
    catalog.live_jobs.delete(job.id)


def compact(stores: Stores, collection_id: str) -> None:
    for topic in (Topic.PAGES, Topic.CHANGES):
        stores.log.compact(topic, collection_id.encode())
