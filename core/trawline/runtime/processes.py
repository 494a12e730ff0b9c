"""Child processes that use the other cores and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Generic, TypeVar

from trawline.errors import TrawlineError
from trawline.runtime.forks import child_context

A = TypeVar("A")
R = TypeVar("R")

CORES = min(os.cpu_count() or 1, 8)
# About what it takes to start the processes.
_SECONDS_HERE = 0.2
# For each item, which may itself be what kills its process.
_ATTEMPTS = 5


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
    with closing(_Pool(function)) as pool:
        running = deque[Future[R]]()
        for item in rest:
            running.append(pool.submit(item))
            if len(running) > 4 * CORES:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class PipedProcess:
    """Runs `serve(pipe, *arguments)`. Nothing else holds the pipe, so its end shows a death."""

    def __init__(self, module: str, serve: Callable[..., None], *arguments: object) -> None:
        self.pipe, far_end = Pipe()
        with far_end:
            self.process = child_context(module).Process(
                target=serve, args=(far_end, *arguments), daemon=True
            )
            self.process.start()

    def stop(self) -> int | None:
        """Returns the exit code."""
        self.pipe.close()
        self.process.join(1)
        self.process.kill()
        self.process.join()
        return self.process.exitcode


class _Pool(Generic[A, R]):
    """Threads that each lend an item to a process.

    `ProcessPoolExecutor`'s processes share one pipe, and it waits for ever if one of them is
    killed in the middle of a result.
    """

    def __init__(self, function: Callable[[A], R]) -> None:
        self._function = function
        self._module = (function.func if isinstance(function, partial) else function).__module__
        self._threads = ThreadPoolExecutor(CORES)
        self._idle = deque[PipedProcess]()

    def submit(self, item: A) -> Future[R]:
        return self._threads.submit(self._call, item)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        while self._idle:
            self._idle.pop().stop()

    def _call(self, item: A) -> R:
        result: R
        for attempt in range(_ATTEMPTS):
            # What killed one process may have killed the idle ones too.
            child = self._new_child() if attempt else self._free_child()
            try:
                child.pipe.send(item)
                result, error = child.pipe.recv()
            except (EOFError, OSError):
                code = child.stop()
                continue
            self._idle.append(child)
            if error:
                raise error
            return result
        raise RuntimeError(f"a child process died {_ATTEMPTS} times on the same work ({code})")

    def _free_child(self) -> PipedProcess:
        try:
            return self._idle.pop()
        except IndexError:
            return self._new_child()

    def _new_child(self) -> PipedProcess:
        return PipedProcess(self._module, _answer, self._function)


def _answer(pipe: Connection, function: Callable[[A], R]) -> None:
    follow_parent()
    try:
        while True:
            pipe.send(_outcome(function, pipe.recv()))
    except (EOFError, OSError):
        os._exit(0)


def _outcome(function: Callable[[A], R], item: A) -> tuple[R | None, Exception | None]:
    try:
        return function(item), None
    except TrawlineError as error:
        return None, error
    except Exception:  # A library's error may not survive pickling, and its traceback never does.
        return None, RuntimeError(traceback.format_exc())
