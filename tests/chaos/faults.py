"""The faults that a cluster suffers. Each one mends itself, as a supervisor would."""

import signal
import time
from contextlib import suppress

import psutil

from tests.deployment import SERVICES

LEASE_SECONDS = 3
SERVER_FAULTS = [("crash", name) for name in ("kafka", "redis", "opensearch")]
SERVICE_FAULTS = [
    *((kind, name) for kind in ("kill", "freeze", "terminate") for name in SERVICES),
    *((kind, name) for kind in ("add", "remove") for name in SERVICES[1:]),
]


class Faults:
    def __init__(self, deployment, stack):
        self._deployment, self._stack = deployment, stack
        self._troubled = set()

    def strike(self, kind, name, rng):
        """Lands the fault, and returns the function that mends it, which may be slow."""
        return getattr(self, f"_{kind}")(name, rng)

    def can_strike(self, kind, name):
        if kind == "crash":
            return name not in self._troubled
        return kind == "add" or bool(self._untroubled(name))

    def _untroubled(self, name):
        return [p for p in self._deployment.processes[name] if p not in self._troubled]

    def _victim(self, name, rng):
        process = rng.choice(self._untroubled(name))
        assert process.poll() is None, f"a {name} exited by itself, with {process.returncode}"
        self._troubled.add(process)
        return process

    def _crash(self, name, _):
        self._troubled.add(name)
        self._stack.kill(name)

        def mend():
            self._stack.start(name)
            self._troubled.remove(name)

        return mend

    def _freeze(self, name, rng):
        process, seconds = self._victim(name, rng), LEASE_SECONDS * rng.uniform(1.3, 2)
        process.send_signal(signal.SIGSTOP)
        children = psutil.Process(process.pid).children(recursive=True)
        _signal_each(children, signal.SIGSTOP)

        def mend():
            time.sleep(seconds)
            _signal_each([*children, process], signal.SIGCONT)
            self._troubled.remove(process)

        return mend

    def _end(self, name, rng, how, replace=True):
        process, pause = self._victim(name, rng), rng.uniform(0, 1)
        process.send_signal(how)

        def mend():
            # One that is still starting has no handler yet.
            assert process.wait(90) in (0, -how), f"a {name} ended with {process.returncode}"
            time.sleep(pause)
            self._deployment.processes[name].remove(process)
            if replace or not self._deployment.processes[name]:
                self._deployment.start(name)

        return mend

    def _kill(self, name, rng):
        return self._end(name, rng, signal.SIGKILL)

    def _terminate(self, name, rng):
        return self._end(name, rng, signal.SIGTERM)

    def _remove(self, name, rng):
        return self._end(name, rng, rng.choice([signal.SIGKILL, signal.SIGTERM]), replace=False)

    def _add(self, name, _):
        self._deployment.start(name)
        return lambda: None


def _signal_each(processes, how):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)
