"""Choose the part of a page that a reader came for.

An article is a run of prose among distractions, so it is found and cut out. Any other page
(a manual, an index, a listing) may be all tables, code or links, so it loses only its frame.
"""

from turbohtml import Document

from trawline.page.main_content.article import cut_out_article, find_body, prose_size
from trawline.page.main_content.frame import is_in_frame, remove_frame
from trawline.page.main_content.tree import Box, visible_tree

_SAYS_ARTICLE = """meta[property="og:type"][content="article" i], meta[property^="article:"],
    [itemprop~="articleBody"]"""
_MAY_BE_ARTICLE = 'meta[property^="og:"], script[type="application/ld+json"], article'
# Adverts and widgets come with scripts from other hosts.
_FOREIGN_SCRIPT = 'script[src*="//"]'
_SHORTEST_ARTICLE = 100
_LONG_ARTICLE = 800


def main_content(document: Document) -> Box | None:
    """The page's main content, or None if it has no body."""
    page = visible_tree(document)
    if page is None:
        return None
    body = find_body(page)
    area = _content_area(page, body)
    if body and _is_article(document, body, area):
        return cut_out_article(page, body)
    remove_frame(area, body)
    return area


def _content_area(page: Box, body: Box | None) -> Box:
    """The `main` landmark, unless the page has none or keeps its text elsewhere."""
    marked = set(page.element.select("main, [role=main]"))
    landmarks = (box for box in page.walk() if box.size and box.element in marked)
    main = max(landmarks, key=lambda box: box.size, default=None) if marked else None
    if main is None or (body and main.size < body.size / 4 and not is_in_frame(body)):
        return page
    return main


def _is_article(document: Document, body: Box, area: Box) -> bool:
    prose = sum(map(prose_size, body.walk()))
    if prose < _SHORTEST_ARTICLE or _is_technical(area):
        return False
    if document.select_one(_SAYS_ARTICLE):
        return True
    is_dressed = document.select_one(_MAY_BE_ARTICLE) or len(document.select(_FOREIGN_SCRIPT)) > 2
    return bool(is_dressed) and prose > _LONG_ARTICLE and not _is_listing(body)


def _is_technical(area: Box) -> bool:
    marks = area.element.select("pre, code, dt[id]")
    return len(marks) >= max(3, area.size / 2000)


def _is_listing(body: Box) -> bool:
    """Whether the prose is spread over many articles, as on a front page."""
    sizes = [box.size for box in body.walk() if box.tag == "article"]
    return len(sizes) > 2 and max(sizes) < body.size / 2 < sum(sizes)
