"""A page's links in the form that a check keeps, and that reports read."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from turbohtml import Document

from trawline.crawl.urls import MAX_URL_LENGTH, join, page_url, request_url
from trawline.page.links import Resolver
from trawline.page.media_types import reader_of
from trawline.page.references import Kind, Reference, references_in, references_in_css
from trawline.page.signatures import PDF
from trawline.v1.links_pb2 import PAGE, FoundLinks

MAX_LINKS = 100_000
_LONGEST_TEXT = 200
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
# `http`, or a slip of the fingers for it.
_WEB_SCHEME = re.compile(r"https?:|(h+t*p+s*|t+ps?|htt+s?|htt?sp)://", re.IGNORECASE)
# Only with one of these can a link differ from the URL that its target is known by.
_MAY_DIFFER = re.compile(r"[?%;]")


class Target(NamedTuple):
    # As in `FoundLinks`.
    url: str
    written: str


def links_in_tree(document: Document, url: str, wanted: Container[str] = ()) -> FoundLinks:
    """Changes the document as it reads. If any URLs are `wanted`, others may be left out."""
    resolver = Resolver(document, url)
    is_wanted = (lambda href: resolver.page_of(href.strip()) in wanted) if wanted else None
    references = references_in(document, is_wanted)
    return _collect((_in_page(resolver, url, each), each) for each in references)


def links_in_css(css: str, url: str) -> FoundLinks:
    return _collect((_by_base(url, each), each) for each in references_in_css(css))


def links_in_pdf(body: bytes, url: str) -> tuple[FoundLinks, list[str]]:
    """Also its anchors."""
    read = reader_of(PDF).read_links(body, url)
    hrefs = (f"{link.url}#{link.fragment}".removesuffix("#") for link in read.links)
    return listed_links(hrefs, PAGE), read.anchors


def listed_links(urls: Iterable[str], kind: Kind) -> FoundLinks:
    return _collect((_by_base(None, each), each) for each in (Reference(u, kind) for u in urls))


def as_linked(url: str, written: str) -> str:
    return url + written if url and written[:1] in ("", "#") else written


def each_link(found: FoundLinks) -> Iterator[tuple[str, str, str, Kind, bool]]:
    return zip(found.urls, found.written, found.texts, found.kinds, found.nofollow, strict=True)


def _collect(pairs: Iterable[tuple[Target | None, Reference]]) -> FoundLinks:
    """One link for each target: the first that has a text."""
    first: dict[Target, Reference] = {}
    for target, reference in pairs:
        if target and (target not in first or (reference.text and not first[target].text)):
            first[target] = reference
    kept = dict(islice(first.items(), MAX_LINKS))
    return FoundLinks(
        urls=[target.url for target in kept],
        written=[target.written for target in kept],
        texts=[reference.text[:_LONGEST_TEXT] for reference in kept.values()],
        kinds=[reference.kind for reference in kept.values()],
        nofollow=[reference.nofollow for reference in kept.values()],
    )


def _in_page(resolver: Resolver, own_url: str, reference: Reference) -> Target | None:
    href = reference.href.strip()
    address, mark, fragment = href.partition("#")
    if not href or (not address and reference.kind != PAGE):
        return None
    url = resolver.page_of(href) if reference.kind == PAGE else resolver.resolve(address)
    if url is None:
        return _malformed(href)
    if "#" in url:
        return Target(url, as_linked(url.partition("#")[0], mark + fragment))
    if not address and "#" in own_url and fragment[:1] not in ("/", "!"):
        url = own_url  # A place in the route that is shown, not in its empty shell.
    if not address or not _MAY_DIFFER.search(address):
        return Target(url, mark + fragment if fragment else "")
    return _target(url, _absolute(resolver.base, address) or url, fragment)


def _by_base(base: str | None, reference: Reference) -> Target | None:
    address, _, fragment = reference.href.strip().partition("#")
    if not address:
        return None
    if absolute := _absolute(base, address):
        return _target(page_url(absolute), absolute, fragment)
    return _malformed(reference.href.strip())


def _absolute(base: str | None, address: str) -> str | None:
    href = join(base, address)
    return href and request_url(href)


def _target(url: str, absolute: str, fragment: str) -> Target:
    return Target(url, ("" if absolute == url else absolute) + (fragment and f"#{fragment}"))


def _malformed(href: str) -> Target | None:
    """None for `mailto:`, `data:` and the like, which are sound but cannot be requested."""
    href = re.sub(r"[\t\r\n]", "", href[:MAX_URL_LENGTH])
    if _SCHEME.match(href) and not _WEB_SCHEME.match(href):
        return None
    return Target("", re.sub(r"//[^/@]*:[^/@]*@", "//", href))
