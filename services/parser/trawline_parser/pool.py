"""Reads pages in child processes, so that one that hangs or crashes a reader fails alone."""

import ctypes
import signal
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import RawValue
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from trawline.errors import Unavailable
from trawline.runtime.processes import PipedProcess
from trawline_parser.freezes import TICK_SECONDS, FreezeTimer, is_stopped
from trawline_parser.outlinks import Outlinks

_PAGES_PER_TURN = 64
# Of compressed pages.
_LEAST_TURN_BYTES, _MOST_TURN_BYTES = 24 << 10, 512 << 10
NOT_STARTED = -1
# A page that runs out of time is read again if this share of the time was spent frozen.
_FROZEN_SHARE = 0.1
_MAX_FREEZES = 5


class Task(NamedTuple):
    """Messages cross to the readers as bytes, which is far quicker than pickling them."""

    fetched: bytes
    partition: int
    offset: int
    collection: bytes


class Result(NamedTuple):
    entry: bytes
    outlinks: Outlinks


class Died(NamedTuple):
    why: str
    crashed: bool


class _Reader(PipedProcess):
    def __init__(self, processors: str, seconds: float) -> None:
        # Which of its pages it is reading.
        self.current = RawValue(ctypes.c_int, NOT_STARTED)
        super().__init__("trawline_parser.reader", _serve, self.current, processors, seconds)
        self.numbers: list[int] = []
        self.freeze = FreezeTimer(self._is_stopped)

    def send(self, tasks: Sequence[Task], numbers: list[int]) -> None:
        self.numbers = numbers
        with suppress(OSError):  # The reader has died, which receiving from it will show.
            self.pipe.send([tuple(tasks[number]) for number in numbers])
        self.freeze.restart()

    def receive(self) -> dict[int, Result] | None:
        """By task number. None if the reader has died."""
        try:
            pairs = zip(self.numbers, self.pipe.recv(), strict=True)
        except (EOFError, OSError):
            return None
        return {number: Result(entry, Outlinks(*outlinks)) for number, (entry, outlinks) in pairs}

    def _is_stopped(self) -> bool:
        return is_stopped(self.process.pid or 0)


@dataclass(slots=True)
class _Batch:
    tasks: Sequence[Task]
    results: list[Result | Died | None]
    waiting: deque[int]
    freezes: Counter[int] = field(default_factory=Counter)

    def take_turn(self, readers: int) -> list[int]:
        """Turns get shorter towards the end, so that the readers finish together."""
        share = sum(len(self.tasks[number].fetched) for number in self.waiting) // (2 * readers)
        room, turn = min(max(share, _LEAST_TURN_BYTES), _MOST_TURN_BYTES), list[int]()
        while self.waiting and room > 0 and len(turn) < _PAGES_PER_TURN:
            turn.append(self.waiting.popleft())
            room -= len(self.tasks[turn[-1]].fetched)
        return turn

    def fail(self, number: int, death: Died) -> None:
        """The rest of its collection is left unread."""
        self.results[number], collection = death, self.tasks[number].collection
        self.waiting = deque(n for n in self.waiting if self.tasks[n].collection != collection)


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
        # Large pages go first, so that no reader is left alone with one at the end.
        order = sorted(
            range(len(tasks)), key=lambda n: -(len(tasks[n].fetched) // _LEAST_TURN_BYTES)
        )
        batch = _Batch(tasks, [None] * len(tasks), deque(order))
        busy: list[_Reader] = []
        while batch.waiting or busy:
            while batch.waiting and len(busy) < self._size:
                busy.append(self._free_reader())
                busy[-1].send(tasks, batch.take_turn(self._size))
            for reader in _wait_for_any(busy):
                busy.remove(reader)
                self._collect(reader, batch)
        return batch.results

    def _free_reader(self) -> _Reader:
        return self._idle.pop() if self._idle else _Reader(self._processors, self._seconds)

    def _collect(self, reader: _Reader, batch: _Batch) -> None:
        if (results := reader.receive()) is None:
            batch.waiting.extendleft(reversed(reader.numbers))
            self._explain_death(reader, batch)
            return
        for number, result in results.items():
            batch.results[number] = result
        self._idle.append(reader)

    def _explain_death(self, reader: _Reader, batch: _Batch) -> None:
        """Fail the page that it was reading, if that was the cause."""
        code = reader.stop()
        if reader.current.value == NOT_STARTED:
            if code is not None and code > 0:
                raise Unavailable("a page reader could not start")
            return
        number = reader.numbers[reader.current.value]
        if code != -signal.SIGALRM:
            batch.fail(number, Died(f"it crashed the parser ({code})", crashed=True))
        elif self._was_frozen(reader) and batch.freezes[number] < _MAX_FREEZES:
            batch.freezes[number] += 1
        else:
            why = f"parsing took more than {self._seconds:g} s (TRAWLINE_PARSE_SECONDS)"
            batch.fail(number, Died(why, crashed=False))

    def _was_frozen(self, reader: _Reader) -> bool:
        """The alarm runs on while a process is stopped, and then the page never had its time."""
        return reader.freeze.seconds > self._seconds * _FROZEN_SHARE

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()


def _wait_for_any(readers: list[_Reader]) -> list[_Reader]:
    """Those that have answered or died within a tick."""
    ready = wait([reader.pipe for reader in readers], TICK_SECONDS)
    for reader in readers:
        reader.freeze.tick()
    return [reader for reader in readers if reader.pipe in ready]


def _serve(pipe: Connection, current: Any, processors: str, seconds: float) -> None:
    # The parser closes the pipe once it has drained.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.SIG_IGN)
    from trawline_parser.reader import serve  # Only readers need the HTML parser.

    serve(pipe, current, processors, seconds)
