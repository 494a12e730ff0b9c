"""Token buckets: one for each key, and a smaller one for each of its visitors."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence

from trawline.errors import OverLimit

_BURST_SECONDS = 10
_VISITOR_SHARE = 0.2
_MAX_BUCKETS = 20_000


class RateLimited(OverLimit):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"too many searches; try again in {seconds} s")
        self.seconds = seconds


class _Buckets:
    """The one that was used longest ago is forgotten, which refills it."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._levels: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def level(self, name: Hashable, rate: float, now: float) -> float:
        level, then = self._levels.get(name, (math.inf, now))
        return min(level + (now - then) * rate, max(1, rate * _BURST_SECONDS))

    def set(self, name: Hashable, level: float, now: float) -> None:
        self._levels[name] = level, now
        self._levels.move_to_end(name)
        if len(self._levels) > self._most:
            self._levels.popitem(last=False)


class RateLimit:
    def __init__(
        self, clock: Callable[[], float] = time.monotonic, most: int = _MAX_BUCKETS
    ) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        # Apart, so that a crowd of visitors cannot push out a key's bucket.
        self._keys, self._visitors = _Buckets(most), _Buckets(most)

    def charge(self, key_id: str, rate: float, visitor: str, cost: float = 1) -> None:
        """A refused search costs nothing. A large one may leave a debt, which time pays off."""
        visitor_rate, pair = rate * _VISITOR_SHARE, (key_id, visitor)
        with self._lock:
            now = self._clock()
            of_key = self._keys.level(key_id, rate, now)
            of_visitor = self._visitors.level(pair, visitor_rate, now)
            wait = max((1 - of_key) / rate, (1 - of_visitor) / visitor_rate)
            if wait > 0:
                raise RateLimited(math.ceil(wait))
            self._keys.set(key_id, of_key - cost, now)
            self._visitors.set(pair, of_visitor - cost, now)


def visitor_of(peer: str, forwarded_for: Sequence[str]) -> str:
    """The caller's address, or its network for IPv6, where one machine has many addresses.

    A peer on a private address is taken for a proxy, and the last address in X-Forwarded-For is
    the one that it added. Any earlier one is the visitor's own claim.
    """
    address = _parsed(peer)
    if forwarded_for and not (address and address.is_global):
        address = _parsed(forwarded_for[-1].rpartition(",")[2].strip()) or address
    if address and address.version == 6:
        return address.packed[:8].hex()
    return str(address or "")


def _parsed(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
