"""Lists a page's paragraphs, each with how much it looks like a part of the article."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Element

from trawline.page.main_content.boxes import Box
from trawline.page.main_content.labels import Label
from trawline.page.main_content.shapes import (
    TEXT_TAGS,
    is_captioned_picture,
    is_line,
    label_of,
    prose_size,
)
from trawline.page.tags import HEADINGS

# How far prose is believed inside an element. Never zero: labels and shapes are often wrong.
_TRUST = {Label.COMMENTS: 0.1, Label.NOTICE: 0.05, Label.FOOTER: 0.2}
_TRUST_IN_OTHER_ASIDES = 0.4
_TRUST_IN_CARDS = 0.1
_TRUST_IN_MARKED_TEXT = 2.0
_TRUST_ABOVE_HEADLINE = 0.3
# Prose that follows this much text below the headline counts half.
_HALF_DISTANCE = 2000
_CONTAINERS = 3


class Place(NamedTuple):
    trust: float
    # The nearest elements that group paragraphs, from the inside out.
    containers: tuple[Box, ...]
    # The nearest element that is set apart from the text, such as a card or a caption.
    aside: Box | None = None


@dataclass(slots=True, eq=False)
class Paragraph:
    box: Box
    place: Place
    prose: int
    is_above_headline: bool
    weight: float


def find_paragraphs(page: Box, cards: set[Box], headline: Element | None) -> list[Paragraph]:
    """In page order."""
    found = []
    above = _elements_above(headline) if headline else set()
    distance = 0.0
    for box, place in _lines(page, cards, headline):
        is_above = box.element in above
        nearness = _TRUST_ABOVE_HEADLINE if is_above else 1 / (1 + distance / _HALF_DISTANCE)
        if (prose := _prose_or_short_line(box)) > 0 and not box.element.closest("a[href]"):
            found.append(Paragraph(box, place, prose, is_above, prose * place.trust * nearness))
        if headline and not is_above:
            distance += box.own_size * min(place.trust, 1)
    return found


def _elements_above(headline: Element) -> set[Element]:
    around = list(headline.ancestors)
    return set(takewhile(headline.__ne__, around[-1].iter_elements())).difference(around)


def _prose_or_short_line(box: Box) -> int:
    """Short lines count a little, since they are all that a poem or a list of results has."""
    if box.tag in HEADINGS or box.tag not in TEXT_TAGS:
        return prose_size(box)
    return max(prose_size(box), (box.own_size - 2 * box.own_link_size) // 4)


def _lines(page: Box, cards: set[Box], headline: Element | None) -> Iterator[tuple[Box, Place]]:
    around = set(headline.ancestors) if headline else set()
    article = headline and headline.closest("article")
    stack = [(page, Place(1.0, (page,)))]
    while stack:
        box, place = stack.pop()
        if box.element == article or "articleBody" in box.attr("itemprop"):
            place = _enter(box, place, _TRUST_IN_MARKED_TEXT)
        else:
            place = _enter(box, place, 1.0 if box.element in around else _trust_in(box, cards))
        if is_line(box):
            yield box, place
        if box.children:
            stack += [(child, place) for child in reversed(box.children) if child.size]


def _enter(box: Box, place: Place, trust: float) -> Place:
    if trust < 1:
        # The prose of a notice or a comment does not speak for the elements around it.
        return Place(place.trust * trust, place.containers if box.tag == "p" else (box,), box)
    if _is_container(box):
        place = Place(place.trust, (box, *place.containers[: _CONTAINERS - 1]), place.aside)
    return place._replace(trust=place.trust * trust) if trust > 1 else place


def _trust_in(box: Box, cards: set[Box]) -> float:
    if box in cards:
        return _TRUST_IN_CARDS
    if label := label_of(box):
        return _TRUST.get(label, _TRUST_IN_OTHER_ASIDES)
    return _TRUST_IN_OTHER_ASIDES if is_captioned_picture(box) else 1.0


def _is_container(box: Box) -> bool:
    """Whether the box groups paragraphs, as opposed to being one or wrapping one element."""
    if box.tag in TEXT_TAGS and box.tag not in ("td", "table"):
        return False
    if box.tag in ("article", "main"):
        return True
    if box.own_size == box.size:
        return any(child.tag == "br" for child in box.children)
    return all(child.size < box.size for child in box.children)
