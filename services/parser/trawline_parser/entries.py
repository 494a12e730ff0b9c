"""The entry for a page that was read: its document, or the proposal to replace a stored one."""

from trawline.crawl.documents import header, pack_word_lists, page_hash, text_hash
from trawline.crawl.link_targets import pack_targets
from trawline.crawl.reasons import Reason
from trawline.crawl.urls import host_of
from trawline.page.fields.misfits import summary
from trawline.page.readers.reading import Reading
from trawline.storage.compression import compress
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, Position
from trawline_parser.editions import version_of
from trawline_parser.rows import is_of_stored_page, page_row

_SHORT_TEXT = 2000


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
    whole_hash = page_hash(packed, own_hash)
    entry = page_row(fetched, own_hash)
    if content.field_errors:
        entry.row.record.reason = Reason.FIELD_TYPE
        entry.row.record.detail = summary(content.field_errors)
        outlinks = b""  # Each job's row must say it, which takes reading the page.
    if is_as_stored := fetched.not_modified and fetched.prior.page_hash == whole_hash:
        if outlinks in (b"", fetched.prior.outlinks):
            return entry
        # As after an upgrade. Without new outlinks, every refresh would read the page again.
        entry.document.CopyFrom(fetched.prior)
    is_new_body = is_of_stored_page(fetched) and not fetched.not_modified
    document = entry.seen.proposal.document if is_new_body else entry.document
    document.position.CopyFrom(position)
    document.content, document.text_hash = compress(packed), text_hash(content, fetched)
    document.page_hash, document.content_hash = whole_hash, own_hash
    document.edition, document.markdown_hash = version.edition, version.markdown_hash
    if fetched.collection_id:  # A link check indexes nothing.
        document.word_lists = pack_word_lists(content)
    document.language, document.media_type = reading.language, media_type
    document.canonical, document.has_password_field = reading.canonical, reading.has_password_field
    document.link_targets, document.outlinks = pack_targets(reading, fetched.link.url), outlinks
    if not is_as_stored:
        _add_history(document, fetched)
        _add_validators(document, fetched, reading)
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
