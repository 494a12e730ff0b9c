"""The embedded pipeline: the cluster's services, as child processes on one data folder."""

import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from multiprocessing.process import BaseProcess
from types import TracebackType
from typing import IO, Any, NamedTuple, Self

from trawline.crawl.changes import sink_problems
from trawline.errors import TrawlineError, Unavailable, WrongState, error_for, one_line
from trawline.hooks import load_hooks
from trawline.runtime.forks import child_context
from trawline.runtime.open_files import allow_many_open_files
from trawline.runtime.worker_settings import note_settings, noted_settings
from trawline.storage.stores import Stores
from trawline_cli.fetcher_count import FetcherCount
from trawline_cli.locks import try_lock, unlock
from trawline_cli.output import note
from trawline_cli.settings_checks import Superseded, check_own_settings, check_unfinished_work
from trawline_fetcher.scheduling.shares import Share

# The sweeper shares the indexer's process because the embedded index has a single writer.
WITHOUT_FETCHING = (("parser",), ("indexer", "api"))
_FETCHER = ("fetcher",)
EVERYTHING = (_FETCHER, *WITHOUT_FETCHING)
# Added to either while a collection has vectors.
_EMBEDDER = ("embedder",)
_DRAIN_SECONDS = 8
_HANDOVER_SECONDS = 2
_WEBHOOK_SECONDS = 10


class _Role(NamedTuple):
    """What one child does."""

    services: tuple[str, ...]
    share: Share | None = None


class Pipeline:
    """Runs the pipeline whenever no other process does, taking over if that one exits."""

    def __init__(
        self,
        stores: Stores,
        groups: Sequence[tuple[str, ...]] = EVERYTHING,
        as_service: bool = False,
        superseded: Superseded | None = None,
        lock: IO[str] | None = None,
    ) -> None:
        """`lock` is the lock file, if it is open already."""
        allow_many_open_files()
        self._stores = stores
        self._superseded = superseded or Superseded()
        self._services = [service for group in (*groups, _EMBEDDER) for service in group]
        self._is_leading = False
        self._settings = stores.settings
        self._groups = groups
        self._as_service = as_service
        self.lock = lock or (self._settings.data_folder() / "pipeline.lock").open("a")
        self._children: dict[_Role, BaseProcess] = {}
        self._fetchers = FetcherCount(stores)
        self._stop = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        # What ended the pipeline, and would end it again.
        self.error: TrawlineError | None = None
        self._interrupts = False
        self._errors, self._report = Pipe(duplex=False)

    def lead_or_agree(self, strict: bool = True) -> bool:
        """True if this process leads. If another does, it must have the settings of this one."""
        load_hooks(self._settings.processors, "TRAWLINE_PROCESSORS")
        load_hooks(self._settings.sinks, "TRAWLINE_SINKS")
        deadline = time.monotonic() + _HANDOVER_SECONDS
        while not self._try_to_lead():
            try:
                actual, where = noted_settings(self._stores.state), "another trawline process"
                check_own_settings(self._settings, self._services, actual, where, strict)
                return False
            except WrongState:
                if time.monotonic() > deadline:  # The other may be just starting, or ending.
                    raise
                time.sleep(0.1)
        return True

    def _try_to_lead(self) -> bool:
        if not self._is_leading and try_lock(self.lock):
            try:
                check_unfinished_work(self._stores, self._services, self._superseded)
                note_settings(self._stores.state, self._settings, self._services)
            except TrawlineError:
                unlock(self.lock)
                raise
            self._is_leading = True
        return self._is_leading

    def __enter__(self) -> Self:
        # Unwinds the main thread into __exit__, which raises a child's error.
        signal.signal(signal.SIGUSR1, lambda *_: sys.exit(1))
        self._interrupts = True
        self.start()
        return self

    def start(self) -> None:
        """Works in any thread, unlike `with`. The caller looks at `error`, and calls `stop`."""
        self._supervisor.start()

    def _supervise(self) -> None:
        try:
            self._keep_children_running()
        except TrawlineError as error:
            self.error = error
        except Exception as error:  # Unreported, it would leave the command waiting for ever.
            self.error = TrawlineError(f"the pipeline could not run: {one_line(error)}")
        if self.error and self._interrupts:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    def _keep_children_running(self) -> None:
        while not self._try_to_lead():
            if self._stop.wait(0.2):
                return
        while not self._stop.is_set():
            roles = self._roles()
            # First, so that no host has two fetchers while they change.
            _end([self._children.pop(role) for role in set(self._children).difference(roles)])
            for role in roles:
                if role not in self._children or not self._children[role].is_alive():
                    self._start(role)
            if self._wait_for_trouble():
                raise error_for(*self._errors.recv())

    def _roles(self) -> list[_Role]:
        groups = (*self._groups, _EMBEDDER) if self._needs_embedder() else self._groups
        return [
            _Role(group, share)
            for group in groups
            for share in (self._fetchers.shares() if group == _FETCHER else [None])
        ]

    def _needs_embedder(self) -> bool:
        with suppress(Unavailable):  # The children report it.
            return bool(self._stores.catalog.vector_sets.all())
        return _Role(_EMBEDDER) in self._children

    def _wait_for_trouble(self) -> bool:
        """True if a child has an error that starting it again would not cure."""
        if wait([child.sentinel for child in self._children.values()], 0.05):
            self._stop.wait(0.2)
        return self._errors.poll() and not self._stop.is_set()

    def _start(self, role: _Role) -> None:
        arguments = (self._settings, *role, self._as_service, self._report)
        context = child_context(__name__, "trawline_cli.pipeline_child")
        child = context.Process(target=_run_child, args=arguments)
        # Ctrl-C goes to the whole process group, and a child that is starting would print it.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        child.start()
        self._children[role] = child

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.stop()
        if self.error:
            raise self.error

    def stop(self) -> None:
        self._stop.set()
        self._supervisor.join()
        try:
            _end(list(self._children.values()))
        finally:
            self.lock.close()


def _end(children: Sequence[BaseProcess]) -> None:
    try:
        for child in children:
            child.terminate()
        for child in children:
            child.join(_DRAIN_SECONDS)
    finally:
        for child in children:
            child.kill()


def wait_for_webhooks(stores: Stores, job_id: str = "") -> None:
    """For one job's, or for all. Later attempts are left to the next pipeline."""
    from trawline_api.sweeper.requests import wait_for

    def are_sent() -> bool:
        return not any(id_.startswith(f"webhook-{job_id}") for id_ in stores.catalog.tasks.all())

    wait_for(are_sent, _WEBHOOK_SECONDS)


def wait_until_cleared(stores: Stores, job_id: str) -> None:
    """Let an ended job be cleared away, and its webhook sent, before the pipeline stops."""
    from trawline_api.sweeper.requests import wait_for

    wait_for(lambda: not stores.catalog.live_jobs.get(job_id))
    wait_for_webhooks(stores, job_id)


def wait_for_sinks(stores: Stores) -> None:
    for problem in sink_problems(stores):
        note(f"trawline: {problem}")


def _run_child(*arguments: Any) -> None:
    from trawline_cli.pipeline_child import run_services  # Only the children need its imports.

    run_services(*arguments)
