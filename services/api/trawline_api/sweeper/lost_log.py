"""Notices that the log has begun anew, or gone back, under an index that has not."""

from trawline.crawl.writes import revision_at
from trawline.storage.ports.index import Selection
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores


def lost_log_error(stores: Stores, collection_id: str) -> str:
    """Revisions are offsets, so the indexer would take the collection's new writes for old ones."""
    sample = next(stores.index.documents.scan(Selection(collection_id, with_content=False)), None)
    if sample is None:
        return ""
    if sample.revision < revision_at(max(span.stop for span in stores.log.bounds(Topic.INDEX))):
        return ""
    is_cluster = stores.settings.is_cluster
    log, setting = ("Kafka", "NAMESPACE") if is_cluster else ("the data folder's log/", "DATA")
    return (
        f"{log} has lost the messages that this collection was made from; "
        f"restore it, or crawl again with a new TRAWLINE_{setting}"
    )
