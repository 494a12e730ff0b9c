"""A job's links: their tickets, their ledger rows, and how they are sent on."""

from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

from trawline.crawl.urls import MAX_URL_LENGTH, fingerprint, host_of, page_url, request_url
from trawline.storage.ports.log import Message, Topic
from trawline.v1.crawl_pb2 import SKIPPED
from trawline.v1.pipeline_pb2 import Entry, FrontierBatch, Link, Row

MAX_REDIRECTS = 10
TOO_MANY_REDIRECTS = f"more than {MAX_REDIRECTS} redirects in a row"
_LINKS_PER_MESSAGE = 500


def visit_of(link: Link) -> int:
    """How often this URL has already been requested in its redirect chain."""
    return list(link.chain).count(link.url) if link.chain else 0


def ticket_of(link: Link) -> str:
    """What State knows an open URL by."""
    if not link.chain:
        return fingerprint(link.url)
    # A wrong guess at a sitemap often redirects to a real page, whose ticket it must not take.
    guess = "?" if link.kind == Link.GUESSED_SITEMAP else ""
    return fingerprint(link.url + " " * visit_of(link) + guess)


def redirected(source: Link, href: str) -> Link:
    """A redirect is a link at the same depth that carries its chain."""
    link = Link()
    link.CopyFrom(source)
    link.url, link.parent = page_url(href), source.url
    link.request_url = "" if href == link.url else request_url(href)[: 4 * MAX_URL_LENGTH]
    link.chain.append(source.url)
    if source.is_seed:
        link.landing = link.url[:MAX_URL_LENGTH]
    return link


def seed_checksum(url: str) -> int:
    return crc32(url.encode())


def new_row(job_id: str, link: Link, outcome: int, reason: str = "", detail: str = "") -> Row:
    row = Row(job_id=job_id, ticket=ticket_of(link), visit=visit_of(link), seed=link.seed)
    row.silent = link.kind == Link.GUESSED_SITEMAP
    record = row.record
    record.url, record.depth, record.parent = link.url, link.depth, link.parent
    record.outcome, record.reason, record.detail = outcome, reason, detail  # type: ignore[assignment]
    return row


def skip_message(job_id: str, link: Link, reason: str, detail: str = "") -> Message:
    """Close a URL that will never be requested."""
    row = new_row(job_id, link, SKIPPED, reason, detail)
    return Message(Topic.INDEX, row.ticket.encode(), Entry(row=row).SerializeToString())


def dispatch(job_id: str, entries: Iterable[bytes]) -> list[Message]:
    """Send claimed links on: to their host's fetcher, or straight to the ledger if skipped."""
    messages = []
    by_host = defaultdict(list)
    for link in map(Link.FromString, entries):
        if link.skip_reason:
            messages.append(skip_message(job_id, link, link.skip_reason, link.skip_detail))
        else:
            by_host[host_of(link.url)].append(link)
    for host, links in by_host.items():
        for start in range(0, len(links), _LINKS_PER_MESSAGE):
            part = links[start : start + _LINKS_PER_MESSAGE]
            batch = FrontierBatch(job_id=job_id, host=host, links=part)
            messages.append(Message(Topic.FRONTIER, host.encode(), batch.SerializeToString()))
    return messages
