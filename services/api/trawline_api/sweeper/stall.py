"""Notices that something has stopped changing."""

from collections.abc import Callable


class Stall:
    """Is due `first` seconds after the last change, and then at intervals that double."""

    def __init__(self, clock: Callable[[], float], first: float, longest: float) -> None:
        self._clock = clock
        self._first = first
        self._longest = longest
        self._value: object = None
        self._interval = self._change_time = self._due_time = 0.0
        self._restart()

    def watch(self, value: object) -> None:
        if value != self._value:
            self._value = value
            self._restart()

    def seconds(self) -> float:
        """Since the last change."""
        return self._clock() - self._change_time

    def is_due(self) -> bool:
        """Answering True begins the next interval."""
        if self._clock() < self._due_time:
            return False
        self._interval = min(2 * self._interval, self._longest)
        self._due_time = self._clock() + self._interval
        return True

    def _restart(self) -> None:
        self._change_time, self._interval = self._clock(), self._first
        self._due_time = self._change_time + self._first
