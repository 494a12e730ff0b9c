"""What can only be worked out from all of a collection's pages, once they have been written."""

from trawline.storage.stores import Stores
from trawline_api.sweeper.duplicates import mark_duplicates
from trawline_api.sweeper.statistics import delete_statistics, update_statistics
from trawline_api.sweeper.vectors import delete_vectors


def conclude_collection(stores: Stores, collection_id: str) -> None:
    """Expects a refreshed index, and leaves one."""
    mark_duplicates(stores, collection_id)
    update_statistics(stores, collection_id)


def delete_conclusions(stores: Stores, collection_id: str) -> None:
    delete_statistics(stores, collection_id)
    delete_vectors(stores, collection_id)
