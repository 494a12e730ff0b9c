"""Puts dead letters back on their topics."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from secrets import token_hex

from google.protobuf.message import DecodeError

from trawline.errors import NotFound
from trawline.runtime.dead_letters import waiting_letters
from trawline.storage.catalog import Catalog
from trawline.storage.ended_jobs import chain_id
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import (
    DeadMessage,
    Entry,
    JobRecord,
    RetriedLettersTask,
    SlowPage,
    Task,
)
from trawline_api.sweeper.requests import wait_for


def retry_dead_letters(stores: Stores, ids: Sequence[str]) -> int:
    """Waits until the pages are searchable, unless their job is still running."""
    log, catalog = stores.log, stores.catalog
    if unknown := set(ids) - {dead.letter.id for dead in waiting_letters(log)}:
        raise NotFound(f"there is no dead letter {min(unknown)}")
    retried, urls = [], defaultdict(set)
    for dead in waiting_letters(log):
        if not ids or dead.letter.id in ids:
            job_id, value = _as_retry(dead)
            log.publish([Message(Topic(dead.letter.topic), dead.key, value)])
            retried.append(dead.letter.id)
            urls[job_id].add(dead.letter.url)
    urls.pop("", None)
    tasks = _tasks(stores, urls)
    for task_id, task in tasks.items():
        catalog.tasks.put(task_id, Task(retried_letters=task))
    log.publish([Message(Topic.DEAD, id_.encode(), None) for id_ in retried])
    wait_for(lambda: all(_is_running(catalog, t) for t in catalog.tasks.get_many(tasks).values()))
    return len(retried)


def live_relatives(catalog: Catalog, job_ids: Collection[str]) -> list[JobRecord]:
    """The live jobs in these jobs' chains of retries, which share their proposals."""
    chains = {_chain_of(catalog, job_id) for job_id in job_ids}
    return [record for record in catalog.live_jobs.all().values() if chain_id(record) in chains]


def is_behind_another(catalog: Catalog, task_id: str) -> bool:
    """A chain's tasks take turns, since one that acts changes the evidence of the other."""
    chain = task_id.partition("@")[0]
    return any(
        id_.startswith(f"{chain}@") and id_ < task_id and not other.awaited_vectors
        for id_, other in catalog.tasks.all().items()
    )


def _tasks(stores: Stores, urls: Mapping[str, set[str]]) -> dict[str, RetriedLettersTask]:
    """One for each chain of jobs. A chain's ids sort by time."""
    ends = [span.stop if span else 0 for span in stores.log.bounds(Topic.SLOW)]
    tasks = defaultdict[str, RetriedLettersTask](lambda: RetriedLettersTask(slow_ends=ends))
    now = f"{time.time_ns()}-{token_hex(4)}"
    for job_id, own in urls.items():
        task = tasks[f"retried-{_chain_of(stores.catalog, job_id)}@{now}"]
        task.job_ids.append(job_id)
        task.urls.extend(own)
    return tasks


def _chain_of(catalog: Catalog, job_id: str) -> str:
    return chain_id(record) if (record := catalog.find_job(job_id)) else job_id


def _is_running(catalog: Catalog, task: Task) -> bool:
    return any(not r.job.end_time for r in live_relatives(catalog, task.retried_letters.job_ids))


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
