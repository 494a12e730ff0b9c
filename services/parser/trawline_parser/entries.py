"""Builds what the parser sends to the indexer: rows, documents and proposals."""

import hashlib

from trawline.crawl.documents import header, pack_word_lists, text_hash
from trawline.crawl.link_targets import pack_targets
from trawline.crawl.links import new_row, visit_of
from trawline.crawl.reasons import NOTHING_TO_INDEX, Reason
from trawline.crawl.urls import MAX_URL_LENGTH, host_of, page_url
from trawline.crawl.writes import absent_document
from trawline.page.fields.misfits import summary
from trawline.page.readers.reading import Reading
from trawline.storage.compression import compress
from trawline.v1.crawl_pb2 import INDEXED, SKIPPED, UNCHANGED
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, Position
from trawline_parser.editions import version_of

# What a stored page can turn into that would take it out of its collection.
_REMOVING = (
    *(Reason.NOINDEX, Reason.REDIRECT, Reason.SOFT_404, Reason.DROPPED),
    *NOTHING_TO_INDEX,
)
_SHORT_TEXT = 2000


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
    if _is_of_stored_page(fetched) and (removes or leads_away):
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
    elif _is_of_stored_page(fetched) and reason in _REMOVING:
        _propose(entry, fetched, removes=True)
        reading = reading or Reading()
        shown = Content(title=reading.title, text=reading.text).SerializeToString()
        document = entry.seen.proposal.document
        document.content, document.has_password_field = compress(shown), reading.has_password_field
    return entry


def unchanged_entry(fetched: Fetched) -> Entry:
    """For a stored page that was not read again."""
    return _page_row(fetched, fetched.prior.content_hash)


def page_entry(
    fetched: Fetched,
    position: Position,
    media_type: str,
    reading: Reading,
    content: Content,
    outlinks: bytes,
) -> Entry:
    version = version_of(fetched, reading, content)
    packed, own_hash = content.SerializeToString(), version.content_hash
    page_hash = hashlib.sha256(packed + own_hash).digest()[:12]
    entry = _page_row(fetched, own_hash)
    if content.field_errors:
        entry.row.record.reason = Reason.FIELD_TYPE
        entry.row.record.detail = summary(content.field_errors)
    if fetched.not_modified and fetched.prior.page_hash == page_hash:
        return entry
    is_new_body = _is_of_stored_page(fetched) and not fetched.not_modified
    document = entry.seen.proposal.document if is_new_body else entry.document
    document.position.CopyFrom(position)
    document.content, document.text_hash = compress(packed), text_hash(content, fetched)
    document.page_hash, document.content_hash = page_hash, own_hash
    document.edition, document.markdown_hash = version.edition, version.markdown_hash
    if fetched.collection_id:  # A link check indexes nothing.
        document.word_lists = pack_word_lists(content)
    document.language, document.media_type = reading.language, media_type
    document.canonical, document.has_password_field = reading.canonical, reading.has_password_field
    document.link_targets = pack_targets(reading, fetched.link.url)
    if not entry.row.record.reason:  # Each job's row must say it, which takes reading the page.
        document.outlinks = outlinks
    _add_history(document, fetched)
    _add_validators(document, fetched, reading)
    return entry


def _page_row(fetched: Fetched, own_hash: bytes) -> Entry:
    prior, job_id = fetched.prior, fetched.job_id
    # A page that this very job stored before a crash is still that job's change.
    is_same = prior.content_hash == own_hash and prior.changed_by_job != job_id
    entry = _with_row(fetched, UNCHANGED if is_same else INDEXED)
    entry.row.read, entry.row.added = True, (prior.added_by_job or job_id) == job_id
    if _is_of_stored_page(fetched):
        _note_seen(entry, fetched)
    return entry


def _add_history(document: Document, fetched: Fetched) -> None:
    prior, link = fetched.prior, fetched.link
    is_same = prior.content_hash == document.content_hash
    document.collection_id, document.url = fetched.collection_id, link.url
    document.fetch_time, document.run = fetched.fetch_time, fetched.run
    document.change_time = prior.change_time if is_same else fetched.fetch_time
    document.changed_by_job = prior.changed_by_job if is_same else fetched.job_id
    document.added_by_job = prior.added_by_job or fetched.job_id
    document.first_run = prior.first_run or (0 if prior.url else fetched.run)
    document.depth, document.seed, document.landing = link.depth, link.seed, link.landing
    document.is_login_form = fetched.is_login_form


def _add_validators(document: Document, fetched: Fetched, reading: Reading) -> None:
    document.body_hash, document.etag = fetched.body_hash, header(fetched, "etag")
    # A short seed that leads nowhere may be a notice, with a later date than the site behind it.
    may_be_notice = (
        fetched.link.is_seed
        and len(reading.text) < _SHORT_TEXT
        and all(host_of(url) != host_of(document.url) for url in reading.links)
    )
    document.last_modified = "" if may_be_notice else header(fetched, "last-modified")


def _with_row(fetched: Fetched, outcome: int, reason: str = "", detail: str = "") -> Entry:
    entry = Entry(row=new_row(fetched.job_id, fetched.link, outcome, reason, detail))
    entry.row.record.status, entry.row.record.attempts = fetched.status, fetched.attempts
    entry.row.correction = fetched.retries
    return entry


def _is_of_stored_page(fetched: Fetched) -> bool:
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
