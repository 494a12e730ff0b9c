"""Turns a request for a link check into a queued job."""

import time

from trawline.errors import InvalidInput
from trawline.storage.catalog import REQUESTS
from trawline.storage.job_secrets import put_secrets
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import CheckLinksRequest, CheckLinksResponse, SubmitUrlRequest
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_api.jobs.control import job_view
from trawline_api.jobs.submit import Draft, check_room, draft_job, new_job_id, request_key
from trawline_api.validation import check_patterns


def submit_check(
    stores: Stores, request: CheckLinksRequest, trust_seeds: bool
) -> CheckLinksResponse:
    """Only a check that has not ended is reused, since the site may have been mended since."""
    draft = _draft(stores, request, trust_seeds)
    key = request_key(draft)
    [last] = stores.state.get(REQUESTS, [key])
    earlier = stores.catalog.live_jobs.get(last.decode()) if last else None
    if earlier and earlier.job.state in (Job.QUEUED, Job.RUNNING, Job.PAUSED):
        return CheckLinksResponse(job=job_view(stores, earlier), reused=True, refused=draft.refused)
    check_room(stores)
    record = _create(stores, draft)
    stores.state.put(REQUESTS, {key: record.job.id.encode()})
    return CheckLinksResponse(job=job_view(stores, record), refused=draft.refused)


def _draft(stores: Stores, request: CheckLinksRequest, trust_seeds: bool) -> Draft:
    if request.options.semantic:
        raise InvalidInput("a check indexes nothing, so it does not take `semantic`")
    check_patterns(request.check.ignore)
    crawl = SubmitUrlRequest(
        url=request.url,
        urls=request.urls,
        listed_urls=request.listed_urls,
        options=request.options,
        credentials=request.credentials,
        webhook=request.webhook,
    )
    crawl.options.depth = request.options.depth or -1
    draft = draft_job(stores, crawl, trust_seeds)
    job = draft.record.job
    job.check.CopyFrom(request.check)
    job.check.SetInParent()
    job.ClearField("collection")
    job.settings.pop("processors", None)  # A check runs none.
    return draft


def _create(stores: Stores, draft: Draft) -> JobRecord:
    """The job's record is written last, so a job that exists has all that it needs."""
    record, job_id = draft.record, new_job_id()
    record.job.id, record.job.submit_time = job_id, time.time()
    # It names no collection. It keys the job's messages, and keeps other jobs from waiting for it.
    record.collection_id = f"check-{job_id}"
    stores.catalog.seeds.put(job_id, draft.seeds)
    if record.has_credentials or record.webhook_url:
        put_secrets(stores, job_id, draft.secrets)
    return stores.catalog.live_jobs.create(job_id, record)
