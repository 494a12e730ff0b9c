"""Which collections there are, with their size and freshness."""

from collections.abc import Mapping, Sequence

from trawline.storage.catalog import Catalog
from trawline.storage.ended_jobs import chain_id, has_kept_pages, is_whole_crawl
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import CollectionSummary
from trawline.v1.pipeline_pb2 import Collection, JobRecord
from trawline_api.jobs.control import job_view


def list_collections(stores: Stores) -> list[CollectionSummary]:
    """By name."""
    collections, sizes = stores.catalog.collections.all(), stores.index.documents.sizes()
    jobs = stores.catalog.notable_jobs(list(collections))
    empty = {id_: own for id_, own in jobs.items() if not sizes.get(id_)}
    unlisted = _failed_starts(stores.catalog, empty)
    return [
        _summary(stores, each, sizes.get(each.id, 0), jobs[each.id])
        for each in sorted(collections.values(), key=lambda each: each.name)
        if each.id not in unlisted
    ]


def collection_held_only_by(stores: Stores, job_id: str) -> str:
    """The name of the unlisted collection that must go when this job does, if there is one."""
    id_ = stores.catalog.job(job_id).collection_id
    collection, jobs = stores.catalog.collections.get(id_), stores.catalog.jobs(id_, 2)
    if collection and len(jobs) == 1 and _failed_starts(stores.catalog, {id_: jobs}):
        return "" if stores.index.documents.sizes().get(id_) else collection.name
    return ""


def _failed_starts(catalog: Catalog, jobs: Mapping[str, Sequence[JobRecord]]) -> set[str]:
    """Which of these collections are unlisted, and stay only for their jobs to be retried."""
    failed = {
        id_
        for id_, own in jobs.items()
        if own and all(record.job.end_time and not has_kept_pages(record) for record in own)
    }
    keys = catalog.search_keys.all().values() if failed else ()
    return set(catalog.schedules.missing(failed.difference(*(key.collection_ids for key in keys))))


def _summary(
    stores: Stores, collection: Collection, pages: int, jobs: Sequence[JobRecord]
) -> CollectionSummary:
    """`jobs` are newest first."""
    # The newest of a chain has its count.
    held = {chain_id(r): r.job for r in reversed(jobs) if r.job.end_time}
    return CollectionSummary(
        name=collection.name,
        pages=pages,
        refresh_time=max((r.job.end_time for r in jobs if is_whole_crawl(r)), default=0),
        held_back=sum(job.changes.held_back for job in held.values()),
        last_job=job_view(stores, jobs[0]) if jobs else None,
    )
