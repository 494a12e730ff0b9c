"""Notices that the log has begun anew, or gone back, under an index that has not."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from trawline.crawl.writes import revision_at
from trawline.errors import WrongState
from trawline.storage.ports.index import Selection
from trawline.storage.ports.log import Log, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document

_TOPICS = (Topic.PAGES, Topic.INDEX)
# The furthest that each partition is known to have reached.
_NOTED_ENDS = "log-ends"

# By topic and partition, the offset after its last message.
Ends = Counter[str]


def note_log_ends(stores: Stores) -> None:
    """For after documents are written. While the log reaches this far, it reaches all of them."""
    furthest = _ends(stores.log) | _noted_ends(stores)
    stores.state.put(_NOTED_ENDS, {name: b"%d" % end for name, end in furthest.items()})


def check_log(stores: Stores, collection_id: str) -> None:
    if error := lost_log_error(stores, collection_id):
        raise WrongState(error)


def lost_log_error(stores: Stores, collection_id: str) -> str:
    """Offsets order a page's versions, so the indexer would take new writes for old ones."""
    noted = _noted_ends(stores)
    is_suspect = not noted or not noted <= _ends(stores.log)
    documents = stores.index.documents.scan(Selection(collection_id, with_content=False))
    # One is looked at even so, since State may have been lost with the log.
    if _ends_needed(islice(documents, None if is_suspect else 1)) <= _ends(stores.log):
        return ""
    is_cluster = stores.settings.is_cluster
    log, setting = ("Kafka", "NAMESPACE") if is_cluster else ("the data folder's log/", "DATA")
    return (
        f"{log} has lost the messages that this collection was made from; "
        f"restore it, or crawl again with a new TRAWLINE_{setting}"
    )


def _ends(log: Log) -> Ends:
    pages, index = ([span.stop for span in log.bounds(topic)] for topic in _TOPICS)
    if len(index) != len(pages):  # An operator has made them so, and a page may be in any.
        index = [max(index)] * len(pages)
    by_topic = zip(_TOPICS, (pages, index), strict=True)
    return Ends({f"{topic}/{n}": end for topic, own in by_topic for n, end in enumerate(own)})


def _noted_ends(stores: Stores) -> Ends:
    return Ends({name: int(end) for name, end in stores.state.scan(_NOTED_ENDS).items()})


def _ends_needed(documents: Iterable[Document]) -> Ends:
    """A page has one key in both topics, and so the same partition."""
    ends = Ends()
    for document in documents:
        offsets = document.position.offset, document.revision - revision_at(0)
        for topic, offset in zip(_TOPICS, offsets, strict=True):
            name = f"{topic}/{document.position.partition}"
            ends[name] = max(ends[name], offset + 1)
    return ends
