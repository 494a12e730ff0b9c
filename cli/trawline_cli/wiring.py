"""Joins the services, which know nothing of one another."""

import os
import signal
import threading
from importlib import import_module
from typing import TYPE_CHECKING

from trawline.settings import Settings
from trawline.storage.stores import Stores

if TYPE_CHECKING:
    from trawline.runtime.worker import Worker
    from trawline.v1.pipeline_pb2 import Collection, Entry, Fetched
    from trawline_api.handlers import Handlers
    from trawline_api.jobs.submit import Draft

# Each preview's parse starts a process.
_PREVIEW_PARSERS = threading.Semaphore(4)


def run_service(worker: "Worker", *arguments: object) -> None:
    import_module(f"trawline_{worker.service}.service").run(worker, *arguments)


def stop_on_signals(*signals: signal.Signals) -> threading.Event:
    stop = threading.Event()
    # A signal can land on any thread, and a handler would wait for the main one to wake.
    heard, tell = os.pipe()
    os.set_blocking(tell, False)
    signal.set_wakeup_fd(tell, warn_on_full_buffer=False)
    for number in signals:
        signal.signal(number, lambda *_: None)

    def listen() -> None:
        os.read(heard, 1)
        stop.set()

    threading.Thread(target=listen, daemon=True).start()
    return stop


def handlers_for(stores: Stores, at_terminal: bool = False) -> "Handlers":
    from trawline_api.handlers import Handlers

    return Handlers(stores, lambda *given: _preview(stores.settings, *given), at_terminal)


def _preview(
    settings: Settings, draft: "Draft", collection: "Collection"
) -> tuple["Fetched", "Entry"]:
    from trawline_fetcher.preview import fetch_one
    from trawline_parser.preview import parse_one

    fetched = fetch_one(settings, draft.record, draft.secrets, draft.seeds.urls[0])
    with _PREVIEW_PARSERS:
        return fetched, parse_one(settings, fetched, collection)
