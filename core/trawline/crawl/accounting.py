"""How ledger rows close URLs and become a job's counts."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import fingerprint
from trawline.storage.ports.index import Ledger
from trawline.storage.ports.state import KEPT, OVERFLOW, STAGES, Frontier
from trawline.v1.crawl_pb2 import FAILED, INDEXED, UNCHANGED, Job, Outcome, UrlRecord
from trawline.v1.pipeline_pb2 import Row

READ = "read"
ADDED = "added"
# Followed by a reason: pages that the site may well have, but that an outage or a block withheld.
LOST = "lost/"
LOGIN_FAILED = LOST + Reason.LOGIN_FAILED
# Rows that replaced or repeated another. A job that has any is recounted from its ledger.
REVISITS = "revisits"
OUTCOME_NAMES = {value: name.lower() for name, value in Outcome.items()}
_NO_SUCH_PAGE = (400, 404, 405, 410, 414)
_THE_PAGES_OWN = (
    *(Reason.SOFT_404, Reason.BAD_REDIRECT, Reason.TOO_LARGE),
    *(Reason.UNREADABLE, Reason.ENCRYPTED, Reason.UNPACK_LIMIT),
)
_REDIRECTED = {"skipped": 1, f"skipped:{Reason.REDIRECT}": 1}


def amounts_of(row: Row) -> dict[str, int]:
    """What a row adds to its job's counters."""
    record = row.record
    outcome = OUTCOME_NAMES[record.outcome]
    amounts = {outcome: 1}
    if record.reason:
        amounts[f"{outcome}:{record.reason}"] = 1
    if record.outcome == FAILED and _is_lost(record):
        amounts[LOST + record.reason] = 1
    flags = (record.outcome in (INDEXED, UNCHANGED), row.read, row.added)
    for name, is_set in zip((KEPT, READ, ADDED), flags, strict=True):
        if is_set:
            amounts[name] = 1
    return amounts


def _is_lost(record: UrlRecord) -> bool:
    if record.reason == Reason.HTTP_ERROR:
        return record.status not in _NO_SUCH_PAGE
    return record.reason not in _THE_PAGES_OWN


def settle(ledger: Ledger, frontier: Frontier, rows: Sequence[Row]) -> None:
    """Store the rows, then close each URL with the outcome that the ledger has for it."""
    closing: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)
    now = time.time()
    spoken = []
    for row in rows:
        if row.silent:
            closing[row.job_id].setdefault(row.ticket, {})
        else:
            row.record.close_time = now
            spoken.append(row)
    for row, stored in zip(spoken, ledger.add(spoken) if spoken else (), strict=True):
        closing[row.job_id][row.ticket] = _closing_amounts(row, stored)
    for job_id, tickets in closing.items():
        frontier.close(job_id, tickets)


def _closing_amounts(row: Row, stored: Row) -> dict[str, int]:
    amounts = dict(_REDIRECTED) if stored.visit > row.visit else amounts_of(stored)
    if row.visit:
        for name in _REDIRECTED:  # This row replaces that of the visit before.
            amounts[name] = amounts.get(name, 0) - 1
    if row.ticket != fingerprint(row.record.url):
        amounts[REVISITS] = 1
    return amounts


def fill_counts(job: Job, counters: Mapping[str, int]) -> None:
    counts = job.counts
    counts.indexed, counts.unchanged, counts.skipped, counts.failed = closed = [
        max(0, counters.get(name, 0)) for name in ("indexed", "unchanged", "skipped", "failed")
    ]
    counts.pending = sum(counters.get(stage, 0) for stage in STAGES)
    counts.discovered = sum(closed) + counts.pending
    job.unrecorded_links = counters.get(OVERFLOW, 0)
    job.changes.added = counters.get(ADDED, 0)
    job.changes.changed = counts.indexed - job.changes.added
    del job.reasons[:]
    for name, count in sorted(counters.items(), key=lambda item: (-item[1], item[0])):
        outcome, _, reason = name.partition(":")
        if reason and count > 0:
            job.reasons.add(outcome=outcome.upper(), reason=reason, count=count)
