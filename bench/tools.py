"""Builds the programs that the benchmarks need, under .bench, and runs them."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from deploy.stack.errors import last_lines
from deploy.stack.process import wait_until

SOURCES = Path(__file__).parent
WORK = SOURCES.parent / ".bench"
BIN = Path(sys.executable).parent
TRAWLINE = BIN / "trawline"

Command = Sequence[str | Path]
Settings = Mapping[str, str]


class BenchError(Exception):
    """A benchmark cannot run, or its result does not count."""


def environment(settings: Settings) -> dict[str, str]:
    """Return this process's environment with these as its only Trawline settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("TRAWLINE_")}
    return {**kept, **settings}


def output(command: Command, settings: Settings | None = None) -> str:
    """Run a command to its end and return what it printed."""
    done = subprocess.run(command, env=environment(settings or {}), capture_output=True, text=True)
    if done.returncode:
        raise failure(command, f"exited with {done.returncode}", done.stderr)
    return done.stdout


def failure(command: Command, what: str, log: str) -> BenchError:
    name = " ".join(str(part) for part in command[:3])
    return BenchError(f"`{name}` {what}:\n{last_lines(log)}")


@contextmanager
def scratch() -> Iterator[Path]:
    """Give a temporary folder on the project's disk; the system's may be in memory."""
    WORK.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=WORK, prefix="run-") as folder:
        yield Path(folder)


class Server:
    """A process that runs for the length of a `with` block, with its output in a file."""

    def __init__(self, command: Command, log: Path, settings: Settings | None = None) -> None:
        self._command, self._log = command, log
        with log.open("wb") as sink:
            env = environment(settings or {})
            self.process = psutil.Popen(command, env=env, stdout=sink, stderr=sink)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            self.process.terminate()
            if not wait_until(lambda: self.process.poll() is not None, 30):
                kill_tree(self.process)

    def check(self) -> None:
        """Raise if the process has exited."""
        if (code := self.process.poll()) is not None:
            raise failure(self._command, f"exited with {code}", self._log.read_text())

    def wait_for(self, ready: Callable[[], bool]) -> None:
        if not wait_until(lambda: self.process.poll() is not None or ready(), 60):
            raise failure(self._command, "was not ready after 60 s", self._log.read_text())
        self.check()


def kill_tree(root: psutil.Process) -> None:
    for process in [*root.children(recursive=True), root]:
        process.kill()
    root.wait()


@cache
def go_program(name: str) -> Path:
    """Build the Go module in bench/NAME."""
    if not shutil.which("go"):
        raise BenchError(f"Building bench/{name} needs Go 1.25 or newer on the PATH.")
    program = WORK / "bin" / name
    output(["go", "build", "-C", SOURCES / name, "-o", program, "."])
    return program


@cache
def own_python(name: str, requirements: Path) -> Path:
    """Install pinned packages in an environment of their own, and return its Python."""
    python = WORK / name / "bin" / "python"
    if not python.exists():
        output([BIN / "uv", "venv", "--python", sys.executable, WORK / name])
    sync: Command = [BIN / "uv", "pip", "sync", "--compile-bytecode", "--python", python]
    output([*sync, requirements], {"UV_SYSTEM_CERTS": "1"})
    return python


def scrapy_python() -> Path:
    return own_python("scrapy", SOURCES / "requirements.txt")
