"""Measures how long a reader could not run: stopped by a signal, or on a machine that slept."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

TICK_SECONDS = 0.1
# A tick that comes this long after the last shows that this process did not run either.
_LATE_SECONDS = 0.4


class FreezeTimer:
    """Call `tick` at least every `TICK_SECONDS`. The wall clock counts a machine's sleep too."""

    def __init__(
        self, is_stopped: Callable[[], bool], clock: Callable[[], float] = time.time
    ) -> None:
        self._is_stopped = is_stopped
        self._clock = clock
        self.restart()

    def restart(self) -> None:
        self.seconds, self._last_tick = 0.0, self._clock()

    def tick(self) -> None:
        now = self._clock()
        passed, self._last_tick = now - self._last_tick, now
        if passed > _LATE_SECONDS or self._is_stopped():
            self.seconds += passed


def is_stopped(child_pid: int) -> bool:
    """Always False on macOS before Python 3.13, which has no `waitid`."""
    if sys.platform == "linux":  # There it is the fork server's child, and cannot be waited for.
        with suppress(OSError):
            return Path(f"/proc/{child_pid}/stat").read_bytes().rpartition(b") ")[2][:1] == b"T"
    if hasattr(os, "waitid"):
        with suppress(ChildProcessError):
            return bool(os.waitid(os.P_PID, child_pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT))
    return False
