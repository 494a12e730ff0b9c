"""The faults that a deployment suffers. Each one mends itself, as a supervisor would."""

import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from filelock import FileLock

from tests.chaos.deployments import LEASE_SECONDS, PATIENCE

# Processes that a service or a command starts, by their command lines.
CHILDREN = {
    "child": re.compile(r"\S*python"),
    "browser": re.compile(r"(?!.*--type=)\S*chrom"),
    "tab": re.compile(r".*--type=renderer"),
    "browser's helper": re.compile(r".*--type=(?!renderer)"),
}


class Faults:
    """A fault is a kind and a target, such as `("freeze", "indexer")`."""

    def __init__(self, deployment, rng, stack=None, brokers=None):
        self._deployment, self._rng, self._stack, self._brokers = deployment, rng, stack, brokers
        self._troubled, self._starting, self._takes_any = set(), set(), False
        self._menders, self._mending = ThreadPoolExecutor(64), []

    def strike(self, kind, name, while_starting=False):
        """Lands the fault and starts to mend it. False if it has no target just now."""
        self._takes_any = while_starting
        if mend := getattr(self, f"_{kind}")(name):
            self._mending.append(self._menders.submit(mend))
        return bool(mend)

    def check(self):
        """Raises if a process has ended by itself, or in the wrong way."""
        for mended in self._mending:
            if mended.done():
                mended.result()
        for name in list(self._deployment.processes):
            for process in self._untroubled(name):
                is_well = process.poll() is None or self._deployment.may_exit(process)
                assert is_well, f"{name} {process.pid} exited by itself, with {process.returncode}"

    def wait_until_mended(self):
        for mended in self._mending:
            mended.result()
        self.check()

    def close(self):
        """Waits, so that no process is left frozen, and none starts afterwards."""
        self._menders.shutdown()

    def _untroubled(self, name):
        return [p for p in self._deployment.processes[name][:] if p not in self._troubled]

    def _is_at_work(self, process):
        if process in self._starting and self._deployment.has_started(process):
            self._starting.remove(process)
        return process not in self._starting and process.poll() is None

    def _victim(self, name):
        if name in CHILDREN:
            found = self._children(CHILDREN[name])
        else:
            found = [p for p in self._untroubled(name) if self._takes_any or self._is_at_work(p)]
        if found:
            self._troubled.add(victim := self._rng.choice(found))
            return victim
        return None

    def _children(self, pattern):
        parents = [p for name in list(self._deployment.processes) for p in self._untroubled(name)]
        found = []
        for child in (child for parent in parents for child in _descendants(parent)):
            with suppress(psutil.Error):
                if pattern.match(" ".join(child.cmdline())) and child not in self._troubled:
                    found.append(child)
        return found

    def _start(self, name):
        self._starting.add(self._deployment.start(name))

    def _crash(self, name):
        # Other runs crash the same servers.
        turn = FileLock(self._stack.folder / f"{name}.crash", thread_local=False)
        try:
            turn.acquire(blocking=False)
        except TimeoutError:
            return None
        self._stack.kill(name)

        def mend():
            try:
                self._stack.start(name)
            finally:
                turn.release()

        return mend

    def _lose(self, _):
        self._brokers.lose(self._rng.choice(list(self._brokers.servers)))
        return lambda: None

    def _freeze(self, name):
        if not (process := self._victim(name)):
            return None
        seconds = LEASE_SECONDS * self._rng.uniform(1.3, 2)
        _signal_each([process], signal.SIGSTOP)
        children = _descendants(process)
        _signal_each(children, signal.SIGSTOP)

        def mend():
            time.sleep(seconds)
            _signal_each([*children, process], signal.SIGCONT)
            self._troubled.remove(process)

        return mend

    def _end(self, name, how, replace=True):
        if not (process := self._victim(name)):
            return None
        pause = self._rng.uniform(0, 0.5)
        _signal_each([process], how)

        def mend():
            if name in CHILDREN:
                return  # Its parent starts another.
            # One that is still starting has no handler yet.
            status = process.wait(PATIENCE)
            assert status in (0, -how), f"{name} {process.pid} ended with {status}"
            time.sleep(pause)
            self._deployment.processes[name].remove(process)
            if replace or not self._deployment.processes[name]:
                self._start(name)

        return mend

    def _kill(self, name):
        return self._end(name, signal.SIGKILL)

    def _terminate(self, name):
        return self._end(name, signal.SIGTERM)

    def _remove(self, name):
        if len(self._untroubled(name)) < 2:
            return None
        return self._end(name, self._rng.choice([signal.SIGKILL, signal.SIGTERM]), replace=False)

    def _add(self, name):
        if len(self._deployment.processes[name]) > 2:
            return None
        self._start(name)
        return lambda: None


def _descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def _signal_each(processes, how):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)
