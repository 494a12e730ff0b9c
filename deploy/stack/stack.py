"""Starts, stops and kills the three servers that belong to one folder."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from deploy.stack import kafka, opensearch, ports, redis
from deploy.stack.errors import StackError
from deploy.stack.process import Daemon, Launch
from deploy.stack.programs import cache


@dataclass(frozen=True)
class Server:
    variable: str
    scheme: str
    standard_ports: Sequence[int]  # Clients connect to the first.
    prepare: Callable[[Path, Sequence[int]], Launch]
    is_ready: Callable[[str], bool]
    # A running server of which this is true is started again.
    is_outdated: Callable[[str], bool] | None = None


SERVERS = {
    "kafka": Server("TRAWLINE_KAFKA", "", (9092, 9093), kafka.prepare, kafka.is_ready),
    "redis": Server("TRAWLINE_REDIS", "redis://", (6379,), redis.prepare, redis.is_ready),
    "opensearch": Server(
        "TRAWLINE_OPENSEARCH",
        "http://",
        (9200, 9300),
        opensearch.prepare,
        opensearch.is_ready,
        opensearch.is_outdated,
    ),
}


class Stack:
    """The servers `kafka`, `redis` and `opensearch`, with their data and logs in a folder.

    They outlive the process that starts them. Any `Stack` on the same folder controls them.
    """

    def __init__(self, folder: Path | str, env: Mapping[str, str] | None = None) -> None:
        """`env` is added to the environment of each server that it starts."""
        self.folder = Path(folder).resolve()
        self.servers = SERVERS
        self._env = env or {}
        self._ports_file = self.folder / "ports.json"

    def up(self) -> None:
        """Start whichever servers are not running, and return when all are ready."""
        self.folder.mkdir(parents=True, exist_ok=True)
        # Stacks start one at a time, or two could choose the same free port.
        with FileLock(cache() / "up.lock"):
            self._choose_ports()
            self._for_each(self.start)
            lines = [f"{name}={value}\n" for name, value in self.settings().items()]
            (self.folder / "env").write_text("".join(lines))

    def down(self) -> None:
        """Stop this stack's servers, keeping their data."""
        self._for_each(lambda name: self._daemon(name).stop())
        (self.folder / "env").unlink(missing_ok=True)

    def erase(self) -> None:
        """End the servers and delete their data, including any kept outside the folder."""
        self._for_each(self.lose)
        self.down()

    def lose(self, name: str) -> None:
        """Kill a server and delete its data."""
        self.kill(name)
        home = self.folder / name
        if home.exists():
            shutil.rmtree(home.resolve())
        home.unlink(missing_ok=True)

    def settings(self) -> dict[str, str]:
        """Return the environment variables that point Trawline at these servers."""
        return {server.variable: self._address(name) for name, server in self.servers.items()}

    def is_up(self) -> bool:
        return all(self.pid(name) for name in self.servers)

    def pid(self, name: str) -> int | None:
        """Return a server's process id, or None if it is not running."""
        process = self._daemon(name).find()
        return process.pid if process else None

    def kill(self, name: str) -> None:
        """Send a server SIGKILL, and return when it is gone."""
        self._daemon(name).kill()

    def start(self, name: str) -> None:
        """Start a server on its earlier data and ports, and return when it is ready."""
        daemon, server = self._daemon(name), self.servers[name]
        ready = partial(server.is_ready, self._address(name))
        with FileLock(self.folder / f"{name}.lock"):
            if daemon.find() and server.is_outdated and server.is_outdated(self._address(name)):
                daemon.stop()
            if daemon.find():
                daemon.await_ready(ready, exited=lambda: not daemon.find())
                return
            own_ports = self._ports()[name]
            if taken := [port for port in own_ports if not ports.is_free(port)]:
                raise StackError(f"Cannot start {name}: port {taken[0]} is in use.")
            launch = self._prepare(name)
            daemon.start(replace(launch, env={**launch.env, **self._env}), ready)

    def _prepare(self, name: str) -> Launch:
        return self.servers[name].prepare(self.folder / name, self._ports()[name])

    def _daemon(self, name: str) -> Daemon:
        if name not in self.servers:
            raise StackError(f"No server is named {name!r}. Choose from {', '.join(self.servers)}.")
        return Daemon(name, self.folder)

    def _address(self, name: str) -> str:
        return f"{self.servers[name].scheme}127.0.0.1:{self._ports()[name][0]}"

    def _ports(self) -> dict[str, list[int]]:
        if not self._ports_file.exists():
            raise StackError(f"No stack has been started in {self.folder}.")
        chosen: dict[str, list[int]] = json.loads(self._ports_file.read_text())
        return chosen

    def _choose_ports(self) -> None:
        chosen = self._ports() if self._ports_file.exists() else {}
        for name, server in self.servers.items():
            if not self.pid(name):
                preferred = chosen.get(name, server.standard_ports)
                chosen[name] = [ports.choose(port) for port in preferred]
        draft = self._ports_file.with_suffix(".new")
        draft.write_text(json.dumps(chosen))
        draft.replace(self._ports_file)

    def _for_each(self, action: Callable[[str], None]) -> None:
        with ThreadPoolExecutor(len(self.servers)) as threads:
            list(threads.map(action, self.servers))
