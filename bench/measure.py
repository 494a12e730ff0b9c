"""Runs commands and measures their time, CPU and memory."""

import resource
import subprocess
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import psutil

from bench.tools import Command, Settings, environment, failure, kill_tree, scratch

SAMPLE_SECONDS = 0.25


class Meter:
    """Watches processes and their descendants for the length of a `with` block.

    Memory is the sum of resident sets, so a library that they share counts once for each.
    """

    def __init__(self, roots: Iterable[psutil.Process]) -> None:
        self.peak_bytes = 0
        self._roots = list(roots)
        self._cpu: dict[psutil.Process, float] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Meter":
        self._sample()
        self._cpu_before = sum(self._cpu.values())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._sample()

    @property
    def cpu_seconds(self) -> float:
        return sum(self._cpu.values()) - self._cpu_before

    def _watch(self) -> None:
        while not self._stop.wait(SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        resident = 0
        for process in _with_descendants(self._roots):
            with suppress(psutil.NoSuchProcess):
                self._cpu[process] = cpu_seconds([process])
                resident += process.memory_info().rss
        self.peak_bytes = max(self.peak_bytes, resident)


@dataclass(frozen=True)
class Finished:
    end_time: float  # When the last command exited, in seconds since the epoch.
    cpu_seconds: float
    peak_bytes: int
    outputs: list[str]


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """Return the CPU time that these processes have used so far, without their children's."""
    return sum(times.user + times.system for times in (each.cpu_times() for each in processes))


def idle_shares(processes: Sequence[psutil.Process], seconds: float) -> list[float]:
    """The share of a core that each uses for so long. A fork server with no work ends meanwhile."""

    def used() -> dict[psutil.Process, float]:
        times = {}
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                times[process] = cpu_seconds([process])
        return times

    before = used()
    time.sleep(seconds)
    return [(now - before[process]) / seconds for process, now in used().items()]


def run(
    commands: Sequence[Command], settings: Settings, services: Sequence[psutil.Process] = ()
) -> Finished:
    """Run commands side by side, and measure them together with the services that they use."""
    with scratch() as folder, ExitStack() as running:
        reaped_before = _reaped_cpu_seconds()
        children = []
        for number, command in enumerate(commands):
            out = running.enter_context((folder / f"{number}.out").open("wb"))
            err = running.enter_context((folder / f"{number}.err").open("wb"))
            child = subprocess.Popen(command, env=environment(settings), stdout=out, stderr=err)
            running.callback(_end, child)
            children.append(child)
        own = [psutil.Process(child.pid) for child in children]
        with Meter(own) as meter, Meter(services) as service_meter:
            for child in children:
                child.wait()
            end_time = time.time()
        for number, child in enumerate(children):
            if child.returncode:
                log = (folder / f"{number}.err").read_text()
                raise failure(commands[number], f"exited with {child.returncode}", log)
        outputs = [(folder / f"{number}.out").read_text() for number in range(len(children))]
    # Samples miss a process's last moments; the kernel's count misses those never waited for.
    cpu = max(meter.cpu_seconds, _reaped_cpu_seconds() - reaped_before)
    peak = meter.peak_bytes + service_meter.peak_bytes
    return Finished(end_time, cpu + service_meter.cpu_seconds, peak, outputs)


def _end(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        kill_tree(psutil.Process(child.pid))


def _reaped_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _with_descendants(roots: Iterable[psutil.Process]) -> list[psutil.Process]:
    found = []
    for root in roots:
        with suppress(psutil.NoSuchProcess):
            found += [root, *root.children(recursive=True)]
    return found
