"""A fetcher's cap on requests in flight, shared fairly between jobs."""

import asyncio
from collections import Counter, deque


class RequestLimit:
    """The job with the fewest in flight goes next, and a job with none never waits."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._is_held = False
        self._used: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    def is_unused(self) -> bool:
        return not self._used

    def hold(self) -> None:
        """Behave as if full, until `resume`."""
        self._is_held = True

    def resume(self) -> None:
        self._is_held = False
        self._admit_waiting()

    def _is_full(self) -> bool:
        return self._is_held or self._free <= 0

    def try_take(self, job: str) -> bool:
        if self._used[job] and (self._is_full() or self._waiting):
            return False
        self._free -= 1
        self._used[job] += 1
        return True

    async def take(self, job: str) -> None:
        if self.try_take(job):
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(job, deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.give_back(job)
            raise

    def give_back(self, job: str) -> None:
        self._free += 1
        self._used[job] -= 1
        if not self._used[job]:
            del self._used[job]
        self._admit_waiting()

    def _admit_waiting(self) -> None:
        while self._waiting:
            neediest = min(self._waiting, key=self._used.__getitem__)
            if self._is_full() and self._used[neediest]:
                return
            turn = self._waiting[neediest].popleft()
            if not self._waiting[neediest]:
                del self._waiting[neediest]
            if not turn.cancelled():
                self._free -= 1
                self._used[neediest] += 1
                turn.set_result(None)
