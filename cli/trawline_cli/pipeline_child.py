"""One of the embedded pipeline's processes."""

import os
import signal
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

from trawline.errors import TrawlineError
from trawline.runtime.logging import log_to_terminal
from trawline.runtime.processes import follow_parent
from trawline.runtime.worker import Worker
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_cli.wiring import run_service, stop_on_signals
from trawline_fetcher.scheduling.shares import Share


def run_services(
    settings: Settings,
    services: tuple[str, ...],
    share: Share | None,
    as_service: bool,
    report: Connection,
) -> None:
    follow_parent()
    log_to_terminal()
    stop, stores = stop_on_signals(signal.SIGTERM), Stores(settings)
    own = [share] if share else []
    stores.owner += share.suffix if share else ""
    try:
        workers = [Worker(service, stores, stop) for service in services]
        if len(workers) > 1:
            stores.index  # noqa: B018 (opened before the threads start, so that they share it)
        if as_service:
            _share_metrics(workers)
        with ThreadPoolExecutor() as threads:
            runs = [threads.submit(run_service, worker, *own) for worker in workers]
            for run in runs:
                run.add_done_callback(lambda _: stop.set())
        for run in runs:
            run.result()
        stores.close()
    except TrawlineError as error:
        report.send((error.code, str(error)))
    os._exit(0)  # Everything is stored, and tidying up the interpreter only costs time.


def _share_metrics(workers: Sequence[Worker]) -> None:
    """Each child takes a free port, which `trawline doctor` shows."""
    from trawline.runtime.health import serve_metrics

    serve_metrics(workers[0], "127.0.0.1:0")
    for worker in workers:
        worker.metrics_address = workers[0].metrics_address
