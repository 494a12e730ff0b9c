"""Runs the sweeper's steps on a bounded number of threads."""

import threading
from collections import deque
from collections.abc import Callable


class Threads:
    """Steps run in the order given, `size` at a time. A thread ends when no step waits."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Condition()
        self._waiting: deque[Callable[[], object]] = deque()
        self._running = 0

    def add(self, step: Callable[[], object]) -> None:
        """The step must not raise."""
        with self._lock:
            self._waiting.append(step)
            if self._running < self._size:
                # Not an executor: that joins its threads at exit, and a step may wait for long.
                threading.Thread(target=self._work, daemon=True).start()
                self._running += 1

    def wait_until_idle(self, seconds: float) -> bool:
        with self._lock:
            return self._lock.wait_for(lambda: not self._running, seconds)

    def _work(self) -> None:
        while step := self._take():
            step()

    def _take(self) -> Callable[[], object] | None:
        with self._lock:
            if self._waiting:
                return self._waiting.popleft()
            self._running -= 1
            self._lock.notify_all()
            return None
