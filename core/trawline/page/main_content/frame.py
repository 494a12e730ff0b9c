"""Finds the site's frame (menus, banners, sidebars, notices, footers) within an area of a page.

Every crawled page passes here, so native selectors pick a few candidates and only those are judged.
"""

from functools import cached_property
from itertools import chain, compress, islice
from typing import cast

from turbohtml import Element, Node, Text, XPath

from trawline.page.main_content.around_title import frame_around_title
from trawline.page.main_content.labels import (
    BY_ROLE,
    BY_TAG,
    LONGEST_NAMES,
    Claim,
    Label,
    claim_of_names,
    declared_claim,
    named_claim,
)
from trawline.page.main_content.sizes import holds_at_least, is_mostly_links, link_size, size
from trawline.page.tags import BLOCKS, HEADINGS

_NOT_FRAME = (Label.COMMENTS, Label.EXTRA)
_NOT_FRAME_IN_MAIN = (*_NOT_FRAME, Label.HEADER)
_TAGS = {tag for tag, label in BY_TAG.items() if label not in _NOT_FRAME} | {"noscript"}
_ROLES = ", ".join(f"[role={role}]" for role in BY_ROLE)
# The ids of other tags are nearly always link targets, and a manual has many.
_MARKED = f"""[role]:is([id]:not([role^=tab]), {_ROLES}),
    [id]:is(div, [id*=footer i], [id*=sidebar i])"""
_MARKED_IN_BODY = f"""[role]:is([id], {_ROLES}),
    [id]:is(div, section, ul, ol, table, td, p, form):not(.sect1, .sect2)"""
_CLASSES = XPath("descendant::*/@class")
# DocBook's and older Sphinx's sections are `div` elements.
_SECTION = "section, .section, .chapter, .appendix, .preface, .sect1, .sect2, .sect3"
_RUNNING_TEXT = "h1, h2, h3, h4, h5, h6, p, pre, dl, ul, ol, .para, .titlepage"
_NEIGHBOURS = 40
_LONGEST_MENU = 700
_LONGEST_NOTICE = 400
_SHORTEST_TEXT = 300


def find_frame(area: Element, title: str) -> set[Element]:
    """`title` is the document's, which tells the page's heading from the site's name."""
    judge = _Judge(area)
    frame: set[Element] = set()
    headers: dict[Element, Claim] = {}
    for element in _candidates(area):
        if frame and not frame.isdisjoint(element.ancestors):
            continue
        claim = _claim(element)
        if claim is None or claim.label in _NOT_FRAME:
            continue
        if claim.label is Label.HEADER:
            headers[element] = claim
        elif judge.is_frame(element, claim):
            frame.add(element)
    if area.tag == "body":
        return frame | frame_around_title(area, title, frame, headers)
    return frame


def contents_beside_article(area: Element) -> list[Element]:
    """Lists of links to the page's own headings."""
    if not any(article.select_one("h1") for article in islice(area.iter_elements("article"), 1)):
        return []
    lists = (e for e in area.iter_elements("ul") if not e.closest("article, li"))
    return [e for e in lists if not e.select_one('a:not([href^="#"])') and is_mostly_links(e)]


def is_script_notice(noscript: Element) -> bool:
    words = noscript.text.strip()
    return len(words) < _LONGEST_NOTICE and "javascript" in words.lower()


def _candidates(area: Element) -> dict[Element, None]:
    """Most pages have no telling class, and then no element is visited for its class."""
    is_body = area.tag == "body"
    found = [*area.iter_elements(_TAGS), *area.select(_MARKED_IN_BODY if is_body else _MARKED)]
    classes = cast("list[str]", _CLASSES(area))
    ignored = _NOT_FRAME if is_body else _NOT_FRAME_IN_MAIN
    telling = {
        names
        for names in set(classes)
        if (claim := claim_of_names(names[:LONGEST_NAMES])) and claim.label not in ignored
    }
    if telling:
        found += compress(area.select("[class]"), map(telling.__contains__, classes))
    return dict.fromkeys(found)


def _claim(element: Element) -> Claim | None:
    if element.tag == "noscript":
        return Claim(Label.NOTICE, True) if is_script_notice(element) else None
    if declared := declared_claim(element):
        return declared
    claim = named_claim(element)
    if claim and element.attr("id") and _id_names_a_subject(element, claim):
        return named_claim(element, by_id=False)
    return claim


def _id_names_a_subject(element: Element, claim: Claim) -> bool:
    """As in `<section id="cookie-objects"><h2>Cookie objects</h2>`."""
    heading = next(element.iter_elements(HEADINGS), None)
    words = heading.text.strip() if heading else ""
    if not words or not element.text.lstrip().startswith(words):
        return False
    if claim.is_exact:
        first_word = (element.attr("id") or "").lower().partition("-")[0]
        return first_word in words.lower() and not is_mostly_links(element)
    return claim.label is not Label.NOTICE or element.select_one("button") is None


class _Judge:
    def __init__(self, area: Element) -> None:
        self._area = area

    def is_frame(self, element: Element, claim: Claim) -> bool:
        if element.closest("pre, code"):  # There a class is only a colour.
            return False
        if claim.label is Label.CONTROL:
            return not element.select_one("h1, h2, h3, p")
        if element.tag not in BLOCKS and not (claim.is_exact and element.tag != "a"):
            return False
        return self._fits(element, claim) and not self._wraps_the_content(element, claim)

    def _fits(self, element: Element, claim: Claim) -> bool:
        """Whether the element is what its label says."""
        match claim.label:
            case Label.NAVIGATION if claim.is_exact:
                return not element.has_class("contents")
            case Label.NAVIGATION:
                return _is_menu(element)
            case Label.FOOTER:
                return not self._belongs_to_an_item(element)
            case Label.SIDEBAR:
                return not _is_box_in_text(element)
            case Label.PROMOTION:
                return element.tag in ("div", "section", "ul") and is_mostly_links(element)
        return True

    def _belongs_to_an_item(self, footer: Element) -> bool:
        """A quotation's source, or the price or author of one entry in a listing."""
        item = footer.closest("blockquote, figure, li, article")
        return item is not None and (item.tag != "article" or item in self._listed_articles)

    def _wraps_the_content(self, element: Element, claim: Claim) -> bool:
        """Layout names such as `sidebar-layout`, and unclosed tags, take in the content too."""
        has_core = bool(element.select_one("h1, article"))
        holds_title = has_core and self._holds_all(element, "h1")
        holds_core = holds_title or (has_core and self._holds_all(element, "article"))
        if claim.is_exact and not holds_core:
            return False
        if not claim.is_exact and holds_title and not is_mostly_links(element):
            return True
        if holds_core and not self._counts["h1"] and not link_size(element):
            return True  # The page's only article, with no title anywhere else.
        share = 0.9 if claim.label is Label.NOTICE else 0.5
        whole = size(element)
        # The second test spares measuring the whole of a long page.
        if whole < _SHORTEST_TEXT or holds_at_least(self._area, 5 * whole):
            return False
        return whole - link_size(element) > share * self._prose_size

    def _holds_all(self, element: Element, tag: str) -> bool:
        held = len(element.select(tag))
        return held > 0 and held == self._counts[tag]

    @cached_property
    def _counts(self) -> dict[str, int]:
        return {tag: len(self._area.select(tag)) for tag in ("h1", "article")}

    @cached_property
    def _prose_size(self) -> int:
        return size(self._area) - link_size(self._area)

    @cached_property
    def _listed_articles(self) -> set[Element]:
        """Those that stand beside others, and do not hold the page's title."""
        beside = self._area.select("article:is(article + *, :has(+ article))")
        return {article for article in beside if not self._holds_all(article, "h1")}


def _is_menu(element: Element) -> bool:
    """A heading or a footnote may have a class that keeps it clear of the site's top bar."""
    if element.tag in HEADINGS or (element.tag == "li" and element.select_one("p")):
        return False
    links, whole = link_size(element), size(element)
    return links > whole / 2 or (links > 0 and whole < _LONGEST_MENU and element.tag != "li")


def _is_box_in_text(sidebar: Element) -> bool:
    """Books and manuals set notes in sidebars, between the paragraphs of a section."""
    parent = sidebar.parent
    if not isinstance(parent, Element) or sidebar.attr("role") == "complementary":
        return False
    by_id = claim_of_names(sidebar.attr("id") or "")
    if by_id and by_id.is_exact:
        return False
    named = named_claim(sidebar, by_id=False)
    if named and not named.is_exact and parent.closest("aside, .sidebar"):
        return True  # Such as `sidebar-title`, which goes wherever its box does.
    if named and named.label is Label.SIDEBAR:
        in_content = parent.closest(_SECTION)
    else:
        in_content = parent.closest(f"main, [role=main], article, {_SECTION}")
    return bool(in_content) and not _is_column(sidebar) and not is_mostly_links(sidebar)


def _is_column(sidebar: Element) -> bool:
    """Whether it stands beside a container of the text, and not among the text's own blocks."""
    before, after = (
        islice(side, _NEIGHBOURS) for side in (sidebar.previous_siblings, sidebar.next_siblings)
    )
    return not any(map(_is_running_text, chain(before, after)))


def _is_running_text(node: Node) -> bool:
    if isinstance(node, Element):
        return node.matches(_RUNNING_TEXT)
    return isinstance(node, Text) and bool(node.data.strip())
