"""Keeps an earlier job's count of held-back changes true once a later job has answered them."""

from functools import partial

from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_api.sweeper import verdict
from trawline_api.sweeper.refresh.judge import count_held


def update_earlier_jobs(stores: Stores, later: JobRecord) -> None:
    catalog = stores.catalog
    stores.index.last_seen.refresh()
    for record in catalog.notable_jobs([later.collection_id])[later.collection_id]:
        job = record.job
        if not (job.end_time and job.changes.held_back):
            continue
        if (held := count_held(stores, record)) != job.changes.held_back:
            job.changes.held_back, job.superseded_by = held, "" if held else later.job.id
            verdict.give_verdict(stores, job, verdict.recount(stores, job))
            for table in (catalog.live_jobs, catalog.ended_jobs):
                table.update(job.id, partial(_note, job))


def _note(job: Job, current: JobRecord) -> None:
    """The verdict stays, since it was another job that did what this one was asked."""
    current.job.changes.held_back = job.changes.held_back
    current.job.superseded_by = job.superseded_by
    current.job.problems[:] = job.problems
