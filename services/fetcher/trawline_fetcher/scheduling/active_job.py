"""A running job, as one fetcher holds it."""

from dataclasses import dataclass, field

from trawline_fetcher.http.session import Session
from trawline_fetcher.scheduling.host_queue import HostQueue

# A job whose counters stay the same for this long is not moving.
_STILL_SECONDS = 1


@dataclass(slots=True)
class ActiveJob:
    session: Session
    running: bool = True
    queues: dict[str, HostQueue] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)
    # State may hold hosts that have no queue here.
    needs_scan: bool = True
    scanned: float = 0
    last_moved: float = 0
    # What State has from this fetcher. None at first, when it may have a predecessor's.
    saved_why_waiting: str | None = None

    def note_counters(self, counters: dict[str, int], now: float) -> None:
        if counters != self.counters:
            self.counters, self.last_moved = counters, now

    def why_waiting(self, now: float) -> str:
        """For people. Empty unless the job stands still and a host here is holding it up."""
        if not self.running or now < self.last_moved + _STILL_SECONDS:
            return ""
        reasons = (q.downloader.why_waiting() for q in self.queues.values() if q.entries)
        first, *others = [why for why in reasons if why] or [""]
        return f"{first}; hosts that are also waited for: {len(others)}" if others else first
