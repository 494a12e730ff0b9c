"""What a ledger row says about the links to its URL."""

from typing import NamedTuple

from trawline.check.kinds import file_ending
from trawline.crawl.reasons import REASONS, Reason
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, UrlRecord
from trawline.v1.links_pb2 import LinkProblem

BROKEN, UNVERIFIED, UNCHECKED = LinkProblem.BROKEN, LinkProblem.UNVERIFIED, LinkProblem.UNCHECKED

_DEAD = (Reason.SOFT_404, Reason.BAD_REDIRECT, Reason.DNS, Reason.CONNECTION, Reason.TLS)
# These refuse the one who asks, or the moment, and say nothing about the page.
_REFUSALS = (401, 402, 403, 405, 406, 407, 408, 412, 417, 418, 421, 423, 425, 426, 428, 429, 451)
_SERVER_FAULTS = (500, 502, 504)
# The target is there, though its own links could not be read.
_UNREAD = (Reason.TOO_LARGE, Reason.UNREADABLE, Reason.ENCRYPTED, Reason.UNPACK_LIMIT)
_OUR_OWN = (Reason.PROCESSOR_ERROR, Reason.INDEX_REFUSED, Reason.NOTICE, Reason.COLLAPSED)
_TOLD_BY_DETAIL = (Reason.HTTP_ERROR, Reason.PRIVATE_ADDRESS)
_NOT_ASKED = (
    *(Reason.DEPTH_LIMIT, Reason.PAGE_LIMIT, Reason.HOST_LIMIT, Reason.CANCELLED),
    *(Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.TRAP, Reason.ACTION),
)


class Finding(NamedTuple):
    state: LinkProblem.State.ValueType
    problem: str
    detail: str = ""

    def in_words(self) -> str:
        if self.detail and self.problem in _TOLD_BY_DETAIL:
            return self.detail
        meaning = REASONS[self.problem].meaning
        return f"{meaning} ({self.detail})" if self.detail else meaning


def finding_of(row: UrlRecord, wants_its_links: bool) -> Finding | None:
    """None if a link to it works."""
    state = _state_of(row, wants_its_links and not file_ending(row.url))
    return None if state is None else Finding(state, row.reason, row.detail)


def _state_of(row: UrlRecord, wants_its_links: bool) -> LinkProblem.State.ValueType | None:
    if row.reason == Reason.NEEDS_JAVASCRIPT or (
        row.reason in _UNREAD and row.status in (200, 203)
    ):
        return UNVERIFIED if wants_its_links else None
    if row.outcome == SKIPPED and row.reason in _NOT_ASKED:
        return UNCHECKED
    if row.outcome != FAILED or row.reason in _OUR_OWN:
        return UNVERIFIED if row.reason == Reason.ROBOTS else None
    if row.reason == Reason.HTTP_ERROR:
        is_dead = 400 <= row.status < 500 and row.status not in _REFUSALS
        return BROKEN if is_dead or row.status in _SERVER_FAULTS else UNVERIFIED
    return BROKEN if row.reason in _DEAD else UNVERIFIED
