"""The one process that sees a data folder's detached jobs through."""

import os
import subprocess
import sys
import time
from typing import IO

from trawline.errors import TrawlineError
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline_cli.locks import try_lock, unlock
from trawline_cli.output import note
from trawline_cli.pipeline import Pipeline, wait_for_sinks, wait_for_webhooks

_LOG_BYTES = 10 << 20


def start_background(settings: Settings, pipeline_lock: IO[str]) -> None:
    """Unless it runs already. It inherits both locks, so no other process can come between."""
    folder = settings.data_folder()
    with (
        (folder / "background.lock").open("a") as lock,
        (folder / "background.log").open("a") as log,
    ):
        if try_lock(lock):
            if log.tell() > _LOG_BYTES:
                log.truncate(0)
            locks = [lock.fileno(), pipeline_lock.fileno()]
            subprocess.Popen(
                [sys.executable, "-P", "-m", "trawline_cli.background", *map(str, locks)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                pass_fds=locks,
                start_new_session=True,
            )


def _run(lock: IO[str], pipeline_lock: IO[str]) -> None:
    stores = Stores(Settings.from_environment())
    with Pipeline(stores, lock=pipeline_lock):
        while try_lock(lock):
            while _has_work(stores):
                time.sleep(0.2)
            wait_for_webhooks(stores)
            wait_for_sinks(stores)
            # A job that came before this let go has started no other process, so look once more.
            unlock(lock)
            if not _has_work(stores):
                return


def _has_work(stores: Stores) -> bool:
    return any(record.job.state != Job.PAUSED for record in stores.catalog.live_jobs.all().values())


if __name__ == "__main__":
    try:
        _run(*(os.fdopen(int(number), "a") for number in sys.argv[1:]))
    except TrawlineError as error:
        note(f"trawline: {error}")
        sys.exit(1)
