"""Decides whether to migrate, waits its turn, and takes the steps. Each may be repeated."""

import fcntl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from trawline.errors import Unavailable
from trawline.runtime.heartbeats import SILENCE_SECONDS
from trawline.storage.stores import Stores
from trawline.storage.version import FORMAT_VERSION
from trawline_api.migration.job_lists import list_jobs

# Told of progress often. It may raise to stop the migration.
Report = Callable[[str], None]

_TABLE, _READY = "format", "ready"
# Data may be in this format and lack the lists through which jobs are found.
_JOBS_LISTED = "jobs-listed"
_DONE = b"%d" % FORMAT_VERSION
_LOOK_SECONDS = 0.1


def is_current(stores: Stores) -> bool:
    return stores.state.get(_TABLE, [_READY, _JOBS_LISTED]) == [_DONE, _DONE]


def migrate(stores: Stores, report: Report) -> None:
    """Returns once the data is current, by this process or another."""
    catalog = stores.catalog
    if is_current(stores):
        return
    if stores.state.get(_TABLE, [_READY]) == [_DONE]:
        list_jobs(catalog)
        _mark_current(stores)
        return
    if not (catalog.collections.all() or _old_heartbeats(stores)):
        stores.state.raise_format()
        _mark_current(stores)
        return
    take_turn = _with_lease if stores.settings.is_cluster else _with_lock
    with take_turn(stores, report) as check_turn:
        if not is_current(stores):
            from trawline_api.migration.steps import take_steps  # Slow to import.

            def checked_report(text: str) -> None:
                check_turn()
                report(f"upgrading to format {FORMAT_VERSION}: {text}")

            take_steps(stores, checked_report)
            _mark_current(stores)


def _mark_current(stores: Stores) -> None:
    stores.state.put(_TABLE, {_READY: _DONE, _JOBS_LISTED: _DONE})


@contextmanager
def _with_lock(stores: Stores, report: Report) -> Iterator[Callable[[], None]]:
    """The lock is that of the embedded pipeline, which an earlier version holds while it runs."""
    with (stores.settings.data_folder() / "pipeline.lock").open("a") as lock:
        while not is_current(stores):
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                stores.state.raise_format()
                break
            report(
                "waiting to upgrade the data folder, which another Trawline is using; "
                "stop that one if it is an earlier version"
            )
            time.sleep(_LOOK_SECONDS)
        yield lambda: None
        stores.index.documents.close()  # The indexer is another process, and needs the writer.


@contextmanager
def _with_lease(stores: Stores, report: Report) -> Iterator[Callable[[], None]]:
    seconds, done, until = stores.settings.lease_seconds, threading.Event(), 0.0

    def take() -> bool:
        nonlocal until
        asked = time.monotonic()
        [taken] = stores.state.lease(["migration"], stores.owner, seconds)
        until = asked + seconds if taken else 0
        return taken

    def renew() -> None:
        while not done.wait(seconds / 5) and until:
            with suppress(Unavailable):
                take()

    def check() -> None:
        if time.monotonic() > until:
            raise Unavailable("the upgrade lost its lease, and starts again")

    _wait_for_old_services(stores, report)
    stores.state.raise_format()
    _wait_for_old_services(stores, report)  # One may have started just before that.
    while not is_current(stores) and not take():
        report("waiting for another service to upgrade the data")
        time.sleep(_LOOK_SECONDS)
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield check
    finally:
        done.set()
        with suppress(Unavailable):
            stores.state.lease(["migration"], stores.owner, 0)


def _old_heartbeats(stores: Stores) -> dict[str, float]:
    workers = stores.catalog.workers.all().values()
    return {worker.id: worker.seen_time for worker in workers if worker.format < FORMAT_VERSION}


def _wait_for_old_services(stores: Stores, report: Report) -> None:
    """A worker is alive while its heartbeat changes, whatever its clock says."""
    beats, heard = _old_heartbeats(stores), time.monotonic()
    while beats and time.monotonic() < heard + SILENCE_SECONDS:
        names = ", ".join(sorted(beats)[:5])
        report(f"waiting to upgrade the data until the earlier version's services stop: {names}")
        time.sleep(_LOOK_SECONDS)
        if (now := _old_heartbeats(stores)) != beats:
            beats, heard = now, time.monotonic()
    stores.catalog.workers.delete(*beats)
