"""When faults land: on unfinished work, and only once it has moved on since the last."""

import time
from contextlib import suppress

from tests.chaos.deployments import PATIENCE, patiently
from trawline.errors import Unavailable

_LOOK_SECONDS = 0.03


class Strikes:
    def __init__(self, faults, choices, most, rng):
        self._faults, self._choices, self._most, self._rng = faults, choices, most, rng
        self.landed = []

    def see_through(self, work, required):
        """The `required` faults land before the work is released, whatever its progress."""
        required = [*required, *work.required(self._choices)]
        limit = len(self.landed) + len(required) + self._most
        seen, moved = self._ask(work.progress), time.monotonic()
        while not self._ask(work.is_done):
            if not required:
                work.release()
            elif self._ask(work.is_under_way):
                required = [f for f in required if not self._strike(work, f, is_held=True)]
            if (progress := self._ask(work.progress)) != seen:
                if len(self.landed) + len(required) < limit:
                    self._burst(work)
                seen, moved = progress, time.monotonic()
            assert time.monotonic() < moved + PATIENCE, f"the {work.name} is stuck at {seen}"
            self._faults.check()
            time.sleep(_LOOK_SECONDS)

    def _ask(self, question):
        return patiently(lambda: [question()], "the state store")[0]

    def _burst(self, work):
        choices = work.aim(self._choices)
        for fault in self._rng.choices(choices, k=self._rng.choice([1, 1, 2])):
            self._strike(work, fault)

    def _strike(self, work, fault, is_held=False):
        while_starting = self._rng.random() < work.share_while_starting
        with suppress(Unavailable):
            if self._faults.strike(*fault, while_starting):
                # One that came too late still has to do no harm, but is not counted.
                if is_held or not self._ask(work.is_done):
                    self.landed.append(" ".join(fault))
                return True
        return False
