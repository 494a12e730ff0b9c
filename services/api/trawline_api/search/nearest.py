"""Finds the pages whose passages are nearest to a query in meaning."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from trawline.storage.ports.vectors import FILTERS
from trawline.storage.stores import Stores
from trawline.v1.vectors_pb2 import VectorSet
from trawline.vectors.models import encoder_for
from trawline.vectors.sets import collection_of

if TYPE_CHECKING:
    from trawline.vectors.encoder import Encoder

NEAREST_PAGES = 50
# A page's score is half that of its nearest passage, and half the mean of so many.
_PASSAGES_COUNTED = 3
# Where 0 is as near as unrelated texts are, and 1 is the same text.
_CONVINCING_NEARNESS = 0.3
# A model cuts words that it does not know into shorter tokens, and finds all such words alike.
_LEAST_BYTES_PER_TOKEN = 2.3


class Wording(NamedTuple):
    typed: str
    corrected: str


class Near(NamedTuple):
    score: float
    # The collection's id, and the URL.
    key: tuple[str, str]
    # Of the nearest passage.
    section: int
    content_hash: bytes
    # Enough to show a page that no word found.
    is_convincing: bool


def nearest_pages(
    stores: Stores, sets: Iterable[VectorSet], wording: Wording, filters: Mapping[str, str]
) -> list[Near]:
    """Best first. Each model's vectors are compared with its own vector of the query."""
    by_model = defaultdict(list)
    for vector_set in sets:
        by_model[vector_set.model.digest].append(vector_set)
    own = {name: value for name, value in filters.items() if name in FILTERS}
    found = [near for group in by_model.values() for near in _search(stores, group, wording, own)]
    return sorted(found, key=lambda near: (-near.score, near.key[1]))[:NEAREST_PAGES]


def _search(
    stores: Stores, sets: list[VectorSet], wording: Wording, filters: Mapping[str, str]
) -> Iterator[Near]:
    """The index only proposes pages, so both deployments score them alike."""
    encoder = encoder_for(sets[0].model)
    from trawline.vectors.similarity import similarities  # Needs the extra.

    text = _likeliest_text(encoder, wording)
    is_understood = len(text.encode()) >= _LEAST_BYTES_PER_TOKEN * encoder.count_tokens(text)
    query, unrelated = encoder.query(text), encoder.unrelated_similarity
    for page in stores.vectors.nearest(query, [own.id for own in sets], filters, NEAREST_PAGES):
        nearness = (similarities(query, page.vectors) - unrelated) / (1 - unrelated)
        best = sorted(nearness.tolist(), reverse=True)[:_PASSAGES_COUNTED]
        yield Near(
            (best[0] + sum(best) / len(best)) / 2,
            (collection_of(page.set_id), page.url),
            page.sections[nearness.argmax()],
            page.content_hash,
            is_understood and best[0] >= _CONVINCING_NEARNESS,
        )


def _likeliest_text(encoder: "Encoder", wording: Wording) -> str:
    """A word that the collection lacks may be no mistake: the model then knows it as well."""
    typed, corrected = wording.typed.split(), wording.corrected.split()
    if typed == corrected or len(typed) != len(corrected):
        return wording.corrected
    pairs = zip(typed, corrected, strict=True)
    return " ".join(min(pair, key=encoder.count_tokens) for pair in pairs)
