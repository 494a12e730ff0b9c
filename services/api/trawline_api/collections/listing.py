"""Which collections there are, with their size and freshness."""

from collections import defaultdict
from collections.abc import Sequence

from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import CollectionSummary
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection, JobRecord
from trawline_api.jobs.control import job_view


def list_collections(stores: Stores) -> list[CollectionSummary]:
    """By name."""
    sizes, jobs = stores.index.documents.sizes(), defaultdict[str, list[JobRecord]](list)
    for record in stores.catalog.jobs():
        jobs[record.collection_id].append(record)
    return [
        _summary(stores, each, sizes.get(each.id, 0), jobs[each.id])
        for each in sorted(stores.catalog.collections.all().values(), key=lambda each: each.name)
        if sizes.get(each.id) or not _is_failed_start(stores, each, jobs[each.id])
    ]


def collection_held_only_by(stores: Stores, job_id: str) -> str:
    """The name of the unlisted collection that must go when this job does, if there is one."""
    id_ = stores.catalog.job(job_id).collection_id
    collection = stores.catalog.collections.get(id_)
    jobs = [record for record in stores.catalog.jobs() if record.collection_id == id_]
    if collection and len(jobs) == 1 and _is_failed_start(stores, collection, jobs):
        return "" if stores.index.documents.sizes().get(id_) else collection.name
    return ""


def _is_failed_start(stores: Stores, collection: Collection, jobs: Sequence[JobRecord]) -> bool:
    """Its record stays, unlisted, so that its jobs can be read and retried."""
    if not jobs or not all(r.job.end_time and not _pages_kept(r.job) for r in jobs):
        return False
    catalog = stores.catalog
    has_key = any(collection.id in key.collection_ids for key in catalog.search_keys.all().values())
    return not (has_key or catalog.schedules.get(collection.id))


def _pages_kept(job: Job) -> int:
    return job.counts.indexed + job.counts.unchanged


def _summary(
    stores: Stores, collection: Collection, pages: int, jobs: Sequence[JobRecord]
) -> CollectionSummary:
    """`jobs` are newest first."""
    whole = (r.job for r in jobs if r.job.state == Job.FINISHED and not r.retry_of)
    # A job and its retries hold their changes back together, and the newest has the count.
    held = {r.first_job_id or r.job.id: r.job for r in reversed(jobs) if r.job.end_time}
    return CollectionSummary(
        name=collection.name,
        pages=pages,
        refresh_time=max((job.end_time for job in whole if _pages_kept(job)), default=0),
        held_back=sum(job.changes.held_back for job in held.values()),
        last_job=job_view(stores, jobs[0]) if jobs else None,
    )
