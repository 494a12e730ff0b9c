"""The sweeper's part in keeping vectors. Work that waits for them is noted, and holds no thread."""

from collections.abc import Iterable, Mapping

from trawline.crawl.changes import changes_end
from trawline.storage.catalog import Catalog
from trawline.storage.stores import Stores
from trawline.vectors.sets import collection_of


def vectors_to_await(stores: Stores, collection_ids: Iterable[str]) -> dict[str, int]:
    """For those of the collections that have vectors, where their changes end now."""
    sets = stores.catalog.vector_sets.get_many(collection_ids)
    return {id_: changes_end(stores.log, id_) for id_ in sets}


def are_embedded(catalog: Catalog, ends: Mapping[str, int]) -> bool:
    sets = catalog.vector_sets.get_many(ends)
    return all(min(own.offsets) >= ends[id_] for id_, own in sets.items())


def make_searchable(stores: Stores) -> None:
    """Call it once the vectors are embedded."""
    stores.vectors.refresh()
    delete_unused_vectors(stores)


def delete_vectors(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
    stores.catalog.vector_sets.delete(collection_id)
    for set_id in stores.vectors.set_ids():
        if collection_of(set_id) == collection_id:
            stores.vectors.delete_set(set_id)


def delete_unused_vectors(stores: Stores) -> None:
    """Those of a collection that State has lost stay, as its documents do."""
    if not stores.has_vector_index():
        return
    catalog, stored = stores.catalog, stores.vectors.set_ids()
    catalog.vector_sets.delete(*catalog.retired_collections.get_many(catalog.vector_sets.all()))
    used = {own.id for own in catalog.vector_sets.all().values()}
    for set_id in set(stored) - used:
        owner = collection_of(set_id)
        if catalog.collections.get(owner) or catalog.retired_collections.get(owner):
            stores.vectors.delete_set(set_id)
