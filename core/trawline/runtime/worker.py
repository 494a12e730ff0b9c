"""What every service runs on: its threads, waiting for stores, and the consume loop."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import TypeVar

from trawline.errors import MessageRefused, Misconfigured, Unavailable
from trawline.runtime import metrics
from trawline.runtime.allocation import tune_for_pages
from trawline.runtime.heartbeats import HEARTBEAT_SECONDS
from trawline.runtime.refusals import publish_or_replace
from trawline.runtime.troubles import Troubles
from trawline.storage.ports.log import Consumer, Message, Record
from trawline.storage.stores import Stores
from trawline.storage.version import FORMAT_VERSION
from trawline.v1 import api_pb2

T = TypeVar("T")
# The second half of a stage. It runs on another thread, while the first half has the next batch.
Rest = Callable[[], Sequence[Message]]
# Takes a batch and returns what to publish. It is run again, whole, after an outage or a crash.
Stage = Callable[[Sequence[Record]], Sequence[Message] | Rest]

_BATCH = 500
# Stopping waits for a poll to end.
_POLL_SECONDS = 0.04
_BUSY_BATCH = 32
_GATHER_SECONDS = 0.02
_UNHEALTHY_AFTER_SECONDS = 15


class Stopping(BaseException):
    """The worker was told to stop while it waited for a store."""


class Worker:
    def __init__(self, service: str, stores: Stores, stop: threading.Event) -> None:
        self.service = service
        self.stores = stores
        self.settings = stores.settings
        self.stop = stop
        self.handled = 0
        self.metrics_address = self.browser = ""
        self._troubles = Troubles()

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
                self._troubles.changed.set()  # Wakes the heartbeat.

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
        """Repeat a step until its store is back, or its set-up is mended."""
        key, pause = object(), 0.05
        try:
            while True:
                started = time.monotonic()
                try:
                    return step()
                except MessageRefused as error:  # The step cannot do without that message.
                    self._troubles.note(key, Misconfigured(error), time.monotonic() - started)
                except Unavailable as error:
                    self._troubles.note(key, error, time.monotonic() - started)
                metrics.OUTAGE_RETRIES.inc()
                if self.stop.wait(pause):
                    raise Stopping
                pause = min(pause * 2, 1)
        finally:
            self._troubles.clear(key)

    def trouble(self) -> str:
        """What makes this worker unhealthy, if anything."""
        return self._troubles.worst(_UNHEALTHY_AFTER_SECONDS)

    def repeat(self, step: Callable[[], object], seconds: float) -> None:
        while not self.stop.is_set():
            self.patiently(step)
            self.stop.wait(seconds)

    def join(self, group: str) -> Consumer:
        return self.patiently(partial(self.stores.log.consumer, group))

    def consume(
        self,
        group: str,
        stage: Stage,
        consumer: Consumer | None = None,
        batch: int = _BATCH,
        batch_bytes: int = 0,
    ) -> None:
        """Poll a batch, run the stage, confirm every delivery, and only then commit.

        `batch_bytes` is a size to aim at, going by the records of the batch before.
        """
        with closing(consumer or self.join(group)) as source, ThreadPoolExecutor(1) as thread:
            # Connecting a producer takes a second, which the first page should not wait for.
            self.patiently(partial(self.stores.log.publish, []))
            behind: Future[Sequence[Record]] | None = None
            limit = batch
            while behind or not self.stop.is_set():
                poll = partial(source.poll, limit, 0 if behind else _POLL_SECONDS)
                records = [] if self.stop.is_set() else self.patiently(poll)
                started = time.monotonic()
                outcome = self.patiently(partial(stage, records)) if records else []
                if behind:
                    self.patiently(partial(source.commit, behind.result()))
                    behind = None
                deliver = partial(self._deliver, group, records, outcome, started)
                if callable(outcome):
                    behind = thread.submit(deliver)
                elif records:
                    self.patiently(partial(source.commit, deliver()))
                # Under load, fuller batches cost less a page. A trickle is never held up.
                if _BUSY_BATCH <= len(records) < limit:
                    self.stop.wait(started + _GATHER_SECONDS - time.monotonic())
                if records and batch_bytes:
                    limit = min(batch, _count_that_fills(batch_bytes, records))

    def _deliver(
        self, group: str, records: Sequence[Record], outcome: Sequence[Message] | Rest, start: float
    ) -> Sequence[Record]:
        """Returns the records, which may now be committed."""
        if messages := self.patiently(outcome) if callable(outcome) else outcome:
            self.patiently(partial(publish_or_replace, self.stores.log, messages))
        metrics.MESSAGES.labels(group).inc(len(records))
        metrics.BATCH_SECONDS.labels(group).observe(time.monotonic() - start)
        return records

    def _announce(self) -> None:
        workers = self.stores.catalog.workers
        me = api_pb2.Worker(service=self.service, format=FORMAT_VERSION, start_time=time.time())
        me.id = f"{self.service}-{self.stores.owner}"

        def beat() -> None:
            me.handled, me.seen_time, me.browser = self.handled, time.time(), self.browser
            me.metrics_address, me.trouble = self.metrics_address, self._troubles.worst()
            workers.put(me.id, me)

        while not self.stop.is_set():
            self.patiently(beat)
            self._troubles.changed.wait(HEARTBEAT_SECONDS)
            self._troubles.changed.clear()
        self.patiently(partial(workers.delete, me.id))


def _count_that_fills(size: int, records: Sequence[Record]) -> int:
    average = sum(len(record.value or b"") for record in records) // len(records)
    return max(_BUSY_BATCH, size // (average + 1))
