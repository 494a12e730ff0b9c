"""The sweeper's part in keeping a collection's vectors."""

from trawline.storage.stores import Stores


def wait_for_vectors(stores: Stores, collection_id: str) -> None:
    """Returns once every change so far is embedded, if the collection asks for that."""


def delete_vectors(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
