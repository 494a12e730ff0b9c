"""What a page says of itself in its metadata: its kind, titles, description and site."""

import re
from collections.abc import Iterator
from enum import StrEnum

from turbohtml import Document


class Kind(StrEnum):
    # Manuals, shops, forums, listings, and pages that say nothing.
    OTHER = ""
    MAY_BE_ARTICLE = "maybe"
    # Many sites say this of every page.
    CALLED_ARTICLE = "called"
    DATED_ARTICLE = "dated"


_ARTICLE_TYPE = re.compile(r"Article$|BlogPosting$")
_NEVER_ARTICLE = {"DiscussionForumPosting", "QAPage", "APIReference"}
_OTHER_TYPES = {"Product", "ProductGroup", "CollectionPage", "SearchResultsPage"}
_MANUAL_OR_FORUM = re.compile(
    r"doc(s|usaurus|utils|fx|book|sify)|sphinx|starlight|v(it|u)epress|antora|gitbook|wiki"
    r"|discourse|bulletin",
    re.IGNORECASE,
)
_MANUAL_ADDRESS = re.compile(r"/(docs|documentation|manual|reference|wiki)[/.]")
_DATED_ADDRESS = re.compile(r"/20\d\d/\d\d?/(\d\d?/)?[^/-]+-")
_HOST = re.compile(r"//(?:www\.)?([^/]+)")
# WordPress gives this class to the page of a post.
_DATED = 'meta[property="article:published_time"], body.single-post'
_CALLED = 'meta[property^="article:"], [itemprop~="articleBody"]'
_MAY_BE_ARTICLE = 'meta[property^="og:"], script[type="application/ld+json"], article'
# Adverts and widgets come with scripts from other hosts.
_FOREIGN_SCRIPT = 'script[src*="//"]'
# Most manuals have none of these, which are quick to find.
_ANY_SIGN = (
    "meta[property]",
    "article",
    "script:is([type*=json i], [src*='//'])",
    "body.single-post",
    "[itemtype], [itemprop]",
)


def kind_of(document: Document) -> Kind:
    if not any(map(document.select_one, _ANY_SIGN)) or _is_manual_or_forum(document):
        return Kind.OTHER
    types = [*_linked_types(document), *_item_types(document)]
    og_type = "".join(meta_values(document, "og:type")[:1]).lower()
    articles = sum(bool(_ARTICLE_TYPE.search(name)) for name in types)
    if not _NEVER_ARTICLE.isdisjoint(types) or og_type.startswith("product"):
        return Kind.OTHER
    if 0 < articles < 3 or document.select_one(_DATED):
        return Kind.DATED_ARTICLE
    if not _OTHER_TYPES.isdisjoint(types):
        return Kind.OTHER
    if _DATED_ADDRESS.search(_address_of(document)):
        return Kind.DATED_ARTICLE
    if og_type == "article" or document.select_one(_CALLED):
        return Kind.CALLED_ARTICLE
    if document.select_one(_MAY_BE_ARTICLE) or len(document.select(_FOREIGN_SCRIPT)) > 2:
        return Kind.MAY_BE_ARTICLE
    return Kind.OTHER


def meta_values(document: Document, *names: str) -> list[str]:
    return [
        meta.attr("content") or ""
        for meta in document.select("meta")
        if meta.attr("property") in names or meta.attr("name") in names
    ]


def host_of(document: Document) -> str:
    """Empty if the page does not give its address."""
    found = _HOST.search(_address_of(document))
    return found[1] if found else ""


def _address_of(document: Document) -> str:
    link = document.select_one("link[rel=canonical]")
    return (link and link.attr("href")) or "".join(meta_values(document, "og:url")[:1])


def _is_manual_or_forum(document: Document) -> bool:
    if any(map(_MANUAL_OR_FORUM.search, meta_values(document, "generator"))):
        return True
    return bool(
        _MANUAL_ADDRESS.search(_address_of(document)) or document.select_one("a.headerlink")
    )


def _linked_types(document: Document) -> Iterator[str]:
    """Of the outer JSON-LD items only: a review's product is not the page's kind."""
    pending: list[object] = list(document.json_ld())
    for item in pending:
        if isinstance(item, str):
            yield item
        elif isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            pending += (item.get("@graph"), item.get("@type"))


def _item_types(document: Document) -> Iterator[str]:
    for item in document.select("[itemtype]:not([itemprop])"):
        yield (item.attr("itemtype") or "").rpartition("/")[2]
