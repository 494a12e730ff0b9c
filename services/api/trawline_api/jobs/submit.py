"""Turns a request into a queued job. The sweeper starts it."""

import hashlib
import time
from collections.abc import Sequence
from secrets import token_hex
from typing import NamedTuple

from trawline.crawl.urls import host_of, seed_url
from trawline.errors import InvalidInput, OverLimit, WrongState
from trawline.runtime.worker_settings import check_job_settings, is_met, kept_by_job
from trawline.storage.catalog import REQUESTS
from trawline.storage.encryption import slow_hash
from trawline.storage.job_secrets import get_secrets, put_secrets
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SecretReferences, SubmitUrlRequest, SubmitUrlResponse
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection, JobRecord, Secrets, Seeds
from trawline.v1.vectors_pb2 import EmbeddingModel
from trawline.vectors.sets import choose_model, has_set_of, turn_on
from trawline_api import validation
from trawline_api.jobs.control import job_view
from trawline_api.jobs.own_hosts import own_hosts
from trawline_api.jobs.saved_crawls import save_crawl
from trawline_api.jobs.webhook_signing import signing_key
from trawline_api.keys.signed_in import check_has_no_key, note_signed_in

REUSE_SECONDS = 3600
SEEDS_SHOWN = 10


class Draft(NamedTuple):
    record: JobRecord
    seeds: Seeds
    secrets: Secrets
    refused: Sequence[str] = ()
    references: SecretReferences | None = None
    publish_signed_in: bool = False
    # Send a login once more, though the site refused it before.
    retries_login: bool = False


def draft_job(stores: Stores, request: SubmitUrlRequest, trust_seeds: bool) -> Draft:
    secrets = Secrets(credentials=request.credentials)
    typed = [request.url, *request.urls] if request.url else request.urls
    seeds, refused = validation.checked_seeds(typed, request.listed_urls, secrets)
    return draft_for_seeds(stores, request, seeds, secrets, trust_seeds)._replace(refused=refused)


def draft_for_seeds(
    stores: Stores, request: SubmitUrlRequest, seeds: Seeds, secrets: Secrets, trust_seeds: bool
) -> Draft:
    """`seeds` and `secrets` stand in for the request's own seeds and credentials."""
    options = validation.checked_options(request.options, stores.settings)
    validation.check_credentials(secrets.credentials)
    if secrets.credentials.HasField("login"):
        secrets.credentials.login.CopyFrom(validation.checked_login(secrets.credentials.login))
    if request.rules:
        from trawline.page.rules import check_rules  # Slow to import.

        check_rules(request.rules)
    name = validation.checked_collection_name(request.collection or host_of(seeds.urls[0]))
    job = Job(collection=name, options=options, settings=kept_by_job(stores.state, stores.settings))
    job.seeds.extend(seeds.urls[:SEEDS_SHOWN])
    job.seed_count = len(seeds.urls)
    record = JobRecord(job=job, trust_seeds=trust_seeds, rules=request.rules)
    record.has_credentials = bool(secrets.credentials.ByteSize() or secrets.logins)
    if options.ignore_robots:
        record.own_hosts.extend(own_hosts(stores.settings, seeds))
    if request.webhook.url:
        record.webhook_url = seed_url(request.webhook.url)
        secrets.webhook_secret = request.webhook.secret or stores.settings.webhook_secret
        if not signing_key(secrets.webhook_secret):
            raise InvalidInput("a webhook needs a secret to sign with (TRAWLINE_WEBHOOK_SECRET)")
    return Draft(record, seeds, secrets, (), request.references, request.publish_signed_in)


def submit(
    stores: Stores,
    request: SubmitUrlRequest,
    trust_seeds: bool = False,
    resume: bool = False,
    job_id: str = "",
) -> SubmitUrlResponse:
    """With `resume`, even a forced request carries on with an identical job that has not ended."""
    draft = draft_job(stores, request, trust_seeds)._replace(retries_login=request.force)
    return submit_draft(stores, draft, request.force, resume, job_id)


def submit_draft(
    stores: Stores, draft: Draft, force: bool, resume: bool, job_id: str = ""
) -> SubmitUrlResponse:
    key, job_id = request_key(draft), job_id or new_job_id()
    model = _model_for(stores, draft.record.job)
    while True:
        [last] = stores.state.get(REQUESTS, [key])
        earlier = stores.catalog.find_job(last.decode()) if last else None
        if (
            earlier
            and _can_reuse(stores, earlier, draft.record.job, force, resume)
            and (not model or has_set_of(stores.catalog, earlier.collection_id, model))
        ):
            job = job_view(stores, earlier)
            return SubmitUrlResponse(job=job, reused=True, refused=draft.refused)
        check_room(stores)
        if draft.record.has_credentials and not draft.publish_signed_in:
            check_has_no_key(stores.catalog, draft.record.job.collection)
        # An id with no job is a submit that is still under way, or that crashed: finish that one.
        if last and not earlier and not stores.catalog.deleted_jobs.get(last.decode()):
            job_id = last.decode()
            break
        if stores.state.swap(REQUESTS, key, last, job_id.encode()):
            break
    return SubmitUrlResponse(job=create(stores, draft, job_id, model), refused=draft.refused)


def _model_for(stores: Stores, job: Job) -> EmbeddingModel | None:
    """None unless the job or its collection asks for vectors."""
    named = stores.catalog.collection_names.get(job.collection)
    collection = (named and stores.catalog.collections.get(named.id)) or Collection()
    is_wanted = job.options.semantic or collection.semantic
    return choose_model(stores, collection.id) if is_wanted else None


def request_key(draft: Draft) -> str:
    """Equal for the same crawl, whatever the settings of the process that asks."""
    record = JobRecord()
    record.CopyFrom(draft.record)
    record.job.settings.clear()
    parts = (m.SerializeToString(deterministic=True) for m in (record, draft.seeds, draft.secrets))
    digest = hashlib.sha256(b"\0".join(parts)).digest()
    return (slow_hash(digest, b"request") if record.has_credentials else digest).hex()


def _can_reuse(stores: Stores, record: JobRecord, new: Job, force: bool, resume: bool) -> bool:
    job, collection = record.job, stores.catalog.collections.get(record.collection_id)
    wanted, had = (own.settings.get("processors", "") for own in (new, job))
    if collection is None or not is_met("processors", wanted, had):
        return False
    if job.state in (Job.QUEUED, Job.RUNNING, Job.PAUSED):
        return resume or not force
    if record.rules and record.rules != collection.rules:  # They were replaced since.
        return False
    # Once a later job has fallen short, this one's success no longer describes the collection.
    latest = stores.catalog.find_job(collection.latest_job_id) or record
    is_sound = job.verdict == Job.COMPLETE and latest.job.verdict in (Job.COMPLETE, Job.UNDECIDED)
    return is_sound and time.time() - job.end_time < REUSE_SECONDS and not force


def check_processors(new: Job, earlier: Job) -> None:
    """A job that repeats an earlier one must not bring back what its processors took out."""
    processors = {"processors": new.settings.get("processors", "")}
    check_job_settings(earlier, processors, "crawl without it using `trawline crawl --force`")


def check_room(stores: Stores) -> None:
    cap = stores.settings.max_jobs
    if cap > 0 and len(stores.catalog.live_jobs.all()) >= cap:
        raise OverLimit(f"{cap} jobs have not ended yet, which is the cap (TRAWLINE_MAX_JOBS)")


def new_job_id() -> str:
    return token_hex(6)


def create(stores: Stores, draft: Draft, job_id: str, model: EmbeddingModel | None) -> Job:
    """The job's record is written last, so a job that exists has all that it needs."""
    catalog, record = stores.catalog, draft.record
    if existing := catalog.find_job(job_id):
        return job_view(stores, existing)
    record.job.id, record.job.submit_time = job_id, time.time()
    record.collection_id = _collection_id(stores, record.job.collection)
    if record.has_credentials:
        note_signed_in(catalog, record.collection_id, draft.publish_signed_in)
    if model:
        turn_on(catalog, record.collection_id, model)
    catalog.seeds.put(job_id, draft.seeds)
    if record.has_credentials or record.webhook_url:
        put_secrets(stores, job_id, draft.secrets)
    if draft.retries_login:
        catalog.refused_logins.delete(record.collection_id)
    if not (record.retry_of or record.due_time):
        save_crawl(stores, record, draft.seeds, draft.secrets, draft.references)
    return job_view(stores, catalog.live_jobs.create(job_id, record))


def _collection_id(stores: Stores, name: str) -> str:
    catalog = stores.catalog
    named = catalog.collection_names.create(name, Collection(id=token_hex(6), name=name))
    if catalog.retired_collections.get(named.id):
        raise WrongState(f"the collection {name} is being deleted; try again in a moment")
    return catalog.collections.create(named.id, named).id


def retry(stores: Stores, job_id: str) -> Job:
    catalog = stores.catalog
    old = catalog.job(job_id)
    if old.phase != JobRecord.ENDED:
        raise WrongState(f"job {job_id} has not ended, so its failures are not all known")
    if old.job.HasField("check"):
        raise WrongState(f"job {job_id} is a link check; run `trawline check` again")
    if not old.job.counts.failed:
        raise WrongState(f"job {job_id} has no failed URLs")
    check_room(stores)
    job = Job(collection=old.job.collection, seeds=old.job.seeds, options=old.job.options)
    job.options.ClearField("semantic")  # It may have been turned off since.
    job.seed_count = old.job.counts.failed
    job.settings.update(kept_by_job(stores.state, stores.settings))
    record = JobRecord(job=job, retry_of=job_id, webhook_url=old.webhook_url, full=old.full)
    check_processors(job, old.job)
    record.first_job_id = old.first_job_id or job_id
    record.trust_seeds, record.has_credentials = old.trust_seeds, old.has_credentials
    record.own_hosts.extend(old.own_hosts)
    if (secrets := get_secrets(stores, job_id)) is None:
        raise WrongState(f"there is no key for job {job_id}'s credentials (TRAWLINE_SECRET_KEY)")
    draft = Draft(record, catalog.seeds.get(job_id) or Seeds(), secrets, publish_signed_in=True)
    return create(stores, draft, new_job_id(), _model_for(stores, job))
