"""Why a job that has not ended is not moving. It is asked on every status call."""

from collections.abc import Iterable, Mapping
from math import ceil

from trawline.crawl.waiting_note import waiting_key
from trawline.runtime.heartbeats import live_workers
from trawline.storage.catalog import scratch_table
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import Worker
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord
from trawline.vectors.sets import SLICES
from trawline.wording import plural

# In the order that a job passes through them.
_SERVICES = ("api", "fetcher", "parser", "indexer")


def why_waiting(stores: Stores, record: JobRecord) -> str:
    """For people. Empty while the job moves, and while it is paused."""
    if record.job.state == Job.PAUSED:
        return ""
    if record.job.state == Job.QUEUED and (ahead := _job_ahead(stores, record)):
        return f"job {ahead} is crawling the same collection"
    workers = live_workers(stores.catalog)
    if trouble := _service_trouble(stores, record, workers):
        return trouble
    if record.awaits_vectors:
        return why_vectors_wait(stores, {record.collection_id: record.changes_end})
    return _host_trouble(stores, record, workers)


def why_vectors_wait(stores: Stores, ends: Mapping[str, int]) -> str:
    """`ends` has, by collection id, the offset of the changes that is waited for."""
    sets = stores.catalog.vector_sets.get_many(ends)
    left = sum(max(0, ends[id_] - at) for id_, own in sets.items() for at in own.offsets) / SLICES
    progress = f"embedding, with about {plural(ceil(left), 'change')} to go"
    return embedding_trouble(stores, ends) or progress


def embedding_trouble(stores: Stores, collection_ids: Iterable[str]) -> str:
    embedders = [w for w in live_workers(stores.catalog) if w.service == "embedder"]
    if not embedders and stores.settings.is_cluster:
        return "no embedder is running; start `trawline serve embedder`"
    sets = stores.catalog.vector_sets.get_many(collection_ids).values()
    causes = [*(worker.trouble for worker in embedders), *(own.error for own in sets)]
    return next((f"the embedder is held up: {cause}" for cause in causes if cause), "")


def _job_ahead(stores: Stores, record: JobRecord) -> str:
    for other in stores.catalog.live_jobs.all().values():
        is_active = other.job.state in (Job.RUNNING, Job.CANCELLED)
        if is_active and other.collection_id == record.collection_id:
            return other.job.id
    return ""


def _service_trouble(stores: Stores, record: JobRecord, workers: list[Worker]) -> str:
    troubles = {w.service: f"the {w.service} is held up: {w.trouble}" for w in workers if w.trouble}
    if stores.settings.is_cluster:
        for service in set(_SERVICES) - {worker.service for worker in workers}:
            troubles[service] = f"no {service} is running; start `trawline serve {service}`"
    if not troubles:
        return ""
    return next((troubles[s] for s in _services_needed(stores, record) if s in troubles), "")


def _services_needed(stores: Stores, record: JobRecord) -> list[str]:
    """Those that have work of this job's to do."""
    if record.job.state == Job.QUEUED:
        return ["api"]
    counters = stores.state.counters(record.job.id)
    needed = ["fetcher"] if counters.get("claimed") or counters.get("queued") else []
    if counters.get("fetched"):
        needed += ["parser", "indexer"]
    elif counters.get("claimed"):  # A URL that is skipped goes straight to the indexer.
        needed.append("indexer")
    return needed or ["api", "indexer"]


def _host_trouble(stores: Stores, record: JobRecord, workers: list[Worker]) -> str:
    """Only live fetchers are believed, since a killed one cannot take its note back."""
    keys = sorted(waiting_key(worker.id) for worker in workers if worker.service == "fetcher")
    if record.job.state != Job.RUNNING or not keys:
        return ""
    notes = stores.state.get(scratch_table(record.job.id), keys)
    return next((note.decode() for note in notes if note), "")
