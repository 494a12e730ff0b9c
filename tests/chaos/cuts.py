"""A pipeline whose every step is cut short after each of its writes, and then taken again.

A kill at a random moment seldom lands between two given writes.
"""

import sys
import threading
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest

from tests.chaos.deployments import Embedded
from tests.deployment import SERVICES
from trawline import Client
from trawline.errors import Unavailable
from trawline.runtime.worker import Worker
from trawline_api.sweeper import driver
from trawline_api.sweeper.stall import Stall
from trawline_cli.wiring import handlers_for, run_service

_WRITES = (
    *("put", "swap", "swap_many", "delete", "drop", "publish", "write", "add", "delete_job"),
    *("begin", "end", "claim", "release", "enqueue", "dequeue", "delete_collection"),
)


class Cut(Unavailable):
    """The write was made, but its answer was lost."""


class Cutting(Embedded):
    """Runs the services in threads of this process.

    `within` is a function whose writes alone are cut. Earlier cuts make a job count its ledger
    again, which would hide a wrong count.
    """

    def __init__(self, folder, within=None, **settings):
        super().__init__(folder, **settings)
        self._within = within

    def __enter__(self):
        self.cuts, self._step, stop = 0, threading.local(), threading.Event()
        self.client.close()
        with ExitStack() as stack:
            stores = stack.enter_context(closing(self.stores))
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            patch.setattr(Worker, "patiently", self._cutting(Worker.patiently))
            # A cut between a claim and its publish is mended only once the job has stalled.
            patch.setattr(driver, "Stall", lambda clock, **_: Stall(clock, 0.05, 0.05))
            for store in (stores.state, stores.log, *stores.index):
                for name in (*_WRITES, *["close"] * (store is stores.state)):
                    if hasattr(store, name):
                        patch.setattr(store, name, self._counting(getattr(store, name)))
            threads = stack.enter_context(ThreadPoolExecutor(len(SERVICES)))
            for name in SERVICES:
                stack.callback(threads.submit(run_service, Worker(name, stores, stop)).result)
            stack.callback(stop.set)
            self.client, self._stack = Client(handlers_for(stores)), stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()
        super().__exit__()

    def _counting(self, write):
        def counted(*arguments, **options):
            result = write(*arguments, **options)
            if (made := getattr(self._step, "made", None)) is not None:
                # Known by where it is made, since a step may skip the writes that it has made.
                place = tuple(
                    (frame.f_code, line) for frame, line in traceback.walk_stack(sys._getframe())
                )
                made[place] += not self._within or any(c is self._within.__code__ for c, _ in place)
                if made[place] > self._step.cut[place]:
                    self._step.cut[place] += 1
                    self.cuts += 1
                    raise Cut("the answer was lost")
            return result

        return counted

    def _cutting(self, patiently):
        def again_and_again(step):
            self._step.cut = Counter()
            while True:
                self._step.made = Counter()
                try:
                    with suppress(Cut):
                        return step()
                finally:
                    self._step.made = None

        return lambda worker, step: patiently(worker, lambda: again_and_again(step))
