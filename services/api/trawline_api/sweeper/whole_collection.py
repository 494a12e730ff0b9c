"""What can only be worked out from all of a collection's pages, once they have been written."""

from concurrent.futures import ThreadPoolExecutor

from trawline.crawl.conclusions import Conclusion, concluding
from trawline.storage.stores import Stores
from trawline_api.sweeper.duplicates import mark_duplicates
from trawline_api.sweeper.lost_log import note_log_ends
from trawline_api.sweeper.statistics import delete_statistics, update_statistics
from trawline_api.sweeper.vectors import delete_vectors


def conclude_collection(stores: Stores, collection_id: str) -> None:
    """Leaves a refreshed index."""
    with concluding(stores.catalog, collection_id, Conclusion.DUPLICATES) as stale:
        if stale:
            mark_duplicates(stores, collection_id)
    with ThreadPoolExecutor(1) as thread:  # The engine does not need the GIL.
        refreshed = thread.submit(stores.index.documents.refresh)
        update_statistics(stores, collection_id)
        note_log_ends(stores)
    refreshed.result()


def delete_conclusions(stores: Stores, collection_id: str) -> None:
    delete_statistics(stores, collection_id)
    delete_vectors(stores, collection_id)
