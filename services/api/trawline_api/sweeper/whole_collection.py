"""What can only be worked out from all of a collection's pages, once they have been written."""

from trawline.storage.stores import Stores
from trawline_api.sweeper.duplicates import mark_duplicates
from trawline_api.sweeper.link_scores import delete_link_scores, score_links
from trawline_api.sweeper.vectors import delete_vectors
from trawline_api.sweeper.vocabulary import delete_vocabulary, update_vocabulary


def conclude_collection(stores: Stores, collection_id: str) -> None:
    """Expects a refreshed index, and leaves one."""
    mark_duplicates(stores, collection_id)
    score_links(stores, collection_id)
    update_vocabulary(stores, collection_id)


def delete_conclusions(stores: Stores, collection_id: str) -> None:
    for delete in (delete_link_scores, delete_vocabulary, delete_vectors):
        delete(stores, collection_id)
