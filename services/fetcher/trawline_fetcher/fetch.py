"""One link to its result."""

import re
import time
from functools import partial
from http.client import responses

from multidict import CIMultiDictProxy
from xxhash import xxh3_128

from trawline.crawl.reasons import Reason
from trawline.crawl.sitemaps import MAX_SITEMAP_BYTES
from trawline.crawl.urls import MAX_URL_LENGTH, origin_of, page_url, route_of, target_of
from trawline.page.media_types import HTML, TEXT, declared_type, may_hide_document, readable_type
from trawline.page.signatures import starts_like_document
from trawline.storage.compression import compress
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, CrawlOptions
from trawline.v1.pipeline_pb2 import Document, Fetched, Link
from trawline_fetcher import check
from trawline_fetcher.byte_search import contains, find
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.headers import REDIRECTS, location, storable, without_logins
from trawline_fetcher.http.peeking import IfDocument
from trawline_fetcher.http.session import Session
from trawline_fetcher.login.signs import LOGIN_TITLE, LOGIN_URL, PASSWORD_FIELD
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.health import Sleep
from trawline_fetcher.render.rendering import known_shell, render_if_needed
from trawline_fetcher.validators import conditions_for, names_another_version

_HARMLESS_HEADERS = {
    *("content-type", "content-language", "etag", "last-modified", "date"),
    *("x-robots-tag", "link", "refresh"),
}
_HASHED_HEADERS = sorted(_HARMLESS_HEADERS - {"date"})
_PAGE_KINDS = (Link.PAGE, Link.RECHECK)
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_MAYBE_SITEMAP = re.compile(r"xml|gzip|rss|atom|octet-stream")


def new_result(session: Session, link: Link) -> Fetched:
    return Fetched(
        job_id=session.id,
        collection_id=session.collection_id,
        link=link,
        agent=session.agent,
        run=session.run,
        ignores_robots=session.ignores_robots(link.url),
        is_check=session.is_check,
        fetch_time=time.time(),
    )


def conclude(fetched: Fetched, outcome: int, reason: Reason, detail: str) -> Fetched:
    fetched.outcome, fetched.reason = outcome, reason  # type: ignore[assignment]
    fetched.detail = storable(detail)
    return fetched


async def fetch(
    downloader: Downloader, link: Link, prior: Document | None, sleep: Sleep
) -> Fetched:
    """`prior` is the stored page, if any, and `sleep` is how to wait between attempts."""
    fetched = new_result(downloader.session, link)
    url = link.request_url or link.url.partition("#")[0]
    check.limit_waits(downloader, link)
    robots = await downloader.robots(origin_of(url))
    if isinstance(robots, Failure):
        return conclude(fetched, FAILED, robots.reason, robots.detail)
    if rule := robots.forbidding_rule(url):
        return conclude(fetched, SKIPPED, Reason.ROBOTS, f"robots.txt {rule}")
    if link.is_seed:
        fetched.sitemaps.extend(map(page_url, robots.sitemaps[:1000]))
    if prior and link.kind in _PAGE_KINDS:
        fetched.prior.CopyFrom(prior)
        if link.not_due and not link.chain:
            fetched.not_modified = True
            return fetched
    answer = await _get_page(downloader, fetched, url, sleep)
    fetched.fetch_time = time.time()
    if isinstance(answer, Failure):
        outcome = SKIPPED if answer.reason == Reason.LOGIN_PAGE else FAILED
        return conclude(fetched, outcome, answer.reason, answer.detail)
    if answer.body is not None:
        return _with_body(fetched, answer, answer.body)
    return fetched if fetched.not_modified else _without_body(fetched, url, answer)


async def _get_page(downloader: Downloader, fetched: Fetched, url: str, sleep: Sleep) -> Answer:
    """As it was served, or as its scripts made it. Notes the status that the site gave."""
    if fetched.is_check and (brief := await check.ask_briefly(downloader, fetched, url, sleep)):
        fetched.status = brief.status
        return brief
    shown = url + route_of(fetched.link.url)
    answer = known_shell(downloader, shown) or await _download(downloader, fetched, url, sleep)
    fetched.status = answer.status
    is_page = fetched.link.kind in _PAGE_KINDS and not fetched.is_sitemap
    if isinstance(answer, Failure) or not is_page or answer.status not in (200, 203, 304):
        return answer
    downloader.note_good(url)
    return await render_if_needed(downloader, fetched, shown, answer) if answer.body else answer


async def _download(downloader: Downloader, fetched: Fetched, url: str, sleep: Sleep) -> Answer:
    """Conditionally where that is allowed. Notes the attempts, and a 304 that can be believed."""
    session = downloader.session
    # A 304 would say nothing about what the page's scripts load.
    is_rendered = session.options.render == CrawlOptions.ALWAYS and fetched.prior.media_type == HTML
    is_full = session.full or is_rendered
    conditions = {} if is_full or fetched.link.unconditional else conditions_for(fetched.prior)
    limit_for = partial(_body_limit, fetched, session.options.max_page_bytes)
    answer, fetched.attempts = await downloader.get(url, conditions, limit_for, sleep)
    if conditions and isinstance(answer, Response) and answer.status == 304:
        fetched.not_modified = not names_another_version(fetched.prior, answer.headers)
        if not fetched.not_modified:
            answer, attempts = await downloader.get(url, {}, limit_for, sleep)
            fetched.attempts += attempts
    return answer


def _body_limit(
    fetched: Fetched, page_limit: int, status: int, headers: CIMultiDictProxy[str]
) -> int | IfDocument | None:
    """Also notes on the result whether the body can only be a sitemap."""
    if status not in (200, 203):
        return None
    link, content_type = fetched.link, headers.get("Content-Type", "")
    readable = readable_type(content_type, link.url)
    fetched.is_sitemap = link.kind in (Link.SITEMAP, Link.GUESSED_SITEMAP) or bool(
        link.is_seed and not readable and _MAYBE_SITEMAP.search(content_type.lower())
    )
    if fetched.is_sitemap or (link.is_seed and readable == TEXT and "sitemap" in link.url):
        return MAX_SITEMAP_BYTES
    if fetched.is_check and not link.is_seed:
        return check.body_limit(link, page_limit, status, headers)
    if readable:
        return page_limit
    return IfDocument(page_limit) if may_hide_document(content_type) else None


def _with_body(fetched: Fetched, response: Response, body: bytes) -> Fetched:
    if _is_login_wall(fetched, body, response.headers.get("Content-Type", "")):
        return conclude(fetched, FAILED, Reason.LOGIN_WALL, "the site gave a login form instead")
    if fetched.is_sitemap and fetched.link.kind in _PAGE_KINDS and starts_like_document(body):
        fetched.is_sitemap = False
    kept = {}
    for name, value in response.headers.items():
        if (name := name.lower()) in _HARMLESS_HEADERS:
            kept[name] = value = without_logins(storable(value))
            fetched.headers.add(name=name, value=value)
    digest = xxh3_128(body)
    digest.update(repr([kept.get(name) for name in _HASHED_HEADERS]).encode())
    fetched.body_hash = digest.digest()[:12]
    fetched.not_modified = (
        fetched.body_hash == fetched.prior.body_hash and not fetched.link.unconditional
    )
    if not fetched.not_modified:
        fetched.body = response.gzipped or compress(body)
    return fetched


def _is_login_wall(fetched: Fetched, body: bytes, content_type: str) -> bool:
    """A login form where a page used to be, or at the end of a seed's redirects."""
    link = fetched.link
    # The cheap signs come first, since every page passes here.
    title = find(body, b"<title", 0, 20_000)
    fetched.is_login_form = bool(
        (contains(body, b"assword") or contains(body, b"ASSWORD"))
        and (LOGIN_URL.search(target_of(link.url)) or LOGIN_TITLE.match(body, title))
        and PASSWORD_FIELD.search(body)
        and readable_type(content_type, link.url) == HTML
    )
    if not fetched.is_login_form or fetched.prior.is_login_form:
        return False
    sent_here = bool(link.chain) and not LOGIN_URL.search(target_of(link.chain[0]))
    return fetched.HasField("prior") or sent_here


def _without_body(fetched: Fetched, url: str, response: Response) -> Fetched:
    status = response.status
    if status in (200, 203):
        media_type = declared_type(response.headers.get("Content-Type", ""))
        return conclude(fetched, SKIPPED, Reason.MEDIA_TYPE, media_type[:100])
    if status in REDIRECTS:
        if fetched.is_check and _OTHER_SCHEME.match(response.headers.get("Location", "")):
            return conclude(fetched, SKIPPED, Reason.NO_TEXT, "it leads to another program")
        if not (target := location(url, response.headers)):
            detail = f"HTTP {status} with no http or https Location"
            return conclude(fetched, FAILED, Reason.BAD_REDIRECT, detail)
        if "#" not in target and fetched.status in REDIRECTS:  # As a browser keeps a fragment.
            target += route_of(fetched.link.url)
        fetched.redirect, page = target, page_url(target)
        moved = status in (301, 308) and page != fetched.link.url
        fetched.says_gone = moved and not LOGIN_URL.search(page.partition("//")[2])
        return conclude(fetched, SKIPPED, Reason.REDIRECT, f"to {page[:MAX_URL_LENGTH]}")
    detail = f"HTTP {status} {responses.get(status, '')}".strip()
    if 200 <= status < 300:
        return conclude(fetched, SKIPPED, Reason.NO_TEXT, detail)
    fetched.says_gone = status in (404, 410)
    reason = {401: Reason.LOGIN_WALL, 429: Reason.RATE_LIMITED}.get(status, Reason.HTTP_ERROR)
    return conclude(fetched, FAILED, reason, detail)
