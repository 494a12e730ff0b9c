"""Which of the conclusions from a whole collection have to be drawn again."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum

from trawline.storage.catalog import Catalog
from trawline.v1.pipeline_pb2 import StatisticsVersion


class Conclusion(StrEnum):
    """Each value follows a collection's id in the keys of the two tables of versions."""

    LINKS = ""
    WORDS = "/words"
    DUPLICATES = "/duplicates"


def make_stale(catalog: Catalog, conclusions: Iterable[tuple[str, Conclusion]]) -> None:
    """By collection id. For after a write."""
    if keys := {collection_id + kind for collection_id, kind in conclusions}:
        catalog.statistics_begun.delete(*keys)


@contextmanager
def concluding(
    catalog: Catalog, collection_id: str, *kinds: Conclusion
) -> Iterator[list[Conclusion]]:
    """Gives those that are stale. They are current afterwards, unless a write came between."""
    keys = {kind: collection_id + kind for kind in kinds}
    begun = catalog.statistics_begun.get_many(keys.values())
    stored = catalog.statistics_stored.get_many(keys.values())
    stale = [
        kind for kind, key in keys.items() if key not in begun or begun[key] != stored.get(key)
    ]
    version = StatisticsVersion(id=secrets.token_hex(8))
    for kind in stale:
        catalog.statistics_begun.put(keys[kind], version)
    yield stale
    for kind in stale:
        catalog.statistics_stored.put(keys[kind], version)


def delete_versions(catalog: Catalog, collection_id: str) -> None:
    for table in (catalog.statistics_stored, catalog.statistics_begun):
        table.delete(*[collection_id + kind for kind in Conclusion])
