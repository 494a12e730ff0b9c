"""Sets, ends and lists schedules. The sweeper starts their refreshes."""

import time
from collections.abc import Callable
from secrets import token_hex

from trawline.errors import WrongState
from trawline.runtime.heartbeats import live_workers
from trawline.storage.catalog import Catalog
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ScheduleStatus, SetScheduleRequest
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection, StoredSchedule
from trawline_api.jobs.control import job_view
from trawline_api.jobs.refresh import saved_crawl_of
from trawline_api.schedules.starting import draft_for, job_in_the_way, runs_schedules
from trawline_api.schedules.times import checked_schedule, next_due
from trawline_api.schedules.variables import encrypt_variables

_NOT_RUNNING = "nothing runs schedules now; start `trawline up`, or a cluster's API"


def set_schedule(
    stores: Stores, request: SetScheduleRequest, clock: Callable[[], float] = time.time
) -> ScheduleStatus:
    schedule, now = checked_schedule(request.schedule), clock()
    new = StoredSchedule(schedule=schedule, id=token_hex(6), next_time=next_due(schedule, now, now))
    collection = stores.catalog.collection(request.collection)
    saved = saved_crawl_of(stores, collection.name)
    new.encrypted_variables = encrypt_variables(stores.settings, saved, request.variables)
    _check_can_start(stores, collection, new)
    stores.catalog.schedules.create(collection.id, new)
    stored = stores.catalog.schedules.update(collection.id, lambda old: _replace(old, new))
    return _statuses(stores, [collection], {collection.id: stored or new}, now)[0]


def _check_can_start(stores: Stores, collection: Collection, stored: StoredSchedule) -> None:
    try:
        draft_for(stores, collection.name, stored)
    except WrongState as error:
        raise WrongState(
            f"{collection.name} cannot be scheduled, since a refresh would fail as it is: {error}"
        ) from None


def _replace(old: StoredSchedule, new: StoredSchedule) -> None:
    """The same times keep their due time, so that a script may set them at every deployment."""
    times = {(s.cron, s.every, s.time_zone) for s in (old.schedule, new.schedule)}
    if len(times) > 1:
        old.id, old.next_time = new.id, new.next_time
    old.schedule.CopyFrom(new.schedule)
    old.encrypted_variables, old.problem, old.retry_time = new.encrypted_variables, "", 0


def delete_schedule(catalog: Catalog, name: str) -> None:
    catalog.schedules.delete(catalog.collection(name).id)


def list_schedules(
    stores: Stores, name: str, clock: Callable[[], float] = time.time
) -> list[ScheduleStatus]:
    catalog = stores.catalog
    table = catalog.schedules
    found = table.get_many([catalog.collection(name).id]) if name else table.all()
    collections = sorted(catalog.collections.get_many(found).values(), key=lambda each: each.name)
    return _statuses(stores, collections, found, clock())


def _statuses(
    stores: Stores, collections: list[Collection], found: dict[str, StoredSchedule], now: float
) -> list[ScheduleStatus]:
    """`found` is by collection id."""
    catalog = stores.catalog
    last_ids = [stored.last_job_id for stored in found.values()]
    live = catalog.live_jobs.get_many(last_ids)
    last_jobs = catalog.ended_jobs.get_many(last_ids) | live
    are_run = any(map(runs_schedules, live_workers(catalog)))

    def status(collection: Collection, stored: StoredSchedule) -> ScheduleStatus:
        last, is_due = last_jobs.get(stored.last_job_id), stored.next_time <= now
        waiting = _why_waiting(catalog, collection, is_due) if are_run else _NOT_RUNNING
        return ScheduleStatus(
            collection=collection.name,
            schedule=stored.schedule,
            next_time=stored.next_time,
            last_job=job_view(stores, last) if last else None,
            problem=stored.problem or waiting,
        )

    return [status(each, found[each.id]) for each in collections]


def _why_waiting(catalog: Catalog, collection: Collection, is_due: bool) -> str:
    if is_due and (job := job_in_the_way(catalog, collection.id)):
        paused = ", which is paused," if job.state == Job.PAUSED else ""
        return f"it waits for job {job.id}{paused} to end"
    return ""
