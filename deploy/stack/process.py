"""A detached server process that a later command can find again."""

import os
import secrets
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from pwd import struct_passwd

import psutil

from deploy.stack.errors import StackError, last_lines

# Process ids are reused, so a server is recognised by a random value in its environment.
MARK = "STACK_PROCESS_MARK"
START_SECONDS = 180
STOP_SECONDS = 30


@dataclass(frozen=True)
class Launch:
    command: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    user: struct_passwd | None = None


class Daemon:
    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._record = folder / f"{name}.pid"
        self._log = folder / f"{name}.log"

    def find(self) -> psutil.Process | None:
        """Return the process that `start` made, if it is still running."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            pid, mark = self._record.read_text().split()
            process = psutil.Process(int(pid))
            if process.environ().get(MARK) == mark:
                return process
        return None

    def start(self, launch: Launch, ready: Callable[[], bool]) -> None:
        child = self._spawn(launch)
        self.await_ready(ready, exited=lambda: child.returncode is not None)

    def await_ready(self, ready: Callable[[], bool], exited: Callable[[], bool]) -> None:
        if not wait_until(lambda: exited() or ready(), START_SECONDS):
            raise self._failure(f"was not ready after {START_SECONDS} s")
        if exited():
            raise self._failure("exited while starting")

    def stop(self) -> None:
        """Ask the process to exit, and kill it if it does not."""
        if process := self.find():
            with suppress(psutil.NoSuchProcess):
                process.terminate()
            if not wait_until(lambda: _has_exited(process), STOP_SECONDS):
                self.kill()
        self._record.unlink(missing_ok=True)

    def kill(self) -> None:
        if process := self.find():
            with suppress(psutil.NoSuchProcess):
                process.kill()
            if not wait_until(lambda: _has_exited(process), STOP_SECONDS):
                raise self._failure("survived SIGKILL")

    def _spawn(self, launch: Launch) -> subprocess.Popen[bytes]:
        mark = secrets.token_hex(16)
        user = launch.user
        with self._log.open("ab") as log:
            child = subprocess.Popen(
                launch.command,
                cwd=launch.folder,
                env={"PATH": os.defpath, "LANG": "C.UTF-8", **launch.env, MARK: mark},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
            )
        self._record.write_text(f"{child.pid}\n{mark}\n")
        # Collects the exit status, so that a killed server leaves no zombie.
        threading.Thread(target=child.wait, daemon=True).start()
        return child

    def _failure(self, what: str) -> StackError:
        ending = last_lines(self._log.read_text(errors="replace"))
        return StackError(f"{self._name} {what}. {self._log} ends with:\n{ending}")


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _has_exited(process: psutil.Process) -> bool:
    try:
        # A zombie holds its ports and file locks until the last of its threads is gone.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True
