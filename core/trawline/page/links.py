"""The URLs in an HTML tree."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, repeat
from typing import cast
from urllib.parse import quote

from turbohtml import Document, Element, XPath

from trawline.crawl.urls import join, request_url, resolve
from trawline.page.characters import line
from trawline.page.readers.reading import PageLink
from trawline.page.routes import Routes, may_have_route

_LINK_TAGS = ("a", "area", "frame", "iframe")
_MEDIA_TAGS = ("img", "video", "audio", "source", "embed")
_ASSETS = (
    "img[src], script[src], source[src], video, audio[src], track[src], embed[src], object[data],"
    " img[srcset], source[srcset], link[rel~=stylesheet i], link[rel~=icon i], link[rel~=preload i]"
)
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|[^,]*+)")
_ANCHORS = XPath("//@id | //a/@name")
_HREFS = XPath("//a/@href")
_SIMPLE_PATH = re.compile(
    r"(/|(?:\.\./){0,20})((?:[\w-][\w.-]{0,99}+/){0,9}[\w-][\w.-]{0,99}+/?)", re.ASCII
)
_KNOWN_IN_A_FOLDER = 2_000
_LONGEST_CACHED = 512


class Resolver:
    """Turns the references on one page into the URLs of pages."""

    def __init__(self, document: Document, url: str) -> None:
        given = document.select_one("base[href]")
        declared = join(url, href) if given and (href := given.attr("href")) else None
        self.base = request_url(declared) if declared else url.partition("#")[0]
        self.routes = Routes(document)
        path = self.base.partition("?")[0]
        self._folder = path[: path.rfind("/") + 1]
        self._name = self.base[len(self._folder) :]
        self._known = _known_links(self._folder)
        self._encoding = document.encoding or "utf-8"

    def resolve(self, href: str) -> str | None:
        """`href` has no fragment."""
        if not href and _SIMPLE_PATH.fullmatch(self._name):
            href = self._name
        if known := self._known.get(href):
            return known
        if simple := _SIMPLE_PATH.fullmatch(href):
            # By far the commonest kind of link, and one that needs no URL parser.
            folder = _cached_resolve(self._folder, simple[1] or "./")
            if folder and len(self._known) < _KNOWN_IN_A_FOLDER:
                self._known[href] = folder + simple[2]
            return folder and folder + simple[2]
        if "?" in href and not href.isascii():
            href = _encode_query(href, self._encoding)
        if len(href) > _LONGEST_CACHED:
            return resolve(self.base, href)
        if href.startswith(("https://", "http://")):
            return _cached_resolve(None, href)
        # Pages of one folder share most links, but these few depend on the page itself.
        own = href[:1] <= " " or href[0] == "?" or (":" in href and "//" not in href)
        return _cached_resolve(self.base if own else self._folder, href)

    def resolve_all(self, hrefs: Iterable[str | None]) -> list[str]:
        """The distinct targets, in order."""
        given = list(filter(None, hrefs))
        if may_have_route("".join(given)):
            return list(filter(None, dict.fromkeys(map(self.page_of, given))))
        distinct = {href.partition("#")[0]: None for href in given}
        known = self._known.get
        urls = dict.fromkeys([known(href) or self.resolve(href) for href in distinct])
        return list(filter(None, urls))

    def page_of(self, href: str) -> str | None:
        """`href` may have a fragment, or a route."""
        url = self.resolve(href.partition("#")[0])
        return url + self.routes.split(href)[0] if url and may_have_route(href) else url

    def target(self, link: Element) -> str | None:
        href = _reference(link)
        return self.page_of(href) if href else None


@lru_cache(maxsize=64)
def _known_links(folder: str) -> dict[str, str]:
    return {}


_cached_resolve = lru_cache(maxsize=1 << 14)(resolve)


def _encode_query(href: str, encoding: str) -> str:
    """Browsers send a link's query in the page's own encoding."""
    path, _, query = re.sub(r"[\t\r\n]", "", href).strip(" ").partition("?")
    with suppress(LookupError):
        if not encoding.lower().startswith("utf"):
            encoded = query.encode(encoding, "xmlcharrefreplace")
            return f"{path}?{quote(encoded, safe=bytes(range(36, 127)) + b'!')}"
    return href


def _reference(link: Element) -> str | None:
    return link.attr("href") or link.attr("src")


def is_nofollow(link: Element) -> bool:
    return "nofollow" in (link.attr("rel") or "").lower().split()


def link_text(link: Element) -> str:
    """Its words, or the name that stands in for an icon."""
    if any(map(str.isalnum, text := line(link.text))):
        return text
    image = link.select_one("img[alt]") or link
    return line(link.attr("aria-label") or link.attr("title") or image.attr("alt") or text)


def followable_links(document: Document, resolver: Resolver) -> list[str]:
    """The distinct pages that a document links to or frames, without `nofollow`."""
    hrefs = cast("list[str | None]", _HREFS(document))
    if document.select_one("a[rel~=nofollow i]"):
        hrefs = [link.attr("href") for link in document.select("a:not([rel~=nofollow i])")]
    others = document.select("area") + document.select("frame") + document.select("iframe")
    return resolver.resolve_all(hrefs + [_reference(e) for e in others if not is_nofollow(e)])


def all_links(document: Document, resolver: Resolver) -> Iterator[tuple[Element, PageLink]]:
    """Every link to a page, then every image, script, style sheet and media file."""
    for element in document.iter_elements(_LINK_TAGS):
        if url := resolver.target(element):
            _, fragment = resolver.routes.split(_reference(element) or "")
            yield element, PageLink(url, fragment, link_text(element), is_nofollow(element))
    for element in document.select(_ASSETS):
        for url in resolver.resolve_all(_asset_references(element)):
            yield element, PageLink(url, text=line(element.attr("alt") or ""), is_asset=True)


def _asset_references(element: Element) -> list[str | None]:
    named = [element.attr(name) for name in ("src", "href", "data", "poster")]
    return [*named, *srcset_urls(element.attr("srcset") or "")]


def srcset_urls(srcset: str) -> list[str]:
    """A URL runs to the next space and may hold commas. Its descriptors run to the next comma."""
    return [match[1].rstrip(",") for match in _CANDIDATE.finditer(srcset)]


def media_addresses(document: Document) -> list[str]:
    """Of its pictures, films and sounds, as written. Scripts may load them from `data-src`."""
    elements = [element for tag in _MEDIA_TAGS for element in document.select(tag)]
    given = (map(Element.attr, elements, repeat(name)) for name in ("src", "data-src"))
    return list(filter(None, chain(*given)))


def anchors_of(document: Document) -> list[str]:
    """What a link's fragment can name on this page."""
    return [name for name in dict.fromkeys(cast("list[str]", _ANCHORS(document))) if name]
