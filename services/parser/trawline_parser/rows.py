"""Entries that bring no new content: a result's ledger row, and any removal that it implies."""

from trawline.crawl.links import new_row, visit_of
from trawline.crawl.reasons import NOTHING_TO_INDEX, Reason
from trawline.crawl.urls import MAX_URL_LENGTH, page_url
from trawline.crawl.writes import absent_document
from trawline.page.readers.reading import Reading
from trawline.storage.compression import compress
from trawline.v1.crawl_pb2 import INDEXED, SKIPPED, UNCHANGED
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Entry, Fetched, Position

# What a stored page can turn into that would take it out of its collection.
_REMOVING = (
    *(Reason.NOINDEX, Reason.REDIRECT, Reason.SOFT_404, Reason.DROPPED),
    *NOTHING_TO_INDEX,
)


def gone_entry(fetched: Fetched, position: Position) -> Entry:
    entry = Entry(document=absent_document(fetched, was_present=True))
    entry.document.position.CopyFrom(position)
    return entry


def bodiless_entry(fetched: Fetched) -> Entry:
    """For a result whose outcome the fetcher knew."""
    entry = _with_row(fetched, fetched.outcome, fetched.reason, fetched.detail)
    if fetched.redirect:
        entry.row.record.redirect = page_url(fetched.redirect)[:MAX_URL_LENGTH]
    leads_away = entry.row.record.redirect not in ("", fetched.link.url)
    removes = fetched.says_gone or fetched.reason in NOTHING_TO_INDEX
    if is_of_stored_page(fetched) and (removes or leads_away):
        _propose(entry, fetched, removes)
    return entry


def refused_entry(
    fetched: Fetched,
    position: Position,
    outcome: int,
    reason: Reason,
    detail: str,
    reading: Reading | None = None,
) -> Entry:
    """For a body that gives no document."""
    entry = _with_row(fetched, outcome, reason, detail)
    entry.row.read = outcome == SKIPPED and reason != Reason.MEDIA_TYPE
    entry.row.silent &= reason != Reason.SITEMAP
    entry.row.record.redirect = reading.redirect[:MAX_URL_LENGTH] if reading else ""
    had_page = fetched.HasField("prior")
    is_dropped_as_stored = reason == Reason.DROPPED and (fetched.accepted or fetched.not_modified)
    if not fetched.is_sitemap and (is_dropped_as_stored or not had_page):
        # This also lets a deletion find the stored body.
        entry.document.CopyFrom(absent_document(fetched, had_page))
        entry.document.position.CopyFrom(position)
    elif is_of_stored_page(fetched) and reason in _REMOVING:
        _propose(entry, fetched, removes=True)
        reading = reading or Reading()
        shown = Content(title=reading.title, text=reading.text).SerializeToString()
        document = entry.seen.proposal.document
        document.content, document.has_password_field = compress(shown), reading.has_password_field
    return entry


def unchanged_entry(fetched: Fetched) -> Entry:
    """For a stored page that was not read again."""
    return page_row(fetched, fetched.prior.content_hash)


def page_row(fetched: Fetched, own_hash: bytes) -> Entry:
    prior, job_id = fetched.prior, fetched.job_id
    # A page that this very job stored before a crash is still that job's change.
    is_same = prior.content_hash == own_hash and prior.changed_by_job != job_id
    entry = _with_row(fetched, UNCHANGED if is_same else INDEXED)
    entry.row.read, entry.row.added = True, (prior.added_by_job or job_id) == job_id
    if is_of_stored_page(fetched):
        _note_seen(entry, fetched)
    return entry


def _with_row(fetched: Fetched, outcome: int, reason: str = "", detail: str = "") -> Entry:
    entry = Entry(row=new_row(fetched.job_id, fetched.link, outcome, reason, detail))
    entry.row.record.status, entry.row.record.attempts = fetched.status, fetched.attempts
    entry.row.correction = fetched.retries
    return entry


def is_of_stored_page(fetched: Fetched) -> bool:
    """Whether this is a new answer for a page that the collection has."""
    return fetched.HasField("prior") and not fetched.accepted


def _note_seen(entry: Entry, fetched: Fetched) -> None:
    seen = entry.seen
    seen.collection_id, seen.url = fetched.collection_id, fetched.link.url
    seen.run, seen.visit, seen.seen_time = fetched.run, visit_of(fetched.link), fetched.fetch_time


def _propose(entry: Entry, fetched: Fetched, removes: bool) -> None:
    _note_seen(entry, fetched)
    proposal, record = entry.seen.proposal, entry.row.record
    proposal.removes, proposal.redirect = removes, record.redirect
    proposal.reason, proposal.detail = record.reason, record.detail
