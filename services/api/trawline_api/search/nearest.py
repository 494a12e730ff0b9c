"""Finds the pages whose passages are nearest to a query in meaning."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from trawline.storage.ports.vectors import FILTERS
from trawline.storage.stores import Stores
from trawline.v1.vectors_pb2 import VectorSet
from trawline.vectors.models import encoder_for
from trawline.vectors.sets import collection_of

NEAREST_PAGES = 50


class Near(NamedTuple):
    # 0 for unrelated texts and 1 for the same text, whatever the model.
    nearness: float
    # The collection's id, and the URL.
    key: tuple[str, str]
    section: int
    content_hash: bytes


def nearest_pages(
    stores: Stores, sets: Iterable[VectorSet], text: str, filters: Mapping[str, str]
) -> list[Near]:
    """Nearest first. Each model's vectors are compared with its own vector of the query."""
    by_model = defaultdict(list)
    for vector_set in sets:
        by_model[vector_set.model.digest].append(vector_set)
    own = {name: value for name, value in filters.items() if name in FILTERS}
    found = [near for group in by_model.values() for near in _search(stores, group, text, own)]
    return sorted(found, key=lambda near: (-near.nearness, near.key[1]))[:NEAREST_PAGES]


def _search(
    stores: Stores, sets: list[VectorSet], text: str, filters: Mapping[str, str]
) -> Iterator[Near]:
    """The index only proposes pages, so both deployments score them alike."""
    encoder = encoder_for(sets[0].model)
    from trawline.vectors.similarity import similarities  # Needs the extra.

    query, unrelated = encoder.query(text), encoder.unrelated_similarity
    for page in stores.vectors.nearest(query, [own.id for own in sets], filters, NEAREST_PAGES):
        cosines = similarities(query, page.vectors)
        nearness = (float(cosines.max()) - unrelated) / (1 - unrelated)
        key = (collection_of(page.set_id), page.url)
        yield Near(nearness, key, page.sections[cosines.argmax()], page.content_hash)
