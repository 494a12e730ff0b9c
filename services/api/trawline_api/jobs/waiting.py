"""Why a job that has not ended is not moving. It is asked on every status call."""

from trawline.crawl.waiting_note import waiting_key
from trawline.runtime.heartbeats import live_workers
from trawline.storage.catalog import scratch_table
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import Worker
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord

# In the order that a job passes through them.
_SERVICES = ("api", "fetcher", "parser", "indexer")


def why_waiting(stores: Stores, record: JobRecord) -> str:
    """For people. Empty while the job moves, and while it is paused."""
    if record.job.state == Job.PAUSED:
        return ""
    if record.job.state == Job.QUEUED and (ahead := _job_ahead(stores, record)):
        return f"job {ahead} is crawling the same collection"
    workers = live_workers(stores.catalog)
    return _service_trouble(stores, record, workers) or _host_trouble(stores, record, workers)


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
