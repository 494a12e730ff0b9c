"""What `--since` needs of the jobs that schedules have pruned.

Each collection has one record of them. Lists by the start of a job's id say which collection's.
"""

from collections import defaultdict
from collections.abc import Iterable

from trawline.storage.catalog import Catalog
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord, PrunedJobs

MAX_REMEMBERED = 10_000
_START_LENGTH = 2


def remember_pruned(catalog: Catalog, record: JobRecord) -> None:
    table, job = catalog.pruned_jobs, Job(id=record.job.id, end_time=record.job.end_time)

    def add(pruned: PrunedJobs) -> None:
        pruned.jobs.add(job=job, run=record.run, changes_end=record.changes_end)
        _unlist(catalog, pruned.jobs[:-MAX_REMEMBERED])
        del pruned.jobs[:-MAX_REMEMBERED]

    table.create(record.collection_id, PrunedJobs())
    table.update(record.collection_id, add)
    list_pruned(catalog, record.collection_id, [record])


def list_pruned(catalog: Catalog, collection_id: str, records: Iterable[JobRecord]) -> None:
    for table, ids in _by_list(records).items():
        catalog.records.put(table, dict.fromkeys(ids, collection_id.encode()))


def find_pruned(catalog: Catalog, job_id: str) -> JobRecord | None:
    [owner] = catalog.records.get(_list_starting(job_id), [job_id])
    if not (collection := owner and catalog.collections.get(owner.decode())):
        return None
    for record in (catalog.pruned_jobs.get(collection.id) or PrunedJobs()).jobs:
        if record.job.id == job_id:
            record.collection_id, record.job.collection = collection.id, collection.name
            return record
    return None


def pruned_starting_with(catalog: Catalog, start: str) -> list[str]:
    """Empty for a start of one character."""
    return [id_ for id_ in catalog.records.scan(_list_starting(start)) if id_.startswith(start)]


def forget_pruned(catalog: Catalog, collection_id: str) -> None:
    _unlist(catalog, (catalog.pruned_jobs.get(collection_id) or PrunedJobs()).jobs)
    catalog.pruned_jobs.delete(collection_id)


def _unlist(catalog: Catalog, records: Iterable[JobRecord]) -> None:
    for table, ids in _by_list(records).items():
        catalog.records.delete(table, ids)


def _by_list(records: Iterable[JobRecord]) -> dict[str, list[str]]:
    lists = defaultdict(list)
    for record in records:
        lists[_list_starting(record.job.id)].append(record.job.id)
    return lists


def _list_starting(start: str) -> str:
    return f"pruned-jobs-starting:{start[:_START_LENGTH]}"
