"""What the ledger says of a job as a whole."""

from collections.abc import Iterable, Sequence

from trawline.crawl.links import MAX_REDIRECTS
from trawline.crawl.reasons import Reason
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import JobRecord, Row, Seeds


def with_retried_jobs(stores: Stores, record: JobRecord) -> list[JobRecord]:
    """The job, then the one whose failures it retries, and so on."""
    jobs = [record]
    while jobs[-1].retry_of and (earlier := stores.catalog.find_job(jobs[-1].retry_of)):
        jobs.append(earlier)
    return jobs


def latest_rows(stores: Stores, jobs: Sequence[JobRecord], urls: Iterable[str]) -> dict[str, Row]:
    """Each URL's row in the first of the jobs that has one."""
    rows: dict[str, Row] = {}
    wanted = list(urls)
    for record in jobs:
        if keys := [(record.job.id, url) for url in wanted if url not in rows]:
            rows |= {row.record.url: row for row in stores.index.ledger.get(keys) if row}
    return rows


def scope_roots(stores: Stores, record: JobRecord) -> list[str]:
    """The seeds, and where the redirects of the first ones ended, which widened the scope."""
    roots = list((stores.catalog.seeds.get(record.job.id) or Seeds()).urls)
    jobs, urls = with_retried_jobs(stores, record), set(record.job.seeds)
    for _ in range(MAX_REDIRECTS + 1):
        rows = [row.record for row in latest_rows(stores, jobs, urls).values()]
        roots += [row.url for row in rows if row.reason != Reason.REDIRECT]
        urls = {row.redirect for row in rows if row.reason == Reason.REDIRECT and row.redirect}
    return roots
