"""Adds the pages that are near a query in meaning."""

import re
from collections.abc import Container, Iterator

from trawline.crawl.documents import facet_values, is_searchable
from trawline.errors import Unavailable, WrongState
from trawline.search.query import Lookup
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SearchRequest
from trawline.v1.vectors_pb2 import VectorSet
from trawline_api.search.forms import is_stop_word
from trawline_api.search.nearest import NEAREST_PAGES, Near, Wording, nearest_pages
from trawline_api.search.ranked import Ranked

# What nearness counts for, where the best score by words counts 1 if a page has them all.
_WEIGHT = 2.0
# A query that is still being typed has no meaning to go by until it has this many words.
_LEAST_WORDS_WHILE_TYPING = 3
_QUOTED = re.compile(r'"[^"]+"')


def fuse_with_vectors(
    stores: Stores, request: SearchRequest, text: str, lookup: Lookup, ranked: list[Ranked]
) -> list[Ranked]:
    """`text` is the corrected query, and `ranked` the best pages by words, best first."""
    sets = _sets_searched(stores, lookup)
    if request.semantic and not sets:
        raise WrongState(
            f"{request.collection or 'every collection'} is without vectors; `trawline replay "
            f"--collection {request.collection or 'NAME'} --semantic` makes them"
        )
    if not sets or not _is_fused(request, text):
        return ranked
    try:
        nearest = nearest_pages(stores, sets.values(), Wording(request.query, text), lookup.filters)
    except (WrongState, Unavailable):
        if request.semantic:
            raise
        return ranked  # `doctor` names the cause.
    added = _found_by_meaning_alone(stores, lookup, nearest, set(map(_key, ranked)))
    weight = _WEIGHT / _share_of_words_found(text, ranked)
    return _fuse([*ranked, *added], nearest, weight, sets) if nearest else ranked


def _sets_searched(stores: Stores, lookup: Lookup) -> dict[str, VectorSet]:
    table, named = stores.catalog.vector_sets, lookup.filters.get("collection")
    sets = table.get_many([named]) if named else table.all()
    return {id_: own for id_, own in sets.items() if id_ not in lookup.hidden_collections}


def _is_fused(request: SearchRequest, text: str) -> bool:
    """Not if it demands certain words."""
    if request.all_words or _QUOTED.search(text):
        return False
    return not request.prefix or len(text.split()) >= _LEAST_WORDS_WHILE_TYPING


def _found_by_meaning_alone(
    stores: Stores, lookup: Lookup, nearest: list[Near], found: Container[tuple[str, str]]
) -> Iterator[Ranked]:
    """Vectors follow their documents, so each is checked against the document as it is now."""
    keys = [near.key for near in nearest if near.is_convincing and near.key not in found]
    for document in filter(None, stores.index.documents.get(keys)):
        if is_searchable(document) and lookup.filters.items() <= facet_values(document).items():
            yield Ranked(0, document)


def _share_of_words_found(text: str, ranked: list[Ranked]) -> float:
    """By the page that has most. The fewer, the less the best score by words is to be trusted."""
    if not ranked:
        return 1
    language = ranked[0].document.language or "en"
    words = {word for word in text.lower().split() if not is_stop_word(word, language)}
    found = max(1, *(page.parts_found for page in ranked))
    return found / max(found, len(words))


def _fuse(
    pages: list[Ranked], nearest: list[Near], weight: float, with_vectors: Container[str]
) -> list[Ranked]:
    best = max((page.score for page in pages), default=0) or 1
    # Any page that is not among the nearest is no nearer than this.
    floor = max(0, nearest[-1].score) if len(nearest) == NEAREST_PAGES else 0
    most, by_key = weight * max(0, nearest[0].score - floor), {n.key: n for n in nearest}
    for page in pages:
        by_words, by_meaning = page.score / best, 0.0
        if near := by_key.get(_key(page)):
            by_meaning = weight * max(0, near.score - floor)
            is_current = near.content_hash == page.document.content_hash
            if is_current and (page.section is None or by_meaning > by_words):
                page.section = near.section
        elif page.document.collection_id not in with_vectors:
            by_meaning = most * by_words  # It must not lose for having none.
        page.score = best * (by_words + by_meaning)
    return sorted(pages, key=lambda page: -page.score)


def _key(page: Ranked) -> tuple[str, str]:
    return page.document.collection_id, page.document.url
