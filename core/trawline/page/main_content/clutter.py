"""Finds what stands among an article's paragraphs but is not its text."""

from collections import Counter
from collections.abc import Iterator

from trawline.page.formulas import FORMULA
from trawline.page.main_content.article import Article
from trawline.page.main_content.boxes import Box
from trawline.page.main_content.labels import Label
from trawline.page.main_content.shapes import (
    SHORTEST_PROSE,
    TEXT_TAGS,
    is_captioned_picture,
    is_line,
    label_of,
    links_within_site,
    prose_size,
    wraps_content,
)
from trawline.page.markdown.boxes import as_quote, step_for
from trawline.page.tags import BLOCKS, HEADINGS, vocabulary

_LONG_PARAGRAPH = 300
_LONG_TEXT = 500
_CONTENT = f"blockquote, table, pre, {FORMULA}"
_NOT_IN_NOTICES = f"{_CONTENT}, h2, h3, h4, h5, h6, li, code, b, strong, p + p"
_NEVER_LINK_LISTS = vocabulary("td th tr tbody thead pre")


class Clutter:
    """`body` is the element that holds the article, and `find` gives what to leave out of it."""

    def __init__(self, article: Article, annexes: list[Box], cards: set[Box], host: str) -> None:
        self._annexes, self._cards, self._host = set(annexes), cards, host
        self._first, self._last = article.paragraphs[0], article.paragraphs[-1]
        text = article.leads + article.paragraphs
        self._holders = _holders(text + annexes)
        self.body = _common_container(text[0], [text[-1], *annexes[-1:]])
        # The elements that the paragraphs stand in, with how many each has.
        self._flows = Counter(box.parent if box.tag == "p" else box for box in article.paragraphs)
        self._flows.update(box.parent for box in article.paragraphs if box.tag != "p")
        size = sum(box.own_size for box in text)
        self._is_marked_up = sum(b.own_size for b in text if b.tag in TEXT_TAGS) > 0.8 * size
        # Where most of the text stands under pictures, it is a story told in steps.
        self._has_captions = size > sum(map(prose_size, self._text_under_pictures()))

    def find(self) -> list[Box]:
        found, kept = [], []
        within = self._from_first_to_last()
        stack = self.body.children[::-1]
        while stack:
            box = stack.pop()
            if box not in self._holders and (
                self._is_clutter(box) or (box not in within and self._is_beyond_the_text(box))
            ):
                found.append(box)
                continue
            kept.append(box)
            # In code, a class is only a colour.
            if box.tag not in ("pre", "code") and box not in self._annexes:
                stack += reversed(box.children)
        return [*found, *self._trailing_headings(kept)]

    def _from_first_to_last(self) -> set[Box]:
        return set(self.body.in_order[self._first.start : self._last.end])

    def _text_under_pictures(self) -> Iterator[Box]:
        for box in self.body.walk(lambda box: box in self._cards or bool(label_of(box))):
            if box.tag == "p" and box.parent and is_captioned_picture(box.parent):
                yield box

    def _is_beyond_the_text(self, box: Box) -> bool:
        """Of what comes before or after the paragraphs, only more of the same flow stays."""
        if box.parent not in self._holders or box.tag not in BLOCKS:
            return False
        in_flow = box.parent in self._flows
        if box.tag in TEXT_TAGS or (box.own_size == box.size and not self._is_marked_up):
            return not in_flow and not box.element.matches(_CONTENT)
        if box.element.select_one(_CONTENT):
            return False
        lines = (line for line in box.walk(self._is_clutter) if line.tag in TEXT_TAGS)
        is_bare = in_flow and not box.element.select_one("a[href], img, input, time")
        least = SHORTEST_PROSE if is_bare else _LONG_TEXT
        return sum(line.own_size - line.own_link_size for line in lines) < least

    def _is_clutter(self, box: Box) -> bool:
        if box.tag == "img" or box in self._cards:
            return True
        if (self._has_captions or box.tag == "figure") and is_captioned_picture(box):
            return not wraps_content(box)
        return _is_labelled(box) or self._is_link_list(box) or self._is_notice(box)

    def _is_notice(self, box: Box) -> bool:
        """A few words in a box of their own between paragraphs, such as "Advertisement"."""
        if box.tag != "div" or not 0 < box.size < SHORTEST_PROSE or not self._is_marked_up:
            return False
        return self._flows[box.parent] > 2 and not box.element.select_one(_NOT_IN_NOTICES)

    def _is_link_list(self, box: Box) -> bool:
        """Links to the site's other pages. Those to other sites are the author's sources."""
        if box.tag not in BLOCKS or box.link_size <= (0.75 if box.tag == "p" else 0.6) * box.size:
            return False
        if box.element.closest("li, blockquote") or box.tag in _NEVER_LINK_LISTS:
            return False
        if box.parent and box.parent.tag == "td" and box.parent not in self._flows:
            return False
        return box.tag not in TEXT_TAGS or links_within_site(box.element, self._host)

    def _trailing_headings(self, kept: list[Box]) -> Iterator[Box]:
        """A heading with no text after it introduced something that is left out."""
        for box in reversed(kept):
            if box in self._holders or (is_line(box) and box.tag not in HEADINGS):
                return
            if box.tag in HEADINGS and not (box.parent and prose_size(box.parent)):
                yield box


def _holders(paragraphs: list[Box]) -> set[Box]:
    holders: set[Box] = set()
    for paragraph in paragraphs:
        for box in paragraph.lineage():
            if box in holders:
                break
            holders.add(box)
    return holders


def _common_container(first: Box, others: list[Box]) -> Box:
    shared = set.intersection(*(set(box.lineage()) for box in others))
    parts_of_text = TEXT_TAGS - {"td"}
    return next(box for box in first.lineage() if box in shared and box.tag not in parts_of_text)


def _is_labelled(box: Box) -> bool:
    label = label_of(box)
    line = box.parent.own_size if box.parent and box.tag not in BLOCKS else 0
    if line > min(box.size + SHORTEST_PROSE, _LONG_PARAGRAPH):
        # Words within a sentence stay, even when marked up as a date or an author.
        return label in (Label.CONTROL, Label.NOTICE)
    if label is Label.SIDEBAR and step_for(box.attr("class")) is as_quote:
        return box.link_size > box.size / 4  # The author's own note or warning stays.
    if label in (Label.EXTRA, Label.PROMOTION):
        return not wraps_content(box)
    return label is not None
