"""Scores a collection's pages by the links between them."""

from trawline.storage.stores import Stores


def score_links(stores: Stores, collection_id: str) -> None:
    """Expects a refreshed index."""


def delete_link_scores(stores: Stores, collection_id: str) -> None:
    """Safe to repeat."""
