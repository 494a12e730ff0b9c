"""What every service runs on: its threads, patience with outages, and the consume loop."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from trawline.errors import Unavailable
from trawline.runtime import metrics
from trawline.runtime.allocation import tune_for_pages
from trawline.storage.ports.log import Consumer, Message, Record
from trawline.storage.stores import Stores
from trawline.storage.version import FORMAT_VERSION
from trawline.v1 import api_pb2

T = TypeVar("T")
# Takes a batch and returns what to publish. It is run again, whole, after an outage or a crash.
Stage = Callable[[Sequence[Record]], Sequence[Message]]

HEARTBEAT_SECONDS = 2.0
_BATCH = 500
_BUSY_BATCH = 8
_GATHER_SECONDS = 0.08
_UNHEALTHY_AFTER_SECONDS = 15

log = logging.getLogger("trawline")


class Stopping(BaseException):
    """The worker was told to stop while it waited for a store."""


class Worker:
    def __init__(self, service: str, stores: Stores, stop: threading.Event) -> None:
        self.service = service
        self.stores = stores
        self.settings = stores.settings
        self.stop = stop
        self.handled = 0
        self.metrics_address = ""
        self._outages: dict[int, tuple[float, str]] = {}

    def run(self, *tasks: Callable[[], object]) -> None:
        """Run each task on a thread until all have stopped. One that fails stops the rest."""
        failures = []
        tune_for_pages()

        def guarded(task: Callable[[], object]) -> None:
            try:
                task()
            except Stopping:
                pass
            except Exception as error:
                failures.append(error)
            finally:
                self.stop.set()

        threads = [
            threading.Thread(target=guarded, args=[task], daemon=True)
            for task in (*tasks, self._announce)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if failures:
            raise failures[0]

    def patiently(self, step: Callable[[], T]) -> T:
        """Repeat a step until its store is back."""
        thread, pause = threading.get_ident(), 0.05
        try:
            while True:
                try:
                    return step()
                except Unavailable as error:
                    if thread not in self._outages:
                        self._outages[thread] = (time.monotonic(), str(error))
                        log.warning("%s; waiting for it", error)
                metrics.OUTAGE_RETRIES.inc()
                if self.stop.wait(pause):
                    raise Stopping
                pause = min(pause * 2, 1)
        finally:
            self._outages.pop(thread, None)

    def trouble(self) -> str:
        """The outage that has been holding this worker up, if any."""
        cutoff = time.monotonic() - _UNHEALTHY_AFTER_SECONDS
        return next((why for since, why in list(self._outages.values()) if since < cutoff), "")

    def repeat(self, step: Callable[[], object], seconds: float) -> None:
        while not self.stop.is_set():
            self.patiently(step)
            self.stop.wait(seconds)

    def join(self, group: str) -> Consumer:
        return self.patiently(partial(self.stores.log.consumer, group))

    def consume(
        self, group: str, stage: Stage, consumer: Consumer | None = None, batch: int = _BATCH
    ) -> None:
        """Poll a batch, run the stage, confirm every delivery, and only then commit."""
        with closing(consumer or self.join(group)) as source:
            # Connecting a producer takes a second, which the first page should not wait for.
            self.patiently(partial(self.stores.log.publish, []))
            while not self.stop.is_set():
                if not (records := self.patiently(partial(source.poll, batch, 0.1))):
                    continue
                started = time.monotonic()
                if messages := self.patiently(partial(stage, records)):
                    self.patiently(partial(self.stores.log.publish, messages))
                self.patiently(partial(source.commit, records))
                spent = time.monotonic() - started
                metrics.MESSAGES.labels(group).inc(len(records))
                metrics.BATCH_SECONDS.labels(group).observe(spent)
                # Under load, fuller batches cost less a page. A trickle is never held up.
                if _BUSY_BATCH <= len(records) < batch:
                    self.stop.wait(_GATHER_SECONDS - spent)

    def _announce(self) -> None:
        workers = self.stores.catalog.workers
        me = api_pb2.Worker(service=self.service, format=FORMAT_VERSION, start_time=time.time())
        me.id = f"{self.service}-{self.stores.owner}"

        def beat() -> None:
            me.handled, me.seen_time = self.handled, time.time()
            me.metrics_address = self.metrics_address
            workers.put(me.id, me)

        self.repeat(beat, HEARTBEAT_SECONDS)
        self.patiently(partial(workers.delete, me.id))
