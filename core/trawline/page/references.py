"""Everything that an HTML page links to or loads, as it is written."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from turbohtml import Document, Element

from trawline.page.characters import line
from trawline.page.css_urls import css_urls
from trawline.page.links import is_nofollow, link_text, srcset_urls
from trawline.page.readers.directives import written_refresh
from trawline.page.tags import vocabulary
from trawline.v1.links_pb2 import FILE, IMAGE, PAGE, SCRIPT, STYLE_SHEET, LinkKind

Kind: TypeAlias = LinkKind.ValueType


class Reference(NamedTuple):
    href: str
    kind: Kind
    text: str = ""
    nofollow: bool = False


_ATTRIBUTES: tuple[tuple[str, str, Kind], ...] = (
    ("iframe, frame", "src", PAGE),
    ("blockquote, q, ins, del", "cite", PAGE),
    ("img", "longdesc", PAGE),
    ("img, input[type=image i]", "src", IMAGE),
    ("img, source", "srcset", IMAGE),
    ("link", "imagesrcset", IMAGE),
    ("video", "poster", IMAGE),
    ("body, table, td, th", "background", IMAGE),
    ("script", "src", SCRIPT),
    ("video, audio, source, track, embed", "src", FILE),
    ("object", "data", FILE),
)
_WITH_ATTRIBUTE = [(f":is({tags})[{name}]", name, kind) for tags, name, kind in _ATTRIBUTES]
_RELATIONS = {
    "stylesheet": STYLE_SHEET,
    "modulepreload": SCRIPT,
    **dict.fromkeys(("icon", "apple-touch-icon", "mask-icon"), IMAGE),
    **dict.fromkeys(("preload", "prefetch", "manifest"), FILE),
}
# These name a host, a vocabulary or an endpoint, and nothing that a GET should find.
_NOT_FETCHED = vocabulary(
    "preconnect dns-prefetch pingback webmention profile hub micropub edituri openid.server"
    " openid2.provider authorization_endpoint token_endpoint"
)
_SHARED_IMAGES = "meta[content]:is([property='og:image'], [name='twitter:image'])"
_DESCRIBES_VOCABULARY = re.compile(r"schema\.|https?:")


def references_in(
    document: Document, is_wanted: Callable[[str], bool] | None = None
) -> Iterator[Reference]:
    """Changes the document: a template is a pattern for scripts, so its links are left out.

    `is_wanted` chooses among `a` and `area` elements by their `href`, before their text is read.
    """
    for template in document.select("template:not([shadowrootmode])"):
        template.extract()
    yield from _links(document, is_wanted)
    for selector, name, kind in _WITH_ATTRIBUTE:
        for element in document.select(selector):
            yield from _in_attribute(element, name, kind)
    yield from _in_head(document)
    for element in document.select("svg :is(image, use)"):
        yield Reference(element.attr("href") or element.attr("xlink:href") or "", IMAGE)
    for link in document.select("svg a:not([href])"):
        yield Reference(link.attr("xlink:href") or "", PAGE, link_text(link))
    for element in document.select("style"):
        yield from references_in_css(element.text)
    for element in document.select("[style*='(']"):
        yield from references_in_css(element.attr("style") or "")


def references_in_css(css: str) -> Iterator[Reference]:
    return (Reference(href, STYLE_SHEET if imports else FILE) for href, imports in css_urls(css))


def _links(document: Document, is_wanted: Callable[[str], bool] | None) -> Iterator[Reference]:
    worded: set[str] = set()
    for link in document.select("a[href], area[href]"):
        href = link.attr("href") or ""
        if href not in worded and (is_wanted is None or is_wanted(href)):
            if text := link_text(link):
                worded.add(href)
            yield Reference(href, PAGE, text, is_nofollow(link))


def _in_attribute(element: Element, name: str, kind: Kind) -> Iterator[Reference]:
    value, text = element.attr(name) or "", line(element.attr("alt") or element.attr("title") or "")
    for href in srcset_urls(value) if name.endswith("srcset") else [value]:
        yield Reference(href, kind, text)


def _in_head(document: Document) -> Iterator[Reference]:
    for link in document.select("link[href]"):
        relations = (link.attr("rel") or "").lower().split()
        if not any(r in _NOT_FETCHED or _DESCRIBES_VOCABULARY.match(r) for r in relations):
            kind = next((_RELATIONS[r] for r in relations if r in _RELATIONS), PAGE)
            yield Reference(link.attr("href") or "", kind, line(link.attr("title") or ""))
    for meta in document.select(_SHARED_IMAGES):
        yield Reference(meta.attr("content") or "", IMAGE)
    for meta in document.select("meta[http-equiv=refresh i][content]"):
        yield Reference(written_refresh(meta.attr("content") or "")[1], PAGE)
