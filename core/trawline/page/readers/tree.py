"""Reads an HTML tree, whichever media type it was parsed from."""

import re

from turbohtml import Document, Element

from trawline.crawl.reasons import Reason
from trawline.page.actions import find_actions
from trawline.page.links import Resolver, all_links, anchors_of, followable_links, media_addresses
from trawline.page.main_content.layout import lay_out, title_of
from trawline.page.readers.directives import refresh_of
from trawline.page.readers.metadata import read_metadata
from trawline.page.readers.reading import PageLinks, Reading, Selectors
from trawline.page.readers.tree_text import PLAIN, read_text

_NOTICE_LENGTH = 300
_PLACEHOLDER = re.compile(r"\W*(loading|please wait)?\W*", re.IGNORECASE)
_EMPTY_APPLICATION = ":is(#root, #app, #__next, #__nuxt, app-root):empty"


def read_tree(document: Document, url: str, agent: str, selectors: Selectors) -> Reading:
    """Changes the document as it reads."""
    reading = Reading(title=title_of(document), selectors=selectors)
    resolver = Resolver(document, url)
    refresh = read_metadata(reading, document, resolver.base, agent)
    refresh_is_fallback = bool(refresh and refresh.closest("noscript"))
    # Links come first: those in hidden menus are followed too.
    reading.links = followable_links(document, resolver)
    reading.media = media_addresses(document)
    reading.actions, reading.doubtful_actions = find_actions(document, reading.links, resolver)
    kinds = (field.attr("type") or "" for field in document.select("input"))
    reading.has_password_field = "password" in map(str.lower, kinds)
    has_script, fallbacks = bool(document.select_one("script")), document.select("noscript")
    layout = lay_out(document, selectors, reading.title)
    read_text(reading, document, layout)
    reading.sections = resolver.routes.anchored(url, reading.sections)
    reading.title = reading.title or next(iter(reading.headings), "")
    if refresh or len(reading.text) < _NOTICE_LENGTH:
        is_empty = _is_empty_without(fallbacks, document, reading)
        if refresh and (is_empty or not refresh_is_fallback):
            _follow_refresh(reading, refresh, resolver.base, url)
        if is_empty and has_script and not (reading.links or reading.redirect):
            _mark_script_shell(reading)
    if layout.is_bare and has_script and document.select_one(_EMPTY_APPLICATION):
        reading.skip = Reason.NEEDS_JAVASCRIPT
    return reading


def read_tree_links(document: Document, url: str, selectors: Selectors) -> PageLinks:
    """Changes the document as it reads."""
    found = list(all_links(document, Resolver(document, url)))
    anchors = anchors_of(document)
    own = set(lay_out(document, selectors).own_elements())
    for element, link in found:
        link.in_own_content = element in own
    return PageLinks([link for _, link in found], anchors)


def _is_empty_without(fallbacks: list[Element], document: Document, reading: Reading) -> bool:
    """Whether a browser that runs scripts would show nothing but a placeholder."""
    for element in fallbacks:
        element.extract()
    is_short = len(reading.text) < _NOTICE_LENGTH
    return is_short and bool(_PLACEHOLDER.fullmatch(document.to_text(PLAIN)))


def _follow_refresh(reading: Reading, meta: Element, base: str, url: str) -> None:
    seconds, target = refresh_of(meta.attr("content") or "", base)
    if not target or target == url:
        return
    if seconds == 0 or (len(reading.text) < _NOTICE_LENGTH and seconds <= 10):
        reading.redirect = target
    elif target not in reading.links:
        reading.links.append(target)


def _mark_script_shell(reading: Reading) -> None:
    if _PLACEHOLDER.fullmatch(reading.text) or "javascript" in reading.text.lower():
        reading.skip = Reason.NEEDS_JAVASCRIPT
