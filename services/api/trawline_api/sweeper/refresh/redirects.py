"""Where a stored page's redirects ended in a job, and what stands there."""

from collections.abc import Sequence
from typing import NamedTuple

from trawline.crawl.links import MAX_REDIRECTS
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import UrlRecord
from trawline.v1.pipeline_pb2 import Document, LastSeen


class Target(NamedTuple):
    url: str
    # None if the job did not go there.
    row: UrlRecord | None
    document: Document | None
    # The collection had it, as it is, before this job.
    is_established: bool


def targets_of(stores: Stores, records: Sequence[LastSeen]) -> dict[str, Target]:
    """By the URL that redirects."""
    moved = [seen for seen in records if seen.proposal.redirect]
    if not moved:
        return {}
    ends = _ends(stores, moved)
    keys = [(seen.collection_id, ends[seen.url][0]) for seen in moved]
    found = zip(
        moved, stores.index.documents.get(keys), stores.index.last_seen.get(keys), strict=True
    )
    targets = {}
    for seen, stored, answer in found:
        if answer and answer.proposal.document.content:
            targets[seen.url] = Target(*ends[seen.url], answer.proposal.document, False)
        elif stored and not stored.absent:
            is_established = stored.added_by_job != seen.proposal.fetched.job_id
            targets[seen.url] = Target(*ends[seen.url], stored, is_established)
        else:
            targets[seen.url] = Target(*ends[seen.url], None, False)
    return targets


def _ends(stores: Stores, moved: list[LastSeen]) -> dict[str, tuple[str, UrlRecord | None]]:
    ends: dict[str, tuple[str, UrlRecord | None]] = {
        s.url: (s.proposal.redirect, None) for s in moved
    }
    ledger = stores.index.ledger
    for _ in range(MAX_REDIRECTS):
        own = ledger.get([(s.proposal.fetched.job_id, ends[s.url][0]) for s in moved])
        # A retry does not go again where its first job went.
        first = ledger.get([(s.proposal.job_id, ends[s.url][0]) for s in moved])
        rows = [row.record if (row := a or b) else None for a, b in zip(own, first, strict=True)]
        for seen, record in zip(moved, rows, strict=True):
            goes_on = record and record.redirect
            ends[seen.url] = (goes_on, None) if goes_on else (ends[seen.url][0], record)
        moved = [
            seen for seen, record in zip(moved, rows, strict=True) if record and record.redirect
        ]
        if not moved:
            break
    return ends
