"""Memory settings for processes that handle thousands of pages a second."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_for_pages() -> None:
    # Pages make many short-lived objects and few cycles, so frequent collections are waste.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    if platform.libc_ver()[0] == "glibc":
        # By default each large buffer goes back to the kernel, which must zero it for the next.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        mallopt(_M_TRIM_THRESHOLD, 48 << 20)
        mallopt(_M_ARENA_MAX, 2)
