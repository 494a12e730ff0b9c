"""Writes the changes topic that format 1 lacked, from each document's time of change."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from trawline.crawl.changes import change_message, changes_end
from trawline.runtime.batches import batched
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, JobRecord
from trawline_api.migration.jobs import update_job
from trawline_api.migration.run import Report


def write_history(
    stores: Stores, collection_id: str, jobs: Sequence[JobRecord], report: Report
) -> None:
    """Each ended job gets its place in it, so that `--since` answers as before."""
    log = stores.log
    documents = stores.index.documents.scan(
        Selection(collection_id, with_content=False, with_absent=True)
    )
    ended = sorted((record.job for record in jobs if record.job.end_time), key=lambda j: j.end_time)
    # A database with no name spills to a temporary file, so memory stays flat.
    with closing(sqlite3.connect("")) as sorter:
        sorter.execute("CREATE TABLE changes (at REAL, url TEXT)")
        rows = ((d.change_time, d.url) for d in documents if d.change_time)
        sorter.executemany("INSERT INTO changes VALUES (?, ?)", rows)
        sorter.execute("CREATE INDEX in_order ON changes (at, url)")
        start = 0.0
        for job in [*ended, None]:
            end = job.end_time if job else float("inf")
            sql = "SELECT url FROM changes WHERE at > ? AND at <= ? ORDER BY at, url"
            for batch in batched(sorter.execute(sql, (start, end)), 5000):
                report("the history of changes")
                pages = (Document(collection_id=collection_id, url=url) for (url,) in batch)
                log.publish([change_message(log, page) for page in pages])
            if job:
                update_job(stores, job.id, partial(_set_end, changes_end(log, collection_id)))
            start = end


def _set_end(offset: int, record: JobRecord) -> None:
    record.changes_end = offset
