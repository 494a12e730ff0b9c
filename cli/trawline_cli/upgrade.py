"""Has stored data migrated before a command or a service uses it, and shows the progress."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from trawline.errors import TrawlineError
from trawline.storage.stores import Stores
from trawline_api.migration.run import Report, is_current, migrate
from trawline_cli.output import note

if TYPE_CHECKING:
    from trawline.runtime.worker import Worker

_REPEAT_SECONDS = 3


def is_due(stores: Stores) -> bool:
    """False while State cannot be asked, which the caller will find out and name for itself."""
    with suppress(TrawlineError):
        return not is_current(stores)
    return False


def upgrade_for_command(stores: Stores) -> None:
    if is_due(stores):
        migrate(stores, _now_and_then(lambda text: note(f"trawline: {text}")))


def upgrade_for_service(worker: "Worker") -> None:
    from trawline.runtime.worker import Stopping

    show = _now_and_then(logging.getLogger("trawline").info)

    def report(text: str) -> None:
        if worker.stop.is_set():
            raise Stopping
        show(text)

    worker.patiently(lambda: migrate(worker.stores, report))


def _now_and_then(show: Callable[[str], object]) -> Report:
    """Shows a new stage at once, and its progress every few seconds. A wait is shown once."""
    last, shown = "", 0.0

    def report(text: str) -> None:
        nonlocal last, shown
        is_new_stage = text.partition(":")[0] != last.partition(":")[0]
        if is_new_stage or (text != last and time.monotonic() > shown + _REPEAT_SECONDS):
            last, shown = text, time.monotonic()
            show(text)

    return report
