"""Bounds the memory of searches that check stored text, by running few of them at once."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from trawline.errors import OverLimit
from trawline.v1.api_pb2 import SearchRequest
from trawline_api.search.matcher import is_heavy, needs_scan
from trawline_api.search.run import MAX_BUDGET_SECONDS

T = TypeVar("T")

# Threads of their own, since the allocator keeps freed memory for the thread that used it.
# Heavy expressions queue apart, so that ordinary ones do not wait behind them.
_LIGHT = ThreadPoolExecutor(6)
_HEAVY = ThreadPoolExecutor(2)
_LONGEST_WAIT_SECONDS = 60
_USUAL_BUDGET_SECONDS = 5
_LEAST_BUDGET_SECONDS = 0.25


def in_turn(request: SearchRequest, run: Callable[[SearchRequest], T]) -> T:
    """The wait counts against the request's time budget, which keeps a long queue moving."""
    if not needs_scan(request):
        return run(request)
    queued = time.monotonic()
    queue = _HEAVY if is_heavy(request) else _LIGHT
    turn = queue.submit(lambda: run(_after_waiting(request, time.monotonic() - queued)))
    wait([turn], _LONGEST_WAIT_SECONDS)
    if turn.cancel():
        raise OverLimit("too many searches are scanning pages; try again in a moment")
    return turn.result()


def _after_waiting(request: SearchRequest, waited: float) -> SearchRequest:
    left = (request.budget_seconds or _USUAL_BUDGET_SECONDS) - waited
    is_valid = 0 <= request.budget_seconds <= MAX_BUDGET_SECONDS
    # Stating a budget would have a search with none go on counting for all of it.
    has_time = not request.budget_seconds and left > _LEAST_BUDGET_SECONDS
    if waited < _LEAST_BUDGET_SECONDS or has_time or not is_valid:
        return request
    shortened = SearchRequest()
    shortened.CopyFrom(request)
    shortened.budget_seconds = max(left, _LEAST_BUDGET_SECONDS)
    return shortened
