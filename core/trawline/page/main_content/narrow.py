"""Narrows an article's own content to its headline and text, for Markdown.

The scoring is too slow for a crawl. Any other page (a manual, an index, a listing, a thread) may be
all tables, code or links, so it is kept whole.
"""

from turbohtml import Document, Element

from trawline.page.main_content.article import Article, find_article
from trawline.page.main_content.belongings import find_annexes, has_dateline
from trawline.page.main_content.boxes import Box, measure
from trawline.page.main_content.clutter import Clutter
from trawline.page.main_content.declared import Kind, host_of, kind_of, meta_values
from trawline.page.main_content.headline import find_headline
from trawline.page.main_content.labels import Label
from trawline.page.main_content.layout import Layout, lay_out
from trawline.page.main_content.shapes import find_cards, is_line, label_of
from trawline.page.main_content.sizes import size
from trawline.page.readers.reading import Selectors
from trawline.page.tags import HEADINGS

_SHORTEST_TEXT = {Kind.DATED_ARTICLE: 50, Kind.CALLED_ARTICLE: 130, Kind.MAY_BE_ARTICLE: 900}
_LONG_TEXT = 1500
_FEW_LINKS = 3
_SURROUNDINGS = (Label.COMMENTS, Label.PROMOTION, Label.NOTICE, Label.FOOTER)
_PERMALINK = 'a[href^="#"]:not([href="#"]):is(h1 > *, h2 > *, h3 > *)'


def content_layout(document: Document, selectors: Selectors) -> Layout:
    """What the page's Markdown is made of. Changes the document."""
    kind = kind_of(document)
    layout = lay_out(document, selectors)
    if layout.is_chosen or kind is Kind.OTHER or _is_technical(layout):
        return layout
    page, headline = measure(layout), find_headline(document, layout.frame)
    host = host_of(document)
    cards = find_cards(page, host)
    descriptions = meta_values(document, "description", "og:description")
    article = find_article(page, cards, headline, descriptions)
    if article is None or _is_one_of_many(article, cards, kind):
        return layout
    clutter = Clutter(article, find_annexes(article, cards, headline), cards, host)
    areas = layout.areas if clutter.body is page else [clutter.body.element]
    unwanted = clutter.find()
    is_sure = kind is Kind.DATED_ARTICLE or has_dateline(page, article, cards)
    if not is_sure and _loses_plain_text(page, clutter.body, unwanted):
        return layout
    left_out = {box.element for box in unwanted}
    if headline and all(box.element != headline for box in article.paragraphs[0].lineage()):
        left_out.difference_update(headline.iter_elements(include_self=True))
        areas = [_lifted(headline), *(area for area in areas if area != headline)]
    return Layout(areas, layout.frame.difference(areas) | left_out)


def _loses_plain_text(page: Box, body: Box, unwanted: list[Box]) -> bool:
    """Whether more would go than a few links, and what is marked as a comment or an advert."""
    kept = set(body.walk(set(unwanted).__contains__))
    plain = page.walk(lambda box: label_of(box) in _SURROUNDINGS)
    lost = [box for box in plain if is_line(box) and box not in kept and box.tag not in HEADINGS]
    return len(lost) > _FEW_LINKS or any(line.own_link_size < line.own_size for line in lost)


def _lifted(headline: Element) -> Element:
    """Takes it out of its place, to stand first. It often links to its own page."""
    headline.extract()
    headline.tag = "h1"
    for link in headline.select("a"):
        link.tag = "span"
    for picture in headline.select("img"):
        picture.extract()
    return headline


def _is_technical(layout: Layout) -> bool:
    """Manuals have code, terms that can be linked to, or permalinks in their headings."""
    if sum(len(area.select(_PERMALINK)) for area in layout.areas) > 1:
        return True
    found = layout.own_elements(("pre", "code", "dt"))
    marks = sum(element.tag != "dt" or bool(element.attr("id")) for element in found)
    return marks >= 3 and marks >= sum(map(size, layout.areas)) / 2000


def _is_one_of_many(article: Article, cards: set[Box], kind: Kind) -> bool:
    """Whether the text is only a post of a thread, or the introduction to a listing."""
    text_size = sum(box.own_size for box in article.paragraphs)
    around = list(article.paragraphs[0].lineage())
    if text_size < _SHORTEST_TEXT[kind] or not cards.isdisjoint(around):
        return True
    if kind is Kind.DATED_ARTICLE:
        return False
    scope = next((box for box in around if box.tag == "article"), around[-1])
    plain = scope.walk(lambda box: box in cards or label_of(box) is Label.COMMENTS)
    items = [child for box in plain for child in box.children if child in cards]
    if sum(card.size for card in items if _is_post(card)) > text_size / 3:
        return True
    is_long = kind is Kind.CALLED_ARTICLE and text_size > _LONG_TEXT
    return not is_long and sum(card.size for card in items) > 2 * text_size


def _is_post(card: Box) -> bool:
    """A teaser has a heading or is largely a link, and a comment says that it is one."""
    has_heading = any(box.tag in HEADINGS for box in card.walk())
    return not has_heading and card.link_size < card.size / 8 and not label_of(card)
