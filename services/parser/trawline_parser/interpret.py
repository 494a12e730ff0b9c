"""One fetch result to its document, ledger row and links. Needs no store and no network."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from trawline.crawl.documents import header
from trawline.crawl.links import new_row
from trawline.crawl.reasons import Reason
from trawline.crawl.sitemaps import SitemapError, read_sitemap
from trawline.crawl.urls import MAX_URL_LENGTH, resolve
from trawline.errors import one_line
from trawline.page.media_types import readable_type
from trawline.page.readers.reading import Reading
from trawline.storage.compression import compress, decompress
from trawline.v1.crawl_pb2 import FAILED, INDEXED, SKIPPED, UNCHANGED
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, Link, Position
from trawline_parser.processing import ReadingSetup, Refusal, process, read_page
from trawline_parser.traps import look_of

MAX_LINKS = 50_000


class Leads(NamedTuple):
    """Where a result leads."""

    links: Sequence[str] = ()
    redirect: str = ""
    # What a sitemap lists.
    listed_pages: Sequence[str] = ()
    listed_sitemaps: Sequence[str] = ()
    look: int = 0


def interpret(fetched: Fetched, position: Position, setup: ReadingSetup) -> tuple[Entry, Leads]:
    if fetched.gone:
        entry = Entry(document=_marker(fetched, position))
        entry.document.change_time = fetched.fetch_time
        entry.document.changed_by_job = fetched.job_id
        return entry, Leads()
    if fetched.outcome:
        entry = _entry(fetched, fetched.outcome, fetched.reason, fetched.detail)
        entry.row.gone = fetched.HasField("prior") and fetched.says_gone
        return entry, Leads(redirect=fetched.redirect)
    leads = Leads()
    try:
        body = decompress(fetched.body)
        if (fetched.is_sitemap or fetched.link.is_seed) and (listed := _sitemap(fetched, body)):
            leads, detail = listed
            raise Refusal(SKIPPED, Reason.SITEMAP, detail)
        media_type, reading = _read(fetched, body, setup)
        leads = _leads(fetched, reading)
        _check_wanted(reading)
        content = process(fetched, body, media_type, reading, setup)
        return _indexed(fetched, position, media_type, reading, content), leads
    except Refusal as refusal:
        return refused(fetched, position, refusal.outcome, refusal.reason, refusal.detail), leads
    except Exception as error:
        return refused(fetched, position, FAILED, Reason.UNREADABLE, one_line(error)), leads


def refused(
    fetched: Fetched, position: Position, outcome: int, reason: Reason, detail: str
) -> Entry:
    entry = _entry(fetched, outcome, reason, detail)
    entry.row.read = outcome == SKIPPED and reason != Reason.MEDIA_TYPE
    entry.row.silent &= reason != Reason.SITEMAP
    had_document = fetched.HasField("prior")
    entry.row.gone = had_document and reason in (Reason.NOINDEX, Reason.REDIRECT)
    # The marker lets a deletion find the stored body. It never displaces a page, whose removal
    # is the job's last step to decide, unless the operator's own processor drops it.
    if not fetched.is_sitemap and (reason == Reason.DROPPED or not had_document):
        entry.document.CopyFrom(_marker(fetched, position))
        entry.document.change_time = fetched.fetch_time if had_document else 0
    return entry


def _entry(fetched: Fetched, outcome: int, reason: str = "", detail: str = "") -> Entry:
    entry = Entry(row=new_row(fetched.job_id, fetched.link, outcome, reason, detail))
    entry.row.record.status, entry.row.record.attempts = fetched.status, fetched.attempts
    return entry


def _marker(fetched: Fetched, position: Position) -> Document:
    return Document(
        collection_id=fetched.collection_id,
        url=fetched.link.url,
        position=position,
        absent=True,
        fetch_time=fetched.fetch_time,
    )


def _sitemap(fetched: Fetched, body: bytes) -> tuple[Leads, str] | None:
    try:
        sitemap = read_sitemap(body, fetched.link.url)
    except SitemapError as error:
        raise Refusal(FAILED, Reason.TOO_LARGE, str(error)) from None
    if sitemap is None:
        if fetched.link.kind == Link.SITEMAP:
            raise Refusal(FAILED, Reason.UNREADABLE, "it is named as a sitemap, but is not one")
        if fetched.is_sitemap:
            raise Refusal(SKIPPED, Reason.MEDIA_TYPE, header(fetched, "content-type"))
        return None
    pages, sitemaps = (
        [url for listed in urls if (url := resolve(None, listed))]
        for urls in (sitemap.pages, sitemap.sitemaps)
    )
    detail = f"lists {len(pages):,} pages and {len(sitemaps):,} sitemaps"
    damage = f"; then {sitemap.damage}" if sitemap.damage else ""
    return Leads(listed_pages=pages, listed_sitemaps=sitemaps), detail + damage


def _read(fetched: Fetched, body: bytes, setup: ReadingSetup) -> tuple[str, Reading]:
    media_type = readable_type(header(fetched, "content-type"), fetched.link.url, body)
    if media_type is None:
        raise Refusal(SKIPPED, Reason.MEDIA_TYPE, "no media type was given, and it is not text")
    return media_type, read_page(fetched, body, media_type, setup)


def _leads(fetched: Fetched, reading: Reading) -> Leads:
    if reading.redirect:
        return Leads(redirect=reading.redirect)
    if reading.canonical == fetched.link.url or len(reading.canonical) > MAX_URL_LENGTH:
        reading.canonical = ""
    if "nofollow" in reading.directives:
        return Leads()
    links = reading.links[:MAX_LINKS]
    if reading.canonical:
        links.append(reading.canonical)
    return Leads(links, look=look_of(fetched.link.url, reading.text))


def _check_wanted(reading: Reading) -> None:
    if reading.redirect:
        raise Refusal(SKIPPED, Reason.REDIRECT, f"to {reading.redirect[:MAX_URL_LENGTH]}")
    if "noindex" in reading.directives:
        raise Refusal(SKIPPED, Reason.NOINDEX, "its robots meta tag or X-Robots-Tag says noindex")
    if reading.skip:
        raise Refusal(SKIPPED, reading.skip)


def _indexed(
    fetched: Fetched, position: Position, media_type: str, reading: Reading, content: Content
) -> Entry:
    packed = content.SerializeToString()
    digest = hashlib.sha256(packed)
    if not content.text:  # Frames and pictures are not copies of one another.
        digest.update(decompress(fetched.body))
    text_hash = digest.hexdigest()[:24]
    digest.update(" ".join([reading.language, reading.canonical, *reading.links]).encode())
    page_hash = digest.digest()[:12]
    prior, job_id = fetched.prior, fetched.job_id
    same = prior.page_hash == page_hash
    # A page that this very job stored before a crash is still that job's change.
    entry = _entry(fetched, UNCHANGED if same and prior.changed_by_job != job_id else INDEXED)
    row = entry.row
    row.read = True
    row.added = (prior.added_by_job or job_id) == job_id
    if len(reading.links) > MAX_LINKS:
        row.record.reason = Reason.LINK_LIMIT
        row.record.detail = f"only its first {MAX_LINKS:,} links were followed"
    if same and fetched.not_modified:
        return entry
    document = entry.document
    document.collection_id, document.url = fetched.collection_id, fetched.link.url
    document.position.CopyFrom(position)
    document.content, document.text_hash = compress(packed), text_hash
    document.page_hash, document.body_hash = page_hash, fetched.body_hash
    document.language, document.media_type = reading.language, media_type
    document.canonical, document.duplicate_of = reading.canonical, prior.duplicate_of
    document.etag = header(fetched, "etag")
    document.last_modified = header(fetched, "last-modified")
    document.fetch_time = fetched.fetch_time
    document.change_time = prior.change_time if same else fetched.fetch_time
    document.changed_by_job = prior.changed_by_job if same else job_id
    document.added_by_job = prior.added_by_job or job_id
    document.depth, document.seed = fetched.link.depth, fetched.link.seed
    document.is_login_form, document.landing = fetched.is_login_form, fetched.link.landing
    return entry
