"""The limit on open files, which is as low as 256 by default on some systems."""

import resource
from contextlib import suppress

# macOS refuses more than the second, whatever it gives as the hard limit.
_WANTED = (65_536, 10_240)


def allow_many_open_files() -> None:
    """For this process, and those that it starts."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _WANTED:
        allowed = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
        with suppress(ValueError, OSError):
            if 0 <= soft < allowed:
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            return
