"""Narrows an article's own content to its headline and text, for Markdown.

The scoring is too slow for a crawl, and only ever leaves things out. Any other page (a manual, an
index, a listing) may be all tables, code or links, so it is kept whole.
"""

from turbohtml import Document

from trawline.page.main_content.article import cut_out_article, drop_comments, find_body, prose_size
from trawline.page.main_content.layout import lay_out
from trawline.page.main_content.tree import Box, own_tree
from trawline.page.readers.reading import Selectors

_SAYS_ARTICLE = """meta[property="og:type"][content="article" i], meta[property^="article:"],
    [itemprop~="articleBody"]"""
_MAY_BE_ARTICLE = 'meta[property^="og:"], script[type="application/ld+json"], article'
# Adverts and widgets come with scripts from other hosts.
_FOREIGN_SCRIPT = 'script[src*="//"]'
_SHORTEST_ARTICLE = 100
_LONG_ARTICLE = 800


def main_content(document: Document, selectors: Selectors) -> Box:
    """Changes the document."""
    says_so = bool(document.select_one(_SAYS_ARTICLE))
    looks_so = document.select_one(_MAY_BE_ARTICLE) or len(document.select(_FOREIGN_SCRIPT)) > 2
    layout = lay_out(document, selectors)
    page = own_tree(layout)
    if layout.is_chosen or not (says_so or looks_so) or _is_technical(page):
        return page
    body = find_body(page)
    if body and _is_article(body, says_so):
        return cut_out_article(page, body)
    drop_comments(page)
    return page


def _is_article(body: Box, says_so: bool) -> bool:
    prose = sum(map(prose_size, body.walk()))
    if says_so:
        return prose >= _SHORTEST_ARTICLE
    return prose > _LONG_ARTICLE and not _is_listing(body)


def _is_technical(page: Box) -> bool:
    marks = sum(
        b.tag in ("pre", "code") or (b.tag == "dt" and b.attr("id") != "") for b in page.walk()
    )
    return marks >= max(3, page.size / 2000)


def _is_listing(body: Box) -> bool:
    """Whether the prose is spread over many articles, as on a front page."""
    sizes = [box.size for box in body.walk() if box.tag == "article"]
    return len(sizes) > 2 and max(sizes) < body.size / 2 < sum(sizes)
