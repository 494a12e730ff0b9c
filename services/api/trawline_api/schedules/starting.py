"""Starts the refresh that a schedule has due: once, whatever crashes and whoever else tries."""

import hashlib
import logging
from collections.abc import Callable

from trawline.errors import TrawlineError, Unavailable
from trawline.runtime.worker import Worker
from trawline.storage.catalog import Catalog
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection, StoredSchedule
from trawline_api.jobs.refresh import draft_refresh, saved_crawl_of
from trawline_api.jobs.submit import Draft, submit_draft
from trawline_api.schedules.old_jobs import prune_old_jobs
from trawline_api.schedules.times import next_due, seconds_in
from trawline_api.schedules.variables import variables_for

RETRY_SECONDS = 60

log = logging.getLogger("trawline")


def runs_schedules(worker: Worker | api.Worker) -> bool:
    """Only a service serves metrics. A command would exit in the middle of the refresh."""
    return worker.service == "api" and bool(worker.metrics_address)


def due_collections(catalog: Catalog, now: float) -> list[str]:
    """Their ids, with the longest overdue first."""
    due = sorted(
        (s.next_time, id_) for id_, s in catalog.schedules.all().items() if _is_due(s, now)
    )
    return [id_ for _, id_ in due]


def _is_due(stored: StoredSchedule, now: float) -> bool:
    return max(stored.next_time, stored.retry_time) <= now


def job_in_the_way(catalog: Catalog, collection_id: str) -> Job | None:
    """A paused job gives way to others, unless the schedule would only repeat it."""
    for record in catalog.live_jobs.all().values():
        holds_up = record.job.state != Job.PAUSED or record.due_time
        if record.collection_id == collection_id and holds_up:
            return record.job
    return None


def start_refresh(stores: Stores, collection_id: str, clock: Callable[[], float]) -> None:
    """The due times that have passed by now all get this one job."""
    catalog, now = stores.catalog, clock()
    stored, collection = (
        catalog.schedules.get(collection_id),
        catalog.collections.get(collection_id),
    )
    if not (stored and collection and _is_due(stored, now)):
        return
    # A second attempt at this due time comes to the same id, and finds the job.
    job_id = hashlib.sha256(f"{stored.id} {stored.next_time}".encode()).hexdigest()[:12]
    if not (catalog.find_job(job_id) or catalog.deleted_jobs.get(job_id)):
        if job_in_the_way(catalog, collection_id):
            return
        try:
            _submit(stores, collection, stored, job_id, now)
        except Unavailable:
            raise
        except TrawlineError as error:
            _note_problem(catalog, collection, stored, str(error), now)
            return
    _move_on(catalog, collection_id, stored, job_id, now)
    prune_old_jobs(stores, collection_id, stored.schedule.keep_jobs)


def draft_for(stores: Stores, name: str, stored: StoredSchedule) -> Draft:
    saved = saved_crawl_of(stores, name)
    variables = variables_for(stores.settings, saved, stored.encrypted_variables)
    request = api.RefreshCollectionRequest(collection=name, variables=variables)
    return draft_refresh(stores, request, at_terminal=False)


def _submit(
    stores: Stores, collection: Collection, stored: StoredSchedule, job_id: str, now: float
) -> None:
    draft = draft_for(stores, collection.name, stored)
    draft.record.due_time = stored.next_time
    if stored.schedule.adaptive:
        following = next_due(stored.schedule, stored.next_time, now)
        draft.record.overdue_time = max(1, following - seconds_in(stored.schedule.longest_wait))
    submit_draft(stores, draft, force=True, resume=True, job_id=job_id)


def _move_on(
    catalog: Catalog, collection_id: str, stored: StoredSchedule, job_id: str, now: float
) -> None:
    following = next_due(stored.schedule, stored.next_time, now)

    def move_on(current: StoredSchedule) -> None:
        if (current.id, current.next_time) == (stored.id, stored.next_time):
            current.next_time, current.last_job_id = following, job_id
            current.problem, current.retry_time = "", 0

    catalog.schedules.update(collection_id, move_on)


def _note_problem(
    catalog: Catalog, collection: Collection, stored: StoredSchedule, problem: str, now: float
) -> None:
    def note(current: StoredSchedule) -> None:
        if (current.id, current.next_time) == (stored.id, stored.next_time):
            current.problem, current.retry_time = problem, now + RETRY_SECONDS

    if problem != stored.problem:
        log.warning("the scheduled refresh of %s cannot start: %s", collection.name, problem)
    catalog.schedules.update(collection.id, note)
