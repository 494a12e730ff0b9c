"""The tasks that the sweeper carries out: deletions, decisions, replays and webhooks."""

import time
from collections.abc import Callable

from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import ReplayTask, Task
from trawline_api.sweeper import page_tasks
from trawline_api.sweeper.deletion import delete_collection, delete_job
from trawline_api.sweeper.whole_collection import conclude_collection

# How long a finished replay's figures stay for those who follow it.
_KEEP_REPLAY_SECONDS = 600


def do_task(stores: Stores, task_id: str, is_leading: Callable[[], bool]) -> None:
    """A task that is not ready stays, and is looked at again on the next sweep."""
    if (task := stores.catalog.tasks.get(task_id)) is None or not is_leading():
        return
    if task.HasField("delete_job"):
        done = delete_job(stores, task.delete_job)
    elif task.HasField("delete_collection"):
        done = delete_collection(stores, task.delete_collection)
    elif task.HasField("decision"):
        done = page_tasks.decide_held(stores, task.decision)
    elif task.HasField("delete_pages"):
        done = page_tasks.delete_pages(stores, task.delete_pages)
    elif task.HasField("retried_letters"):
        done = page_tasks.follow_retried_letters(stores, task.retried_letters)
    elif task.HasField("replay"):
        done = _follow_replay(stores, task_id, task)
    else:
        from trawline_api.sweeper.webhooks import deliver  # aiohttp is slow to import.

        done = deliver(stores, task_id, task)
    if done:
        stores.catalog.tasks.delete(task_id)


def _follow_replay(stores: Stores, task_id: str, task: Task) -> bool:
    """The parsers do the reading. Wait for them, then for the indexers, then take the last step."""
    catalog, replay = stores.catalog, task.replay
    names = [f"{task_id}/{partition}" for partition in range(len(replay.ends))]
    if replay.done:
        catalog.replay_progress.delete(*names)
        return True
    if not replay.index_ends:
        scanned = sum(part.scanned for part in catalog.replay_progress.get_many(names).values())
        if scanned < sum(replay.ends) - sum(replay.starts):
            return False
        replay.index_ends.extend(offsets.stop for offsets in stores.log.bounds(Topic.INDEX))
        catalog.tasks.put(task_id, task)
    if _is_indexed(stores, replay):
        stores.index.documents.refresh()
        for id_ in [replay.collection_id] if replay.collection_id else catalog.collections.all():
            conclude_collection(stores, id_)
        replay.done, task.due_time = True, time.time() + _KEEP_REPLAY_SECONDS
        catalog.tasks.put(task_id, task)
    return False


def _is_indexed(stores: Stores, replay: ReplayTask) -> bool:
    consumed = stores.log.consumed(Topic.INDEX)
    return all(offset >= end for offset, end in zip(consumed, replay.index_ends, strict=True))
