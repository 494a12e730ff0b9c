"""The embedded pipeline for a process that lives long: it runs only while there is work."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from trawline.errors import TrawlineError, Unavailable
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline_cli.pipeline import (
    EVERYTHING,
    WITHOUT_FETCHING,
    Pipeline,
    wait_for_sinks,
    wait_until_cleared,
)
from trawline_cli.settings_checks import Superseded

# A program that crawls one site after another starts the processes only once.
_IDLE_SECONDS = 5


class OnDemand:
    """Any thread may use it. While idle it costs nothing, and leaves the data folder to others."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._lock = threading.RLock()
        self._pipeline: Pipeline | None = None
        self._is_fetching = False
        self._users = 0
        self._jobs: set[str] = set()
        self._last_busy = 0.0
        self._error: TrawlineError | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._stop_when_idle, daemon=True).start()

    @contextmanager
    def running(
        self, fetching: bool = True, strict: bool = True, superseded: Superseded | None = None
    ) -> Iterator[bool]:
        """Yields whether any unfinished job is an interrupted one. As in `Session.prepare`."""
        with self._lock:
            is_alone = self._start(fetching, strict, superseded) and not self._unfinished()
            self._users += 1
        try:
            yield is_alone
        finally:
            with self._lock:
                self._users -= 1
                self._last_busy = time.monotonic()

    def see_through(self, job_id: str) -> None:
        """Called within `running`, which then lasts until this job has ended or is paused."""
        with self._lock:
            self._jobs = {job_id, *self._stores.catalog.live_jobs.get_many(self._jobs)}

    def check(self) -> None:
        """Raise what has ended the pipeline, if anything has."""
        if self._error:
            raise self._error

    def _start(self, fetching: bool, strict: bool, superseded: Superseded | None) -> bool:
        if self._closed.is_set():
            raise Unavailable("the pipeline is closed")
        if self._pipeline and (self._pipeline.error or fetching > self._is_fetching):
            self._stop()
        if self._pipeline:
            return self._pipeline.lead_or_agree(strict)
        groups = EVERYTHING if fetching else WITHOUT_FETCHING
        pipeline = Pipeline(self._stores, groups, superseded=superseded)
        is_leading = pipeline.lead_or_agree(strict)
        pipeline.start()
        self._pipeline, self._is_fetching, self._error = pipeline, fetching, None
        return is_leading

    def _unfinished(self) -> set[str]:
        live = self._stores.catalog.live_jobs.get_many(self._jobs)
        return {id_ for id_, record in live.items() if record.job.state != Job.PAUSED}

    def _stop_when_idle(self) -> None:
        while not self._closed.wait(0.2):
            with self._lock, suppress(Unavailable):  # The children report it.
                if self._pipeline is None:
                    continue
                if self._pipeline.error:
                    self._error = self._pipeline.error
                    self._stop()
                elif self._users or self._unfinished():
                    self._last_busy = time.monotonic()
                elif time.monotonic() > self._last_busy + _IDLE_SECONDS:
                    self._finish()

    def _finish(self) -> None:
        """Webhooks and sinks get what the ended jobs owe them."""
        try:
            for record in filter(None, map(self._stores.catalog.find_job, self._jobs)):
                if record.job.end_time:
                    wait_until_cleared(self._stores, record.job.id)
            wait_for_sinks(self._stores)
        finally:
            self._stop()

    def _stop(self) -> None:
        if self._pipeline:
            self._pipeline.stop()
        self._pipeline = None
        self._jobs.clear()

    def close(self) -> None:
        """A job that has not ended carries on when the pipeline next runs."""
        self._closed.set()
        with self._lock:
            if self._pipeline and not self._pipeline.error:
                self._finish()
            self._stop()
