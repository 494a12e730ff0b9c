"""Child processes that use the other cores and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import TypeVar

from trawline.runtime.forks import child_context

A = TypeVar("A")
R = TypeVar("R")

CORES = min(os.cpu_count() or 1, 8)
# About what it takes to start the processes.
_SECONDS_HERE = 0.2
# With no result between them. An item may itself be what kills its process.
_MOST_FAILURES = 5


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit when it does, even by `kill -9`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def map_on_cores(function: Callable[[A], R], items: Iterable[A]) -> Iterator[R]:
    """`map`, in order and reading only a little ahead. A short job starts no process."""
    rest, seconds = iter(items), 0.0
    for item in rest:
        started = time.thread_time()
        result = function(item)
        seconds += time.thread_time() - started
        yield result
        if seconds > _SECONDS_HERE:
            break
    yield from _despite_kills(function, rest)


def _despite_kills(function: Callable[[A], R], items: Iterator[A]) -> Iterator[R]:
    """One process that is killed breaks its pool, so a new one does what was unfinished."""
    unfinished, failures = deque[A](), 0

    def remaining() -> Iterator[A]:
        yield from list(unfinished)
        for item in items:
            unfinished.append(item)
            yield item

    while True:
        try:
            for result in _in_pool(function, remaining()):
                unfinished.popleft()
                failures = 0
                yield result
            return
        except BrokenProcessPool:
            if (failures := failures + 1) == _MOST_FAILURES:
                raise


def _in_pool(function: Callable[[A], R], items: Iterable[A]) -> Iterator[R]:
    pool, running = None, deque[Future[R]]()
    try:
        for item in items:
            pool = pool or _pool_for(function)
            running.append(pool.submit(function, item))
            if len(running) > 4 * CORES:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _pool_for(function: Callable[[A], R]) -> ProcessPoolExecutor:
    module = (function.func if isinstance(function, partial) else function).__module__
    return ProcessPoolExecutor(CORES, child_context(__name__, module), follow_parent)
