"""What belongs to an article besides its paragraphs: its dateline, and boxes such as footnotes."""

import re

from turbohtml import Element

from trawline.page.main_content.article import Article
from trawline.page.main_content.boxes import Box
from trawline.page.main_content.labels import Label
from trawline.page.main_content.shapes import is_line, label_of
from trawline.page.tags import HEADINGS

_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_BYLINE = "time, [rel~=author], [itemprop^=date], [itemprop~=author]"
_LONGEST_DATELINE = 200
_LINES_AROUND = 6
_FEWEST_ENTRIES = 2


def has_dateline(page: Box, article: Article, cards: set[Box]) -> bool:
    """Whether a date or an author stands just before the text or just after it."""
    lines = list(filter(is_line, page.walk(cards.__contains__)))
    text = {*article.leads, *article.paragraphs}
    places = [number for number, line in enumerate(lines) if line in text]
    if not places:
        return False
    near = lines[: places[0] + 1][-_LINES_AROUND:] + lines[places[-1] + 1 :][:_LINES_AROUND]
    return any(
        line.element.select_one(_BYLINE) or _YEAR.search(line.element.text)
        for line in near
        if line.size < _LONGEST_DATELINE
    )


def find_annexes(article: Article, cards: set[Box], headline: Element | None) -> list[Box]:
    """Boxes of notes or facts that follow the text's start, such as a recipe. In page order."""
    around = {box for paragraph in article.paragraphs for box in paragraph.lineage()}
    scope = _scope(article.paragraphs[0], headline)
    boxes, start = scope.walk(lambda box: box.parent not in around), article.paragraphs[0].start
    return [b for b in boxes if b.start > start and b not in around and _is_annex(b, cards)]


def _scope(paragraph: Box, headline: Element | None) -> Box:
    """The `article` that holds it, or else what holds the headline too."""
    around_headline = set(headline.ancestors) if headline else set()
    lineage = list(paragraph.lineage())
    ends = (box for box in lineage if box.tag == "article" or box.element in around_headline)
    return next(ends, paragraph.parent or paragraph)


def _is_annex(box: Box, cards: set[Box]) -> bool:
    if box in cards or label_of(box) or box.element.select_one("form, textarea, input[type=email]"):
        return False
    parts = list(box.walk())
    if any(part in cards or label_of(part) is Label.COMMENTS for part in parts):
        return False
    if box.element.select_one("ol > li:has(a[href^='#'])") and box.link_size < box.size / 2:
        return True  # Footnotes link back to the text.
    lines = [part for part in parts if is_line(part) and not part.own_link_size]
    entries = sum(line.element.closest("li, dd, td") is not None for line in lines)
    is_titled = any(line.tag in HEADINGS for line in lines[:2])
    return is_titled and entries >= _FEWEST_ENTRIES and box.link_size < box.size / 4
