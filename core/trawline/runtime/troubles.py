"""What is holding a worker's threads up, for its log, its heartbeat and /healthz."""

import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from trawline.errors import Misconfigured, Unavailable

# A shorter outage is not reported: servers restart, and leaders move.
OUTAGE_SECONDS = 5
# The longest that a store takes to say that it is down.
_LONGEST_TIMEOUT = 60
_LOG_AGAIN_SECONDS = 300

log = logging.getLogger("trawline")


class _Trouble(NamedTuple):
    cause: str
    is_set_up: bool
    first: float
    logged: float
    # A step that is still running by then has got past it, however long it has to go.
    until: float


class Troubles:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._by_step: dict[object, _Trouble] = {}
        # Set when there may be something new to report.
        self.changed = threading.Event()

    def note(self, step: object, error: Unavailable, attempt_seconds: float) -> None:
        now, is_set_up = self._clock(), isinstance(error, Misconfigured)
        until = now + OUTAGE_SECONDS + 1.5 * min(attempt_seconds, _LONGEST_TIMEOUT)
        last = self._by_step.get(step)
        if last and last.until < now - _LONGEST_TIMEOUT:
            last = None
        first, logged = (last.first, last.logged) if last else (now, now)
        if not last or last.is_set_up != is_set_up or now > logged + _LOG_AGAIN_SECONDS:
            logged = now
            if is_set_up:
                log.error("%s; waiting for that to be mended", error)
            else:
                log.warning("%s; waiting for it", error)
        self._by_step[step] = _Trouble(str(error), is_set_up, first, logged, until)
        if is_set_up and logged == now:
            self.changed.set()

    def clear(self, step: object) -> None:
        if self._by_step.pop(step, None):
            self.changed.set()

    def worst(self, outage_seconds: float = OUTAGE_SECONDS) -> str:
        """A wrong set-up, or else an outage that has lasted so long. Empty if there is none."""
        now = self._clock()
        current = [
            trouble
            for trouble in list(self._by_step.values())
            if now < trouble.until and (trouble.is_set_up or now - trouble.first >= outage_seconds)
        ]
        return max(current, key=lambda trouble: trouble.is_set_up).cause if current else ""
