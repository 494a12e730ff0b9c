"""Keeps what search knows of a collection as a whole."""

from trawline.storage.stores import Stores


def update_vocabulary(stores: Stores, collection_id: str) -> None:
    """Expects a refreshed index."""


def delete_vocabulary(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
