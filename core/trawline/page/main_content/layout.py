"""Decides, once, which of a page's visible elements are its own content and which are frame."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from typing import NamedTuple

from turbohtml import Document, Element, Namespace

from trawline.page.characters import line
from trawline.page.main_content.around_title import names_the_page
from trawline.page.main_content.frame import contents_beside_article, find_frame, is_script_notice
from trawline.page.main_content.labels import Label, claim_of
from trawline.page.main_content.sizes import holds_at_least, link_size, size
from trawline.page.readers.reading import Selectors
from trawline.page.visibility import keep_visible

_FULL_MAIN = 500
_SHORTEST_POST = 40
_TEXT_BLOCKS = ("h1", "h2", "h3", "p")
_BLOCKS_TRIED = 20


@dataclass(slots=True)
class Layout:
    """The page's own content is what lies in `areas`, less what lies in `frame`."""

    # In page order, and none inside another or inside the frame.
    areas: list[Element] = field(default_factory=list)
    frame: set[Element] = field(default_factory=set)
    # The user's `content` selector chose the areas.
    is_chosen: bool = False
    # The page has nothing but frame, so its menus count as its content.
    is_bare: bool = False

    def own_elements(self, tags: Iterable[str] | None = None) -> list[Element]:
        found = _elements_in(self.areas, tags)
        if found and self.frame and (framed := set(_elements_in(self.frame, tags))):
            return list(filterfalse(framed.__contains__, found))
        return found


class _Landmarks(NamedTuple):
    """Taken from the tree's index, which the first change to the tree drops."""

    mains: list[Element]
    noscripts: list[Element]
    has_article: bool


def _elements_in(parts: Iterable[Element], tags: Iterable[str] | None) -> list[Element]:
    found: list[Element] = []
    for part in parts:
        found += part.iter_elements(tags, include_self=True)
    return found


def lay_out(document: Document, selectors: Selectors, title: str = "") -> Layout:
    """Also removes from the document all that is not visible. Give `title` if it is at hand."""
    # Users write selectors for the page as it was served.
    chosen = document.select(selectors.content) if selectors.content else []
    removed = {element for selector in selectors.remove for element in document.select(selector)}
    title, body = title or title_of(document), document.select_one("body")
    has_article = bool(document.select_one("article h1"))
    landmarks = _Landmarks(document.select("main"), document.select("noscript"), has_article)
    keep_visible(document)
    if body is None:
        return Layout()
    if areas := [_area_for(e, body) for e in chosen if e.tag == "html" or e.closest("body")]:
        layout = Layout(areas, is_chosen=True)
    else:
        layout = _by_structure(body, title, landmarks)
    if removed or layout.is_chosen or len(layout.areas) > 1:
        layout.frame |= removed
        layout.areas = [a for a in _outermost(layout.areas) if not _is_within(a, layout.frame)]
    return layout


def title_of(document: Document) -> str:
    titles = (line(e.text) for e in document.select("title") if e.namespace is Namespace.HTML)
    return next(filter(None, titles), "")


def _area_for(chosen: Element, body: Element) -> Element:
    """Positions in the text are not known for the parts of a `pre`."""
    return body if chosen.tag == "html" else chosen.closest("pre") or chosen


def _by_structure(body: Element, title: str, landmarks: _Landmarks) -> Layout:
    mains = [e for e in landmarks.mains if e.matches("body main")] or body.select("[role=main]")
    main = max(mains, key=size) if len(mains) > 1 else next(iter(mains), None)
    if main is None or _text_lies_outside(main, body, title):
        return _whole_body(body, title)
    posts = _posts_outside(main, body, landmarks.noscripts)
    layout = Layout([*_title_above(main, body, title), main, *posts])
    for area in layout.areas:
        layout.frame |= find_frame(area, title)
        if landmarks.has_article:
            layout.frame.update(contents_beside_article(area))
    return layout


def _whole_body(body: Element, title: str) -> Layout:
    frame = find_frame(body, title)
    blocks = islice(body.iter_elements(_TEXT_BLOCKS), _BLOCKS_TRIED)
    has_own_text = any(not _is_within(block, frame) and size(block) for block in blocks)
    if has_own_text or not frame or size(body) > sum(map(size, _outermost(frame))):
        return Layout([body], frame)
    footers = {e for e in frame if (claim := claim_of(e)) and claim.label is Label.FOOTER}
    return Layout([body], footers, is_bare=True)


def _text_lies_outside(main: Element, body: Element, title: str) -> bool:
    """Some pages leave `main` nearly empty, or put it around the wrong part."""
    if holds_at_least(main, _FULL_MAIN):
        return False
    held = size(main)
    if not held and not main.select_one("img"):
        return True
    least = max(4 * held, 2 * _FULL_MAIN if main.select_one("h1, h2, p") else _SHORTEST_POST)
    if size(body) - held < least:
        return False
    parts = _outermost([main, *find_frame(body, title)])
    return _prose_size(body) - sum(map(_prose_size, parts)) >= least


def _prose_size(element: Element) -> int:
    return size(element) - link_size(element)


def _title_above(main: Element, body: Element, title: str) -> list[Element]:
    if main.select_one("h1"):
        return []
    heading = next((e for e in body.iter_elements("h1") if names_the_page(e, title)), None)
    if heading is None or heading.closest("nav, aside, footer, [role=banner]"):
        return []
    return [heading] if body.select_one("h1, main, [role=main]") != main else []


def _posts_outside(main: Element, body: Element, noscripts: list[Element]) -> list[Element]:
    """Forums that need scripts give their posts in `noscript`, beside the application."""
    return [
        noscript
        for noscript in noscripts
        if noscript.parent in (body, main.parent)
        and not is_script_notice(noscript)
        and holds_at_least(noscript, _SHORTEST_POST)
    ]


def _outermost(elements: Iterable[Element]) -> list[Element]:
    distinct = dict.fromkeys(elements)
    if len(distinct) < 2:
        return list(distinct)
    return [element for element in distinct if distinct.keys().isdisjoint(element.ancestors)]


def _is_within(element: Element, parts: set[Element]) -> bool:
    return bool(parts) and (element in parts or not parts.isdisjoint(element.ancestors))
