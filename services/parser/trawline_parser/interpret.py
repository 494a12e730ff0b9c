"""One fetch result to its document, ledger row and links. Needs no store and no network."""

from trawline.crawl.documents import header
from trawline.crawl.reasons import Reason
from trawline.crawl.sitemaps import SitemapError, read_sitemap
from trawline.crawl.urls import MAX_URL_LENGTH, page_url, resolve
from trawline.errors import one_line
from trawline.page.media_types import readable_type
from trawline.page.readers.reading import Reading
from trawline.storage.compression import decompress
from trawline.v1.crawl_pb2 import FAILED, SKIPPED
from trawline.v1.pipeline_pb2 import Entry, Fetched, Link, Position
from trawline_parser.endless.checksums import text_checksums
from trawline_parser.entries import page_entry
from trawline_parser.outlinks import Outlinks, pack_outlinks
from trawline_parser.processing import ReadingSetup, Refusal, process, read_page
from trawline_parser.rows import refused_entry
from trawline_parser.soft_404 import is_soft_404, names_404
from trawline_parser.unread import interpret_unread

MAX_LINKS = 50_000


def interpret(fetched: Fetched, position: Position, setup: ReadingSetup) -> tuple[Entry, Outlinks]:
    if unread := interpret_unread(fetched, position, setup.rules, bool(setup.processors)):
        return unread
    outlinks, reading = Outlinks(), None
    try:
        body = decompress(fetched.body)
        if (fetched.is_sitemap or fetched.link.is_seed) and (listed := _sitemap(fetched, body)):
            outlinks, detail = listed
            raise Refusal(SKIPPED, Reason.SITEMAP, detail)
        media_type, reading = _read(fetched, body, setup)
        outlinks = _outlinks(fetched, reading)
        _check_wanted(fetched, reading)
        content = process(fetched, body, media_type, reading, setup)
        is_cut = len(reading.links) > MAX_LINKS  # Each job's row must say so.
        packed = (
            b"" if setup.processors or is_cut else pack_outlinks(outlinks, fetched, setup.rules)
        )
        entry = page_entry(fetched, position, media_type, reading, content, packed)
        if is_cut:
            entry.row.record.reason = Reason.LINK_LIMIT
            entry.row.record.detail = f"only its first {MAX_LINKS:,} links were followed"
    except Refusal as refusal:
        why = refusal.outcome, refusal.reason, refusal.detail
        entry = refused_entry(fetched, position, *why, reading)
    except Exception as error:
        entry = refused_entry(fetched, position, FAILED, Reason.UNREADABLE, one_line(error))
    return entry, outlinks


def _sitemap(fetched: Fetched, body: bytes) -> tuple[Outlinks, str] | None:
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
    times = {page_url(url): time for url, time in sitemap.times.items()}
    return Outlinks(
        listed_pages=pages, listed_sitemaps=sitemaps, listed_times=times
    ), detail + damage


def _read(fetched: Fetched, body: bytes, setup: ReadingSetup) -> tuple[str, Reading]:
    media_type = readable_type(header(fetched, "content-type"), fetched.link.url, body)
    if media_type is None:
        raise Refusal(SKIPPED, Reason.MEDIA_TYPE, "no media type was given, and it is not text")
    return media_type, read_page(fetched, body, media_type, setup)


def _outlinks(fetched: Fetched, reading: Reading) -> Outlinks:
    if reading.redirect:
        return Outlinks(redirect=reading.redirect)
    # A shell names itself for all of its routes.
    own_urls = (fetched.link.url, fetched.link.url.partition("#")[0])
    if reading.canonical in own_urls or len(reading.canonical) > MAX_URL_LENGTH:
        reading.canonical = ""
    if "nofollow" in reading.directives:
        return Outlinks()
    links = reading.links[:MAX_LINKS]
    if reading.canonical:
        links.append(reading.canonical)
    outlinks = Outlinks(links, actions=reading.actions, doubtful_actions=reading.doubtful_actions)
    return outlinks.with_checksums(fetched.link.url, text_checksums(fetched.link, reading))


def _check_wanted(fetched: Fetched, reading: Reading) -> None:
    if reading.redirect:
        raise Refusal(SKIPPED, Reason.REDIRECT, f"to {reading.redirect[:MAX_URL_LENGTH]}")
    if names_404(reading.title) and is_soft_404(fetched.link, reading.title, reading.text):
        raise Refusal(FAILED, Reason.SOFT_404, f"its title is {reading.title[:100]!r}")
    if "noindex" in reading.directives:
        raise Refusal(SKIPPED, Reason.NOINDEX, "its robots meta tag or X-Robots-Tag says noindex")
    if fetched.why_empty:
        raise Refusal(SKIPPED, Reason.NEEDS_JAVASCRIPT, fetched.why_empty)
    if reading.skip:
        raise Refusal(SKIPPED, reading.skip)
