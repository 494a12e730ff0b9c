"""Puts dead letters back on their topics."""

import time
from collections.abc import Sequence
from contextlib import suppress
from secrets import token_hex

from google.protobuf.message import DecodeError

from trawline.errors import NotFound
from trawline.runtime.dead_letters import waiting_letters
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import DeadMessage, Entry, RetriedLettersTask, SlowPage, Task
from trawline_api.sweeper.requests import wait_for


def retry_dead_letters(stores: Stores, ids: Sequence[str]) -> int:
    """Waits until the pages are searchable, unless their job is still running."""
    log, catalog = stores.log, stores.catalog
    if unknown := set(ids) - {dead.letter.id for dead in waiting_letters(log)}:
        raise NotFound(f"there is no dead letter {min(unknown)}")
    retried, job_ids = [], set()
    for dead in waiting_letters(log):
        if not ids or dead.letter.id in ids:
            job_id, value = _as_retry(dead)
            log.publish([Message(Topic(dead.letter.topic), dead.key, value)])
            retried.append(dead.letter.id)
            job_ids.add(job_id)
    task_id = f"retried-{time.time_ns()}-{token_hex(4)}"  # Tasks take turns in this order.
    if job_ids := job_ids - {""}:
        ends = [span.stop if span else 0 for span in log.bounds(Topic.SLOW)]
        task = RetriedLettersTask(job_ids=job_ids, slow_ends=ends)
        catalog.tasks.put(task_id, Task(retried_letters=task))
    log.publish([Message(Topic.DEAD, id_.encode(), None) for id_ in retried])
    wait_for(lambda: not catalog.tasks.get(task_id) or _is_running(stores, job_ids))
    return len(retried)


def _is_running(stores: Stores, job_ids: set[str]) -> bool:
    return any(not r.job.end_time for r in stores.catalog.live_jobs.get_many(job_ids).values())


def _as_retry(dead: DeadMessage) -> tuple[str, bytes]:
    """Its job's id, and the message marked so that its row replaces the one that says `failed`."""
    with suppress(DecodeError):
        if dead.letter.topic == Topic.SLOW:
            page = SlowPage.FromString(dead.value)
            page.fetched.retries += 1
            return page.fetched.job_id, page.SerializeToString()
        if dead.letter.topic == Topic.INDEX:
            entry = Entry.FromString(dead.value)
            entry.row.correction += 1
            return entry.row.job_id or entry.document.changed_by_job, entry.SerializeToString()
    return "", dead.value
