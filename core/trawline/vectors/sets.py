"""Each collection's set of vectors: starting and ending it, and how far it has come."""

from secrets import token_hex
from zlib import crc32

from trawline.errors import Misconfigured, WrongState
from trawline.storage.catalog import Catalog
from trawline.storage.index_register import IndexLost
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Collection, SavedCrawl
from trawline.v1.vectors_pb2 import EmbeddingModel, VectorSet
from trawline.vectors.models import DEFAULT_MODEL, describe_model

# A collection's changes are in one partition. So many embedders can share them, a slice each.
SLICES = 32


def slice_of(page_key: bytes) -> int:
    return crc32(page_key) % SLICES


def collection_of(set_id: str) -> str:
    return set_id.rpartition("-")[0]


def choose_model(stores: Stores, collection_id: str) -> EmbeddingModel:
    """The setting's, else the collection's, else the default. Raises if it could not be used."""
    current = stores.catalog.vector_sets.get(collection_id)
    name = stores.settings.embedding_model or (current.model.name if current else DEFAULT_MODEL)
    model = describe_model(name)
    try:
        check_vector_index(stores)
    except Misconfigured as error:  # Waiting would hold up the requests behind this one.
        raise WrongState(str(error)) from None
    return model


def check_vector_index(stores: Stores) -> None:
    """A lost index is made again, and every collection is embedded again."""
    try:
        stores.vectors.check()
    except IndexLost:
        for collection_id, lost in stores.catalog.vector_sets.all().items():
            stores.catalog.vector_sets.put(collection_id, _new_set(collection_id, lost.model))
        stores.forget_lost_vectors()
        stores.vectors.check()


def has_set_of(catalog: Catalog, collection_id: str, model: EmbeddingModel) -> bool:
    current = catalog.vector_sets.get(collection_id)
    return current is not None and current.model.digest == model.digest


def turn_on(catalog: Catalog, collection_id: str, model: EmbeddingModel) -> None:
    """Vectors of another model are left behind, in a set that nothing searches."""
    new = _new_set(collection_id, model)

    def use_model(current: VectorSet) -> None:
        if current.model.digest != model.digest:
            current.CopyFrom(new)
        current.model.CopyFrom(model)  # The same files may have moved.

    _set_flag(catalog, collection_id, True)
    catalog.vector_sets.create(collection_id, new)
    catalog.vector_sets.update(collection_id, use_model)


def turn_off(catalog: Catalog, collection_id: str) -> None:
    def forget_option(saved: SavedCrawl) -> None:
        saved.options.ClearField("semantic")

    catalog.vector_sets.delete(collection_id)
    catalog.saved_crawls.update(collection_id, forget_option)  # Or a refresh would turn it on.
    _set_flag(catalog, collection_id, False)


def rewind(catalog: Catalog, collection_id: str) -> None:
    """Have every page looked at again. Passages that have vectors keep them."""

    def start_over(current: VectorSet) -> None:
        current.offsets[:] = [0] * SLICES

    catalog.vector_sets.update(collection_id, start_over)


def _set_flag(catalog: Catalog, collection_id: str, is_on: bool) -> None:
    def change(collection: Collection) -> None:
        collection.semantic = is_on

    catalog.collections.update(collection_id, change)


def _new_set(collection_id: str, model: EmbeddingModel) -> VectorSet:
    return VectorSet(id=f"{collection_id}-{token_hex(4)}", model=model, offsets=[0] * SLICES)
