"""The tasks that the sweeper carries out: deletions, decisions, replays and webhooks."""

import time
from collections.abc import Callable

from trawline.crawl.conclusions import Conclusion, make_stale
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import ReplayTask, Task
from trawline.vectors.sets import rewind
from trawline_api.sweeper import page_tasks
from trawline_api.sweeper.deletion import delete_collection, delete_job
from trawline_api.sweeper.requests import progress_keys
from trawline_api.sweeper.vectors import (
    are_embedded,
    delete_unused_vectors,
    make_searchable,
    vectors_to_await,
)
from trawline_api.sweeper.whole_collection import conclude_collection

# How long a finished replay's figures stay for those who follow it.
_KEEP_REPLAY_SECONDS = 600


def do_task(stores: Stores, task_id: str, is_leading: Callable[[], bool]) -> None:
    """A task that is not ready stays, and is looked at again on the next sweep."""
    catalog = stores.catalog
    if (task := catalog.tasks.get(task_id)) is None or not is_leading():
        return
    if task.due_time > time.time():  # It was put off after the sweep had listed it.
        return
    if task.replay.done:
        catalog.replay_progress.delete(*progress_keys(task_id, task.replay))
        catalog.tasks.delete(task_id)
    elif task.awaited_vectors:
        if are_embedded(catalog, task.awaited_vectors):
            if catalog.vector_sets.get_many(task.awaited_vectors):
                make_searchable(stores)
            _end(stores, task_id, task)
    elif _work_on(stores, task_id, task):
        task.awaited_vectors.update(vectors_to_await(stores, _changed_collections(stores, task)))
        if task.awaited_vectors:
            catalog.tasks.put(task_id, task)
        else:
            _end(stores, task_id, task)


def _work_on(stores: Stores, task_id: str, task: Task) -> bool:
    """True once it is done, but for any vectors."""
    if task.HasField("delete_job"):
        return delete_job(stores, task.delete_job)
    if task.HasField("delete_collection"):
        return delete_collection(stores, task.delete_collection)
    if task.HasField("decision"):
        return page_tasks.decide_held(stores, task_id, task.decision)
    if task.HasField("delete_pages"):
        return page_tasks.delete_pages(stores, task.delete_pages)
    if task.HasField("retried_letters"):
        return page_tasks.follow_retried_letters(stores, task_id, task.retried_letters)
    if task.HasField("replay"):
        return _follow_replay(stores, task_id, task)
    from trawline_api.sweeper.webhooks import deliver  # aiohttp is slow to import.

    return deliver(stores, task_id, task)


def _changed_collections(stores: Stores, task: Task) -> list[str]:
    if task.HasField("replay"):
        return _replayed_collections(stores, task.replay)
    if task.HasField("delete_pages"):
        return [task.delete_pages.collection_id]
    job_ids = [task.decision.job_id] if task.HasField("decision") else task.retried_letters.job_ids
    return [record.collection_id for record in stores.catalog.ended_jobs.get_many(job_ids).values()]


def _end(stores: Stores, task_id: str, task: Task) -> None:
    if task.HasField("replay"):
        task.awaited_vectors.clear()
        task.replay.done, task.due_time = True, time.time() + _KEEP_REPLAY_SECONDS
        stores.catalog.tasks.put(task_id, task)
    else:
        stores.catalog.tasks.delete(task_id)


def _follow_replay(stores: Stores, task_id: str, task: Task) -> bool:
    """The parsers do the reading. Wait for them, then for the indexers, then take the last step."""
    catalog, replay = stores.catalog, task.replay
    if not replay.index_ends:
        parts = catalog.replay_progress.get_many(progress_keys(task_id, replay)).values()
        if sum(part.scanned for part in parts) < sum(replay.ends) - sum(replay.starts):
            return False
        replay.index_ends.extend(offsets.stop for offsets in stores.log.bounds(Topic.INDEX))
        catalog.tasks.put(task_id, task)
    if not _is_indexed(stores, replay):
        return False
    stores.index.documents.refresh()
    for id_ in _replayed_collections(stores, replay):
        # State may be older than the index, where the replay then found nothing to change.
        make_stale(catalog, [(id_, kind) for kind in Conclusion])
        conclude_collection(stores, id_)
        rewind(catalog, id_)  # The index of vectors may have lost pages too.
    delete_unused_vectors(stores)
    return True


def _replayed_collections(stores: Stores, replay: ReplayTask) -> list[str]:
    return [replay.collection_id] if replay.collection_id else [*stores.catalog.collections.all()]


def _is_indexed(stores: Stores, replay: ReplayTask) -> bool:
    consumed = stores.log.consumed(Topic.INDEX)
    return all(offset >= end for offset, end in zip(consumed, replay.index_ends, strict=True))
