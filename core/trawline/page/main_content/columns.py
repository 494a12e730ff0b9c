"""On a page with no `main`, finds the unnamed frame beside the element that holds the text."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node

from trawline.page.characters import line
from trawline.page.main_content.sizes import (
    holds_at_least,
    is_longer_than,
    is_most_of,
    is_mostly_links,
    link_size,
    size,
)
from trawline.page.tags import BLOCKS

_NEIGHBOURS = 12
_FEW_WORDS = 100
_SHORT_TEXT = 300
_FEWEST_MENU_LINKS = 3
_HOME_PAGE = re.compile(r"/|(\w+:)?//[^/]+/?")
# Sites in every language gave these ids to what is now `main`.
_MAIN_ID = re.compile(r"(main|page)?[-_]?content|main|bd|primary", re.IGNORECASE)
_PART_OF_TEXT_ID = re.compile(r"note|omm?ent|repl|content", re.IGNORECASE)


def frame_beside(
    spine: list[Element], body: Element, title: str, known: set[Element]
) -> Iterator[Element]:
    """`spine` is the page's heading and its ancestors below the body."""
    for step in reversed(spine[1:]):
        is_named = bool(_MAIN_ID.fullmatch(step.attr("id") or ""))
        before = _neighbours(step.previous_siblings, known)
        after = _neighbours(step.next_siblings, known)
        if not before and not after:
            continue
        if not is_named and not holds_at_least(step, _SHORT_TEXT):
            return
        found = [block for block in before if _is_masthead(block, title)]
        regions = [block for block in before + after if _is_region(block, step)]
        if is_named:
            found += (e for e in regions if not _PART_OF_TEXT_ID.search(e.attr("id") or ""))
            yield from (block for block in found if not holds_at_least(block, _FEW_WORDS))
        found += filter(_is_menu_with_notes, regions)
        found += (block for block in after if is_link_block(block) or _is_imprint(block))
        if found and is_most_of(held := step.text, body.text):
            yield from (block for block in found if is_longer_than(held, 2 * size(block)))


def is_link_block(element: Element) -> bool:
    """Whether it holds mostly links, or only linked images."""
    if element.tag not in BLOCKS or not element.select_one("a[href]"):
        return False
    return not element.text.strip() or is_mostly_links(element)


def links_home(element: Element) -> bool:
    """Whether its first link leads to a home page, as a logo does."""
    link = next(element.iter_elements("a", include_self=True), None)
    return bool(link and _HOME_PAGE.fullmatch(link.attr("href") or ""))


def _neighbours(siblings: Iterator[Node], known: set[Element]) -> list[Element]:
    nearest = islice(siblings, _NEIGHBOURS)
    return [e for e in nearest if isinstance(e, Element) and e.tag in BLOCKS and e not in known]


def _is_masthead(block: Element, title: str) -> bool:
    """Whether it opens with a link home, or with the site's name from the end of the title."""
    if holds_at_least(block, _SHORT_TEXT):
        return False
    opening = line(next(iter(block.stripped_strings), ""))
    link = next(block.iter_elements("a"), None)
    if link and links_home(link) and line(link.text) in ("", opening):
        return True
    return title.endswith(f" {opening}") and not title.startswith(opening)


def _is_region(block: Element, text: Element) -> bool:
    """A cell, or a box with an id. One with the text's own class is its next section."""
    if block.tag != "td" and (block.tag != "div" or not block.attr("id")):
        return False
    return not (names := block.attr("class")) or names != text.attr("class")


def _is_menu_with_notes(block: Element) -> bool:
    has_menu = len(block.select("li > a[href]:only-child, a[href] + br")) >= _FEWEST_MENU_LINKS
    return has_menu and size(block) - link_size(block) < _SHORT_TEXT


def _is_imprint(block: Element) -> bool:
    return "©" in block.text and not holds_at_least(block, _SHORT_TEXT)
