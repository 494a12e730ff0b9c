"""Why a job that has not ended is not moving."""

from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord


def why_waiting(stores: Stores, record: JobRecord) -> str:
    if record.job.state == Job.QUEUED:
        for other in stores.catalog.live_jobs.all().values():
            if other.collection_id == record.collection_id and other.job.state == Job.RUNNING:
                return f"job {other.job.id} is crawling the same collection"
    return ""
