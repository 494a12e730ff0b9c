"""Asks the sweeper for long work, and follows it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from secrets import token_hex

from trawline.crawl.globs import Globs
from trawline.errors import InvalidInput, NotFound, Unavailable, WrongState
from trawline.runtime.heartbeats import live_workers
from trawline.storage.ports.index import Selection
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ReplayRequest, ReplayResponse
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import (
    Collection,
    DeletePagesTask,
    Document,
    ReplayProgress,
    ReplayTask,
    Task,
)
from trawline.vectors.models import encoder_for
from trawline.vectors.sets import choose_model, turn_off, turn_on
from trawline_api.jobs.control import change_state, status
from trawline_api.jobs.waiting import embedding_trouble, why_vectors_wait
from trawline_api.sweeper.lost_log import check_log
from trawline_api.validation import check_patterns

# After this a call returns, and the sweeper carries on without it.
_WAIT_SECONDS = 120
_LOOK_SECONDS = 30


def wait_for(done: Callable[[], object], seconds: float = _WAIT_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not done() and time.monotonic() < deadline:
        time.sleep(0.03)


def carry_out(stores: Stores, task_id: str, task: Task) -> None:
    stores.catalog.tasks.create(task_id, task)
    wait_for_task(stores, task_id)


def wait_for_task(stores: Stores, task_id: str) -> None:
    while stores.catalog.tasks.get(task_id):
        wait_for(lambda: stores.catalog.tasks.get(task_id) is None, _LOOK_SECONDS)
        if current := stores.catalog.tasks.get(task_id):
            _check_progress(stores, current)


def _check_progress(stores: Stores, task: Task) -> None:
    """A task may take long, so its caller waits for as long as the workers can do it."""
    workers = live_workers(stores.catalog)
    missing = {"api", "indexer"} - {worker.service for worker in workers}
    causes = [f"no {service} is running" for service in sorted(missing)]
    causes += [worker.trouble for worker in workers if worker.service != "embedder"]
    if task.awaited_vectors:
        causes.append(embedding_trouble(stores, task.awaited_vectors))
    for cause in filter(None, causes):
        raise Unavailable(f"this is not done yet, and will be once the cause is gone: {cause}")


def cancel(stores: Stores, job_id: str) -> Job:
    change_state(stores, job_id, Job.CANCELLED, "cancelled")
    wait_for(lambda: status(stores, job_id).end_time, 10)
    return status(stores, job_id)


def delete_job(stores: Stores, job_id: str) -> None:
    with suppress(WrongState):
        change_state(stores, job_id, Job.CANCELLED, "cancelled")
    carry_out(stores, f"delete-{job_id}", Task(delete_job=job_id))


def delete_collection(stores: Stores, name: str) -> None:
    collection = stores.catalog.collection(name)
    carry_out(stores, f"delete-{collection.id}", Task(delete_collection=collection))


def delete_pages(stores: Stores, name: str, match: Sequence[str]) -> int:
    if not match:
        raise InvalidInput("give at least one pattern for the pages to delete")
    check_patterns(match)
    collection_id = stores.catalog.collection(name).id
    check_log(stores, collection_id)
    count = sum(1 for _ in matching_pages(stores, collection_id, Globs(match)))
    task = DeletePagesTask(collection_id=collection_id, match=match)
    carry_out(stores, f"delete-pages-{token_hex(6)}", Task(delete_pages=task))
    return count


def matching_pages(stores: Stores, collection_id: str, globs: Globs) -> Iterator[Document]:
    documents = stores.index.documents.scan(Selection(collection_id, with_content=False))
    return (document for document in documents if globs.first_match(document.url))


def replay(stores: Stores, request: ReplayRequest) -> Iterator[ReplayResponse]:
    task_id, task = _start_replay(stores, request)
    progress = ReplayResponse(total=sum(task.ends) - sum(task.starts))
    while not progress.done:
        with suppress(Unavailable):  # The replay outlasts an outage, and so does its caller.
            progress = _replay_progress(stores, task_id)
        yield progress
        time.sleep(0 if progress.done else 0.1)


def _replay_progress(stores: Stores, task_id: str) -> ReplayResponse:
    if (task := stores.catalog.tasks.get(task_id)) is None:
        raise NotFound("the replay has ended, and its figures are no longer kept")
    replay = task.replay
    parts = stores.catalog.replay_progress.get_many(progress_keys(task_id, replay)).values()
    counted = "scanned", "pages", "failed", "pages_with_field_errors"
    sums = {name: sum(getattr(p, name) for p in parts) for name in counted}
    waiting = why_vectors_wait(stores, task.awaited_vectors) if task.awaited_vectors else ""
    total = sum(replay.ends) - sum(replay.starts)
    return ReplayResponse(total=total, done=replay.done, waiting=waiting, **sums)


def progress_keys(task_id: str, replay: ReplayTask) -> list[str]:
    return [f"{task_id}/{partition}" for partition in range(len(replay.ends))]


def _start_replay(stores: Stores, request: ReplayRequest) -> tuple[str, ReplayTask]:
    catalog = stores.catalog
    collection_id = catalog.collection(request.collection).id if request.collection else ""
    task = ReplayTask(collection_id=collection_id, since_time=request.since_time)
    is_of_everything = not (request.collection or request.since_time)
    if not is_of_everything:
        stores.check_index()  # Part of a lost index cannot be rebuilt.
    if collection_id:
        check_log(stores, collection_id)
    if request.replace_rules:
        _replace_rules(stores, collection_id, request)
    if request.HasField("semantic"):
        _switch_vectors(stores, collection_id, request.semantic)
    else:
        _check_models(stores, collection_id)
    for offsets in stores.log.bounds(Topic.PAGES):
        task.starts.append(offsets.start)
        task.ends.append(offsets.stop)
    task_id = f"replay-{token_hex(6)}"
    for key in progress_keys(task_id, task):
        catalog.replay_progress.put(key, ReplayProgress())
    catalog.tasks.put(task_id, Task(replay=task))
    if is_of_everything:  # Last, so that no crash leaves an empty index with no replay to fill it.
        stores.recreate_lost_indexes()
    return task_id, task


def _switch_vectors(stores: Stores, collection_id: str, is_on: bool) -> None:
    if not collection_id:
        raise InvalidInput("name the collection whose vectors are to be turned on or off")
    if is_on:
        turn_on(stores.catalog, collection_id, choose_model(stores, collection_id))
    else:
        turn_off(stores.catalog, collection_id)


def _check_models(stores: Stores, collection_id: str) -> None:
    """The replay would wait for ever for vectors that cannot be made."""
    for id_, vector_set in stores.catalog.vector_sets.all().items():
        if collection_id in ("", id_):
            encoder_for(vector_set.model)


def _replace_rules(stores: Stores, collection_id: str, request: ReplayRequest) -> None:
    from trawline.page.rules import check_rules  # Slow to import.

    if not collection_id:
        raise InvalidInput("name the collection whose rules are to be replaced")
    check_rules(request.rules)

    def replace(collection: Collection) -> None:
        del collection.rules[:]
        collection.rules.extend(request.rules)

    stores.catalog.collections.update(collection_id, replace)
