"""A Kafka cluster of three nodes, which can lose one."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from deploy.stack import kafka
from deploy.stack.process import Launch
from deploy.stack.stack import SERVERS, Stack


class Brokers(Stack):
    """The servers `kafka-1`, `kafka-2` and `kafka-3`, for use with another stack's other two."""

    def __init__(self, folder: Path | str, env: Mapping[str, str] | None = None) -> None:
        super().__init__(folder, env)
        self.servers = {
            f"kafka-{n}": replace(SERVERS["kafka"], standard_ports=(19_000 + n, 19_100 + n))
            for n in (1, 2, 3)
        }

    def settings(self) -> dict[str, str]:
        return {SERVERS["kafka"].variable: ",".join(map(self._address, self.servers))}

    def _prepare(self, name: str) -> Launch:
        ports = self._ports()
        return kafka.prepare(self.folder / name, ports[name], list(ports.values()))
