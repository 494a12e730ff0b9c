"""Adds the pages that are near a query in meaning."""

from trawline.search.query import Lookup
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SearchRequest
from trawline_api.search.ranked import Ranked


def fuse_with_vectors(
    stores: Stores, request: SearchRequest, text: str, lookup: Lookup, ranked: list[Ranked]
) -> list[Ranked]:
    """`text` is the corrected query, and `ranked` the best pages by words. Both lists are best first."""
    return ranked
