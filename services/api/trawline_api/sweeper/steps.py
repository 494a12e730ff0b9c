"""The sweeper's steps: work that may block, and so runs apart from its loop."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from trawline.errors import TrawlineError, Unavailable
from trawline.runtime.worker import Stopping, Worker
from trawline_api.sweeper.threads import Threads

_RETRY_SECONDS = 5

log = logging.getLogger("trawline")


class Kind(Enum):
    """Each kind has threads of its own, so that slow steps of one never hold up another."""

    RELEASE = auto()
    SMALL_JOB = auto()
    LARGE_JOB = auto()
    DELETION = auto()
    TASK = auto()
    WEBHOOK = auto()
    WEBHOOK_RETRY = auto()
    PRUNING = auto()
    SCHEDULE = auto()


THREADS = {
    Kind.RELEASE: 4,
    Kind.SMALL_JOB: 12,
    Kind.LARGE_JOB: 4,
    Kind.DELETION: 2,
    Kind.TASK: 6,
    Kind.WEBHOOK: 12,
    Kind.WEBHOOK_RETRY: 4,
    Kind.PRUNING: 1,
    Kind.SCHEDULE: 2,
}
STEPS_PER_HOST = 3


class Step(NamedTuple):
    kind: Kind
    run: Callable[[], object]
    # The server that it calls, if any. One that is slow may take only a few of the threads.
    host: str = ""


class Steps:
    """Runs one step at a time for each job or task, which is known here by its id."""

    def __init__(self, worker: Worker, clock: Callable[[], float] = time.monotonic) -> None:
        self._worker = worker
        self._clock = clock
        self._threads = {kind: Threads(size) for kind, size in THREADS.items()}
        self._lock = threading.Lock()
        self._started: set[str] = set()
        self._by_host: Counter[str] = Counter()
        self._retry_times: dict[str, float] = {}
        # Set whenever a step ends.
        self.ended = threading.Event()

    def is_free(self, id_: str) -> bool:
        """False while its step waits or runs, and for a while after one has failed."""
        return id_ not in self._started and self._clock() >= self._retry_times.get(id_, 0)

    def start(self, id_: str, step: Step) -> None:
        """Does nothing if the id is not free, or the step's host has its share."""
        with self._lock:
            if not self.is_free(id_) or (step.host and self._by_host[step.host] >= STEPS_PER_HOST):
                return
            self._started.add(id_)
            self._by_host[step.host] += 1
        self._threads[step.kind].add(partial(self._run, id_, step))

    def wait_until_idle(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        return all(t.wait_until_idle(deadline - time.monotonic()) for t in self._threads.values())

    @contextmanager
    def failing_alone(self, id_: str) -> Iterator[None]:
        """An error other than an outage puts off this job or task, and no other."""
        try:
            yield
        except Unavailable:
            raise
        except Exception as error:
            is_bug = not isinstance(error, TrawlineError)
            failed = "the sweeper's work on %s failed, and will be tried again: %s"
            log.error(failed, id_, error, exc_info=is_bug)
            with self._lock:
                now = self._clock()
                pending = {other: due for other, due in self._retry_times.items() if due > now}
                self._retry_times = pending | {id_: now + _RETRY_SECONDS}

    def _run(self, id_: str, step: Step) -> None:
        with suppress(Stopping), self.failing_alone(id_):
            self._worker.patiently(step.run)
        with self._lock:
            self._started.remove(id_)
            self._by_host -= Counter([step.host])
        self.ended.set()
