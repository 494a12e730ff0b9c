"""Time, passed in so that tests can run minutes of waiting in an instant."""

import time
from collections.abc import Callable

# Seconds that never go back, and that pass as the event loop's do.
Clock = Callable[[], float]


def time_of_day(seconds_from_now: float) -> str:
    return time.strftime("%H:%M:%S UTC", time.gmtime(time.time() + seconds_from_now))
