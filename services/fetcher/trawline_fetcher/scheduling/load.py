"""Notices that a fetcher is held back by its own core, and that another could help."""

from collections.abc import Callable

from trawline_fetcher.clock import Clock

_FULL_CORE = 0.85
_SECONDS = 3


class Load:
    def __init__(self, clock: Clock, cpu_clock: Clock, open_hosts: Callable[[], int]) -> None:
        self._clock, self._cpu_clock, self._open_hosts = clock, cpu_clock, open_hosts
        self._since = clock(), cpu_clock()

    def needs_help(self) -> bool:
        """Call it regularly. A single host cannot be divided, however busy it keeps a fetcher."""
        now, cpu = self._clock(), self._cpu_clock()
        seconds, spent = now - self._since[0], cpu - self._since[1]
        is_busy = self._open_hosts() > 1 and spent >= seconds * _FULL_CORE
        if not is_busy or seconds >= _SECONDS:
            self._since = now, cpu
        return is_busy and seconds >= _SECONDS
