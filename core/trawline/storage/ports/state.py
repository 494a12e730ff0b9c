"""The State port: small records, leases, and each job's seen and open URLs.

An open URL is named by a ticket and only moves forward:

    held -> claimed -> queued -> fetched -> closed

It may skip steps. Closing forgets its entry and keeps only the ticket, as seen.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

Stage = Literal["held", "claimed", "queued", "fetched"]
STAGES: tuple[Stage, ...] = ("held", "claimed", "queued", "fetched")
# The stages that take up room under the page limit.
ACTIVE: tuple[Stage, ...] = ("claimed", "queued", "fetched")
# A limit that is never reached, and is still exact in a Redis script.
NO_LIMIT = 10**15
# The depth of a claim that any other claim replaces. It stays held until nothing else is open.
LAST_RESORT = 1_000_001
# The counter of closed URLs that count against a job's page limit.
KEPT = "kept"
# The counter of claims that were dropped because too many URLs were held.
OVERFLOW = "overflow"


class Claim(NamedTuple):
    ticket: str
    depth: int
    # Wait for `release` even if the page limit has room.
    hold: bool
    entry: bytes


class Waiting(NamedTuple):
    ticket: str
    depth: int
    host: str
    partition: int


# By key, the old value and the new one.
Swaps = Mapping[str, tuple[bytes | None, bytes | None]]


class Records(Protocol):
    """Tables of keyed values."""

    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]: ...

    def scan(self, table: str) -> dict[str, bytes]: ...

    def put(self, table: str, values: Mapping[str, bytes]) -> None: ...

    def swap(self, table: str, key: str, old: bytes | None, new: bytes | None) -> bool:
        """Replace `old` with `new`; None is absence. True if the value is now `new`."""

    def swap_many(self, table: str, swaps: Swaps) -> list[bool]:
        """`swap` for each key."""

    def delete(self, table: str, keys: Sequence[str]) -> None: ...

    def drop(self, table: str) -> None: ...

    def lease(self, names: Sequence[str], owner: str, seconds: float) -> list[bool]:
        """Take or renew leases that nobody else holds. 0 seconds gives them up."""

    def raise_format(self) -> None:
        """Mark the store with today's format, after which earlier versions refuse it."""

    def check(self) -> str:
        """What the store is, having checked that it answers and is set up safely."""


class Frontier(Protocol):
    """Writes for a job are ignored before `begin` and after `end`."""

    def begin(self, job: str) -> None: ...

    def end(self, job: str) -> None:
        """Forget the job's URLs and counters."""

    def claim(self, job: str, claims: Sequence[Claim], limit: int, max_held: int) -> list[bytes]:
        """Open the URLs that are new, and return the entries of all that are now `claimed`.

        A new URL is held when asked, or when open and `KEPT` URLs have reached `limit`; it is
        dropped when `max_held` are held. A held URL takes the entry of a shallower claim.
        """

    def release(self, job: str, depth: int, limit: int, count: int) -> list[bytes]:
        """Move up to `count` held URLs no deeper than `depth` to `claimed`, within `limit`."""

    def held_depth(self, job: str) -> int | None:
        """The depth of the shallowest held URL."""

    def enqueue(self, job: str, urls: Sequence[Waiting]) -> None:
        """Move `claimed` URLs into their hosts' queues."""

    def hosts(self, job: str, partition: int, count: int) -> list[str]:
        """Hosts with queued URLs."""

    def peek(self, job: str, counts: Mapping[str, int]) -> list[list[bytes]]:
        """The first entries of each host's queue: shallowest, then oldest."""

    def dequeue(self, job: str, tickets: Sequence[str]) -> None:
        """Move `queued` URLs to `fetched`."""

    def close(self, job: str, tickets: Mapping[str, Mapping[str, int]]) -> None:
        """Close open URLs, and add each one's amounts to the job's counters."""

    def counters(self, job: str) -> dict[str, int]:
        """One snapshot of the counters, with the number of URLs at each stage."""

    def entries(self, job: str, stages: Sequence[Stage], cursor: str) -> tuple[list[bytes], str]:
        """Some open entries and the cursor for more, which is empty at the start and the end."""

    def entry(self, job: str, ticket: str) -> bytes | None: ...


class State(Records, Frontier, Protocol):
    pass
