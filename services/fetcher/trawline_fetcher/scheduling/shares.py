"""How several fetchers on one data folder divide the hosts. In a cluster, Kafka does that.

The embedded log has one consumer, so the first fetcher queues every link, and tells the others.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from zlib import crc32

# A job, a host and a partition: a queue that has new entries.
Arrival = tuple[str, str, int]

_READ_BYTES = 1 << 20


@dataclass(frozen=True)
class Share:
    """One fetcher's part of the hosts. By default, all of them."""

    number: int = 0
    # For each fetcher, both ends of a pipe with a line for each arrival. A line that is lost costs
    # a second at most, since fetchers also scan State.
    pipes: tuple[tuple[Connection, Connection], ...] = ()
    # Where to ask for more fetchers, if there may be more.
    help_line: Connection | None = None

    @property
    def count(self) -> int:
        return len(self.pipes) or 1

    @property
    def suffix(self) -> str:
        """For the names by which State tells the fetchers apart."""
        return f"-{self.number}" if self.number else ""

    def has(self, host: str) -> bool:
        return self._number_for(host) == self.number

    def _number_for(self, host: str) -> int:
        return crc32(host.encode()) % self.count

    def tell_others(self, arrivals: Iterable[Arrival]) -> None:
        for job_id, host, _ in arrivals:
            if not self.has(host):
                _, pipe = self.pipes[self._number_for(host)]
                with suppress(BlockingIOError):
                    os.write(pipe.fileno(), f"{job_id} {host}\n".encode())

    def inbox(self) -> int:
        """A file that can be read when there are `arrivals`."""
        return self.pipes[self.number][0].fileno()

    def arrivals(self) -> list[Arrival]:
        lines = os.read(self.inbox(), _READ_BYTES).decode(errors="replace").splitlines()
        return [(job_id, host, 0) for job_id, _, host in (line.partition(" ") for line in lines)]


WHOLE = Share()


def divide(count: int, help_line: Connection | None) -> list[Share]:
    pipes = tuple(Pipe(duplex=False) for _ in range(count))
    for _, pipe in pipes:
        os.set_blocking(pipe.fileno(), False)
    return [Share(number, pipes, help_line) for number in range(count)]
