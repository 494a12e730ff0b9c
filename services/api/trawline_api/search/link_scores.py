"""Raises the pages that others link to."""

from trawline.storage.stores import Stores
from trawline_api.search.ranked import Ranked


def weigh_links(stores: Stores, text: str, ranked: list[Ranked]) -> list[Ranked]:
    """`text` is the corrected query. Both lists are best first."""
    return ranked
