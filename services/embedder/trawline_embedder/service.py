"""The embedder service. Collections take turns, so a large one holds up no other."""

import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from trawline.errors import TrawlineError, Unavailable, one_line
from trawline.runtime.processes import CORES
from trawline.runtime.worker import Worker
from trawline.storage.index_register import IndexLost
from trawline.storage.ports.log import Topic
from trawline.v1.vectors_pb2 import VectorSet
from trawline.vectors.sets import check_vector_index
from trawline_embedder.backlog import Backlog, backlogs
from trawline_embedder.turn import Turn

_LOOK_SECONDS = 0.1
_CHECK_SECONDS = 10
_SETS_READ_PER_LOOK = 50

log = logging.getLogger("trawline")


def run(worker: Worker) -> None:
    threads = ThreadPoolExecutor(worker.settings.embedder_threads or CORES)
    try:
        worker.run(
            partial(worker.repeat, partial(_catch_up, worker, threads), _LOOK_SECONDS),
            partial(worker.repeat, partial(_check_index, worker), _CHECK_SECONDS),
        )
    finally:
        threads.shutdown(cancel_futures=True)


def _check_index(worker: Worker) -> None:
    if worker.stores.catalog.vector_sets.all():
        check_vector_index(worker.stores)


def _catch_up(worker: Worker, threads: ThreadPoolExecutor) -> None:
    stores, has_moved = worker.stores, True
    while has_moved and not worker.stop.is_set() and (sets := stores.catalog.vector_sets.all()):
        ends, has_moved = _ends(worker), False
        for backlog in backlogs(stores.log, sets, ends):
            turn = Turn(worker, threads, backlog.collection_id, sets[backlog.collection_id])
            has_moved |= _take(worker, turn, backlog)
        if not has_moved:
            _rest_until_changed(worker, ends, len(sets) // _SETS_READ_PER_LOOK)


def _rest_until_changed(worker: Worker, ends: list[int], looks: int) -> None:
    """With many sets, looking at the log costs much less than reading them all."""
    for _ in range(looks):
        if _ends(worker) != ends or worker.stop.wait(_LOOK_SECONDS):
            return


def _ends(worker: Worker) -> list[int]:
    return [span.stop for span in worker.stores.log.bounds(Topic.CHANGES)]


def _take(worker: Worker, turn: Turn, backlog: Backlog) -> bool:
    """An error other than an outage stops this collection alone, and is noted for its jobs."""
    try:
        return turn.take(backlog)
    except IndexLost:
        check_vector_index(worker.stores)
    except Unavailable:
        raise
    except Exception as error:
        is_bug = not isinstance(error, TrawlineError)
        cause = one_line(error) if is_bug else str(error)
        if cause != turn.vector_set.error:
            log.error("cannot embed %s: %s", turn.collection_id, cause, exc_info=is_bug)
            turn.update(partial(_note_error, cause))
    return False


def _note_error(cause: str, vector_set: VectorSet) -> None:
    vector_set.error = cause
