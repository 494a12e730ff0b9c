"""The child process that answers `Client.local()`, and never outlives its caller."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from trawline.errors import TrawlineError, one_line
from trawline.rpc.local_channel import answer, next_call
from trawline.rpc.service import SERVICE, Calls
from trawline.runtime.logging import log_to_terminal
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_cli.local_calls import local_calls
from trawline_cli.upgrade import upgrade_for_command


class _Host:
    """The first call opens the data folder, so that the caller hears what is wrong with it."""

    def __init__(self) -> None:
        self._calls: Calls | None = None

    def replies(self, name: str, request: Any) -> Iterator[object]:
        try:
            self._calls = self._calls or _open()
            result = getattr(self._calls, name)(request)
            yield from result if SERVICE.methods_by_name[name].server_streaming else [result]
        except TrawlineError:
            raise
        except Exception as error:
            logging.getLogger("trawline").exception("%s failed", name)
            raise TrawlineError(f"{name} failed: {one_line(error)}") from error

    def close(self) -> None:
        if self._calls:
            with suppress(TrawlineError):  # Stored work carries on when the pipeline next runs.
                self._calls.close()


def _open() -> Calls:
    stores = Stores(Settings.from_environment())
    upgrade_for_command(stores)
    return local_calls(stores, at_terminal=True)


def _follow(caller: int) -> None:
    """A fork of the caller keeps the channel open, so that cannot tell when the caller is gone."""
    while os.getppid() == caller:
        time.sleep(0.1)
    os._exit(1)  # The pipeline's processes follow this one.


def main(channel_number: int) -> None:
    threading.Thread(target=_follow, args=[os.getppid()], daemon=True).start()
    log_to_terminal()
    os.set_inheritable(channel_number, False)
    channel, host = socket.socket(fileno=channel_number), _Host()
    while call := next_call(channel):
        threading.Thread(target=answer, args=(call, host.replies), daemon=True).start()
    host.close()
    os._exit(0)
