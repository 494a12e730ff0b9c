"""Recognises prose, cards and captions by their shape, whatever their language or class names."""

import re
from collections import defaultdict
from itertools import islice

from turbohtml import Element

from trawline.page.main_content.boxes import Box, Style
from trawline.page.main_content.labels import Label, claim_of
from trawline.page.tags import BLOCKS, HEADINGS, vocabulary

TEXT_TAGS = HEADINGS | vocabulary("p li ul ol dl dt dd pre blockquote table tr td th tbody thead")
SHORTEST_PROSE = 30
_SHORT_LINE = 150
_LONGEST_CAPTION = 400
_FEWEST_CARDS = 3
_LINES_TRIED = 12
_NOT_IN_CAPTIONS = "blockquote, table, pre, h1, h2, p + p"
_NEVER_CARDS = TEXT_TAGS - {"li", "dl"}
_DIGITS = re.compile(r"\d+")


def is_line(box: Box) -> bool:
    return box.own_size > 0 and box.tag in BLOCKS


def prose_size(box: Box) -> int:
    """How much of the block's own text reads as sentences."""
    if box.tag not in BLOCKS or box.tag in HEADINGS:
        return 0
    return max(0, box.own_size - 2 * box.own_link_size - SHORTEST_PROSE)


def style_of(box: Box) -> Style:
    """Equal for elements that one template wrote. Later classes and numbers tell them apart."""
    if box.style is None:
        box.style = box.tag, _DIGITS.sub("", "".join(box.attr("class").split()[:1]))
    return box.style


def label_of(box: Box) -> Label | None:
    """Its label, unless its shape says otherwise, as of `h2.subheader` or `div.read-more`."""
    if box.label is ...:
        box.label = _label_of(box)
    return box.label


def _label_of(box: Box) -> Label | None:
    claim = claim_of(box.element)
    if claim is None or (claim.label is Label.HEADER and box.tag in TEXT_TAGS):
        return None
    is_vague = claim.label is Label.EXTRA and not claim.is_exact
    if is_vague and any(map(_holds_paragraphs, [box, *box.children])):
        return None
    return claim.label


def _holds_paragraphs(box: Box) -> bool:
    return sum(child.tag == "p" and child.size > _SHORT_LINE for child in box.children) > 3


def find_cards(page: Box, host: str) -> set[Box]:
    """Teasers, comments and posts: siblings from one template, each with a link or a time."""
    cards: set[Box] = set()
    for parent in page.walk():
        for group in _alike_children(parent) if len(parent.children) >= _FEWEST_CARDS else ():
            found = [box for box in group if _is_card(box, host)]
            if len(found) >= max(_FEWEST_CARDS, 0.7 * len(group)):
                cards.update(found)
    return cards


def _alike_children(parent: Box) -> list[list[Box]]:
    alike = defaultdict(list)
    for box in parent.children:
        if box.size > box.own_size and box.tag not in _NEVER_CARDS:
            first = next(child for child in box.children if child.size)
            alike[style_of(box), style_of(first)].append(box)
    return [group for group in alike.values() if len(group) >= _FEWEST_CARDS]


def _is_card(box: Box, host: str) -> bool:
    lines = list(islice(filter(is_line, box.walk()), _LINES_TRIED))
    is_outline = all(line.tag == "li" for line in lines)
    if len(lines) < 2 or is_outline or wraps_content(box):
        return False
    if headings := [line for line in lines if line.tag in HEADINGS and line.size > 20]:
        # A section of the text has a plain heading, or goes on for longer than a teaser.
        is_short = sum(prose_size(line) > 50 for line in lines) < 3
        link = headings[0].element.closest("a") or headings[0].element
        return is_short and _is_link(headings[0]) and links_within_site(link, host)
    labels = (line for line in lines[:3] if line.own_size < _SHORT_LINE)
    return any(_is_link(line) or line.element.select_one("time") for line in labels)


def _is_link(line: Box) -> bool:
    return line.own_link_size > line.own_size / 4 or bool(line.element.closest("a[href]"))


def links_within_site(element: Element, host: str) -> bool:
    """Whether any of its links does. With no `host`, all do."""
    targets = (link.attr("href") for link in element.iter_elements("a", include_self=True))
    return any(target and ("//" not in target or host in target) for target in targets)


def wraps_content(box: Box) -> bool:
    """Whether the box is mostly a quotation, a table or code, as an embedded post is."""
    inner = box
    for _ in range(4):
        inner = max(inner.children, key=lambda child: child.size, default=box)
        if inner.tag in ("blockquote", "table", "pre"):
            return inner.size > box.size / 3
    return False


def is_captioned_picture(box: Box) -> bool:
    if box.tag == "figure":
        return True
    if box.tag not in BLOCKS or not 0 < box.size < 2 * _LONGEST_CAPTION:
        return False
    if box.tag == "p":
        return box.size < _LONGEST_CAPTION / 2 and _is_aside_below_picture(box)
    if box.tag in TEXT_TAGS - {"li"} or box.size > sum(child.size for child in box.children):
        return False
    if not box.element.select_one("img") or (box.tag == "li" and box.own_size):
        return False
    if box.tag != "li" and sum(prose_size(line) > _SHORT_LINE / 2 for line in box.walk()) > 1:
        return False
    # A picture that has its caption does not claim the paragraph beside it too.
    is_text = box.size > _LONGEST_CAPTION or box.element.select_one("figcaption")
    return not box.element.select_one(_NOT_IN_CAPTIONS + (", p, br" if is_text else ""))


def _is_aside_below_picture(line: Box) -> bool:
    slanted = sum(child.size for child in line.children if child.tag in ("em", "i", "small"))
    if slanted < 0.9 * line.size:
        return False
    above = next((e for e in line.element.previous_siblings if isinstance(e, Element)), None)
    places = [line.element, above] if above and not above.text.strip() else [line.element]
    return any(place.tag == "img" or place.select_one("img") for place in places)
