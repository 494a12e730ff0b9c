"""The embedded pipeline: the cluster's services, as child processes on one data folder."""

import fcntl
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from types import TracebackType
from typing import TYPE_CHECKING, Self

from trawline.errors import TrawlineError, error_for
from trawline.runtime.processes import follow_parent
from trawline.settings import Settings
from trawline.storage.stores import Stores

if TYPE_CHECKING:
    from trawline.runtime.worker import Worker

# The sweeper shares the indexer's process because the embedded index has a single writer.
WITHOUT_FETCHING = (("parser",), ("indexer", "api"))
EVERYTHING = (("fetcher",), *WITHOUT_FETCHING)
_DRAIN_SECONDS = 8


class Pipeline:
    """Runs the pipeline whenever no other process does, taking over if that one exits."""

    def __init__(
        self,
        stores: Stores,
        groups: Sequence[tuple[str, ...]] = EVERYTHING,
        as_service: bool = False,
    ) -> None:
        self._settings = stores.settings
        self._groups = groups
        self._as_service = as_service
        # The system releases the lock however its holder ends.
        self._lock = (self._settings.data_folder() / "pipeline.lock").open("a")
        self._children: dict[tuple[str, ...], BaseProcess] = {}
        self._stop = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._error: TrawlineError | None = None
        self._context = multiprocessing.get_context("spawn")
        self._errors, self._report = self._context.Pipe(duplex=False)

    def try_to_lead(self) -> bool:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def __enter__(self) -> Self:
        # Unwinds the main thread into __exit__, which raises a child's error.
        signal.signal(signal.SIGUSR1, lambda *_: sys.exit(1))
        self._supervisor.start()
        return self

    def _supervise(self) -> None:
        while not self.try_to_lead():
            if self._stop.wait(0.2):
                return
        while not self._stop.is_set():
            for group in self._groups:
                if group not in self._children or not self._children[group].is_alive():
                    self._start(group)
            if self._wait_for_trouble():
                self._error = error_for(*self._errors.recv())
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
                return

    def _wait_for_trouble(self) -> bool:
        """True if a child has an error that starting it again would not cure."""
        if wait([child.sentinel for child in self._children.values()], 0.05):
            self._stop.wait(0.2)
        return self._errors.poll() and not self._stop.is_set()

    def _start(self, group: tuple[str, ...]) -> None:
        arguments = (self._settings, group, self._as_service, self._report)
        self._children[group] = self._context.Process(target=_run_child, args=arguments)
        # Ctrl-C goes to the whole process group, and a child that is starting would print it.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        self._children[group].start()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._stop.set()
        self._supervisor.join()
        try:
            for child in self._children.values():
                child.terminate()
            for child in self._children.values():
                child.join(_DRAIN_SECONDS)
        finally:
            for child in self._children.values():
                child.kill()
            self._lock.close()
        if self._error:
            raise self._error


def _run_child(
    settings: Settings, services: tuple[str, ...], as_service: bool, report: Connection
) -> None:
    follow_parent()
    from concurrent.futures import ThreadPoolExecutor

    from trawline.runtime.logging import log_to_terminal
    from trawline.runtime.worker import Worker
    from trawline_cli.wiring import run_service, stop_on_signals

    log_to_terminal()
    stop, stores = stop_on_signals(signal.SIGTERM), Stores(settings)
    try:
        workers = [Worker(service, stores, stop) for service in services]
        if len(workers) > 1:
            stores.index  # noqa: B018 (opened before the threads start, so that they share it)
        if as_service:
            _share_metrics(workers)
        with ThreadPoolExecutor() as threads:
            runs = [threads.submit(run_service, worker) for worker in workers]
            for run in runs:
                run.add_done_callback(lambda _: stop.set())
        for run in runs:
            run.result()
        stores.close()
    except TrawlineError as error:
        report.send((error.code, str(error)))
    os._exit(0)  # Everything is stored, and tidying up the interpreter only costs time.


def _share_metrics(workers: Sequence["Worker"]) -> None:
    """Each child takes a free port, which `trawline doctor` shows."""
    from trawline.runtime.health import serve_metrics

    serve_metrics(workers[0], "127.0.0.1:0")
    for worker in workers:
        worker.metrics_address = workers[0].metrics_address
