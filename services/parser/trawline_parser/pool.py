"""Reads pages in child processes, so that one that hangs or crashes a reader fails alone."""

import ctypes
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from trawline.errors import Unavailable
from trawline.hooks import load_hooks
from trawline.page.rules import Extractor
from trawline.runtime.allocation import tune_for_pages
from trawline.v1.pipeline_pb2 import Collection, Fetched, Position
from trawline_parser.interpret import Leads, interpret
from trawline_parser.processing import ReadingSetup

_PAGES_PER_TURN = 32
_NOT_STARTED = -1


class Task(NamedTuple):
    """Messages cross to the readers as bytes, which is far quicker than pickling them."""

    fetched: bytes
    partition: int
    offset: int
    collection: bytes


class Result(NamedTuple):
    entry: bytes
    leads: Leads


class Died(NamedTuple):
    why: str
    crashed: bool


class _Reader:
    def __init__(self, processors: str, seconds: float) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.current = context.RawValue(ctypes.c_int, _NOT_STARTED)
        self.process = context.Process(
            target=_serve, args=(far_end, self.current, processors, seconds), daemon=True
        )
        self.process.start()
        far_end.close()
        self.numbers: list[int] = []

    def stop(self) -> int | None:
        self.pipe.close()
        self.process.join(1)
        self.process.kill()
        self.process.join()
        return self.process.exitcode


class ReaderPool:
    """Used from one thread. Readers start when there is work for them."""

    def __init__(self, size: int, processors: str, seconds: float) -> None:
        self._size = size
        self._processors = processors
        self._seconds = seconds
        self._idle: list[_Reader] = []

    def warm_up(self) -> None:
        while len(self._idle) < self._size:
            self._idle.append(_Reader(self._processors, self._seconds))

    def read(self, tasks: Sequence[Task]) -> list[Result | Died | None]:
        """None for pages left unread because another of their collection killed a reader."""
        results: list[Result | Died | None] = [None] * len(tasks)
        waiting = deque(range(len(tasks)))
        busy: dict[Any, _Reader] = {}
        turn = min(_PAGES_PER_TURN, len(tasks) // self._size + 1)
        while waiting or busy:
            while waiting and len(busy) < self._size:
                reader = (
                    self._idle.pop() if self._idle else _Reader(self._processors, self._seconds)
                )
                reader.numbers = [waiting.popleft() for _ in range(min(turn, len(waiting)))]
                _send(reader, [tuple(tasks[number]) for number in reader.numbers])
                busy[reader.pipe] = reader
            for pipe in wait(list(busy)):
                reader = busy.pop(pipe)
                try:
                    for number, (entry, leads) in zip(
                        reader.numbers, reader.pipe.recv(), strict=True
                    ):
                        results[number] = Result(entry, Leads(*leads))
                    self._idle.append(reader)
                except (EOFError, OSError):
                    waiting = self._recover(reader, tasks, [*reader.numbers, *waiting], results)
        return results

    def _recover(
        self, reader: _Reader, tasks: Sequence[Task], unread: Iterable[int], results: list[Any]
    ) -> deque[int]:
        code = reader.stop()
        if reader.current.value == _NOT_STARTED:
            if code is not None and code > 0:
                raise Unavailable("a page reader could not start")
            return deque(unread)
        culprit = reader.numbers[reader.current.value]
        hung = code == -signal.SIGALRM
        why = f"took more than {self._seconds:g} s (TRAWLINE_PARSE_SECONDS)"
        results[culprit] = Died(
            f"parsing {why}" if hung else f"it crashed the parser ({code})", not hung
        )
        return deque(n for n in unread if tasks[n].collection != tasks[culprit].collection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()


def _send(reader: _Reader, tasks: list[tuple[Any, ...]]) -> None:
    with suppress(OSError):  # The reader has died, which receiving from it will show.
        reader.pipe.send(tasks)


def _serve(pipe: Connection, current: Any, processors: str, seconds: float) -> None:
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(
            stop_signal, signal.SIG_IGN
        )  # The parser closes the pipe once it has drained.
    setup_for = _setups(load_hooks(processors, "TRAWLINE_PROCESSORS"))
    tune_for_pages()
    try:
        while True:
            results = []
            for current.value, (fetched, partition, offset, collection) in enumerate(pipe.recv()):
                # Left unhandled, the alarm ends the process even inside a C library.
                signal.setitimer(signal.ITIMER_REAL, seconds)
                position = Position(partition=partition, offset=offset)
                entry, leads = interpret(
                    Fetched.FromString(fetched), position, setup_for(collection)
                )
                results.append((entry.SerializeToString(), tuple(leads)))
            signal.setitimer(signal.ITIMER_REAL, 0)
            current.value = _NOT_STARTED
            pipe.send(results)
    except (EOFError, OSError):
        os._exit(0)


def _setups(processors: Mapping[str, Any]) -> Any:
    @lru_cache(maxsize=64)
    def setup_for(packed: bytes) -> ReadingSetup:
        collection = Collection.FromString(packed)
        return ReadingSetup(collection.name, Extractor(collection.rules), processors)

    return setup_for
