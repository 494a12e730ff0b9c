"""One result of a link check to its ledger row, which holds its links and anchors."""

import re
from contextlib import suppress
from dataclasses import replace

from turbohtml import Document

from trawline.check import found as finding
from trawline.check.fragments import pack_anchors
from trawline.check.kinds import CSS, type_to_read
from trawline.crawl.documents import header
from trawline.crawl.reasons import Reason
from trawline.crawl.urls import route_of
from trawline.page.actions import find_actions
from trawline.page.links import Resolver, anchors_of
from trawline.page.main_content.layout import title_of
from trawline.page.markup import parse_markup
from trawline.page.signatures import PDF
from trawline.storage.compression import compress, decompress
from trawline.v1.crawl_pb2 import FAILED, INDEXED, SKIPPED
from trawline.v1.links_pb2 import PAGE, SITEMAP_ENTRY, FoundLinks
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Entry, Fetched, Link, Position, Row
from trawline_parser.interpret import interpret
from trawline_parser.outlinks import Outlinks
from trawline_parser.processing import ReadingSetup
from trawline_parser.rows import bodiless_entry
from trawline_parser.soft_404 import is_titled_not_found

_WHOLE_DOCUMENT = re.compile(rb"<(!doctype\s+html|html)\b", re.IGNORECASE)
# With more text of its own, a page titled "File not found" is an article about that.
_LONGEST_ERROR_PAGE = 1500
_NO_FAULT = ("", Reason.MEDIA_TYPE, Reason.NO_TEXT, Reason.LINK_LIMIT)


def interpret_for_check(
    fetched: Fetched, position: Position, setup: ReadingSetup
) -> tuple[Entry, Outlinks]:
    body = decompress(fetched.body) if fetched.body else b""
    media_type = type_to_read(fetched.link, header(fetched, "content-type"), body) if body else None
    if media_type in (CSS, PDF):
        row = bodiless_entry(fetched).row
        outlinks = _read_file(fetched.link, row, body, media_type)
    else:
        # A crawl's reading tells sitemaps, refreshes, error pages, shells and endless links.
        fetched.ignores_robots = True
        entry, crawled = interpret(fetched, position, replace(setup, processors={}))
        row, outlinks = entry.row, _read_again(fetched, entry, body, media_type, crawled)
    row.added = row.record.outcome == INDEXED
    return Entry(row=row), outlinks


def _read_again(
    fetched: Fetched, entry: Entry, body: bytes, media_type: str | None, crawled: Outlinks
) -> Outlinks:
    row = entry.row
    row.checked.sets_fragment = "#" in fetched.redirect and not route_of(fetched.redirect)
    row.checked.is_web_page = bool(_WHOLE_DOCUMENT.search(body, 0, 1024))
    if row.record.reason in _NO_FAULT:
        _note_checked(row)
    if crawled.listed_pages:
        _keep_links(row, finding.listed_links(crawled.listed_pages, SITEMAP_ENTRY))
    is_page = row.record.reason in (Reason.CHECKED, Reason.NEEDS_JAVASCRIPT)
    content_type = header(fetched, "content-type")
    if is_page and media_type and (tree := parse_markup(body, media_type, content_type)):
        return _read_page(fetched.link, entry, tree, crawled)
    return crawled._replace(links=(), checksums=None)


def _note_checked(row: Row) -> None:
    row.record.outcome, row.record.reason, row.record.detail = SKIPPED, Reason.CHECKED, ""


def _read_file(link: Link, row: Row, body: bytes, media_type: str | None) -> Outlinks:
    _note_checked(row)
    if media_type == CSS:
        return _follow(row, finding.links_in_css(body.decode(errors="replace"), link.url))
    with suppress(Exception):  # A PDF that is locked or damaged is there all the same.
        found, anchors = finding.links_in_pdf(body, link.url)
        row.checked.anchors, row.checked.is_pdf = pack_anchors(anchors), True
        if link.role == Link.CRAWLED:
            return _follow(row, found)
    return Outlinks()


def _is_short(entry: Entry) -> bool:
    packed = entry.document.content
    return not packed or len(Content.FromString(decompress(packed)).text) <= _LONGEST_ERROR_PAGE


def _read_page(link: Link, entry: Entry, tree: Document, crawled: Outlinks) -> Outlinks:
    row = entry.row
    if is_titled_not_found(link, title := title_of(tree)) and _is_short(entry):
        record = row.record
        record.outcome, record.reason = FAILED, Reason.SOFT_404
        record.detail = f"its title is {title[:100]!r}"
        return Outlinks()
    row.checked.has_scripts = bool(tree.select_one("script"))
    if row.record.reason != Reason.NEEDS_JAVASCRIPT:
        row.checked.anchors = pack_anchors(anchors_of(tree))
    if link.role != Link.CRAWLED:
        return Outlinks()
    outlinks = _follow(row, finding.links_in_tree(tree, link.url))
    judged = set(crawled.links)
    rest = [url for url in outlinks.links if url not in judged and url not in outlinks.assets]
    sure, doubtful = find_actions(tree, rest, Resolver(tree, link.url)) if rest else ({}, {})
    return outlinks._replace(
        actions={**sure, **crawled.actions},
        doubtful_actions={**doubtful, **crawled.doubtful_actions},
    ).with_checksums(link.url, crawled.checksums)


def _follow(row: Row, found: FoundLinks) -> Outlinks:
    _keep_links(row, found)
    record = row.record
    if record.reason == Reason.CHECKED:
        record.outcome, record.reason, row.read = INDEXED, "", True
    if len(found.urls) == finding.MAX_LINKS:
        record.reason = Reason.LINK_LIMIT
        record.detail = f"only its first {finding.MAX_LINKS:,} links were checked"
    urls = found.urls[:]
    pages = {url for url, kind in zip(urls, found.kinds, strict=True) if kind == PAGE}
    links = list(filter(None, dict.fromkeys(urls)))
    return Outlinks(links, assets=frozenset(links) - pages)


def _keep_links(row: Row, found: FoundLinks) -> None:
    row.checked.links = compress(found.SerializeToString())
