"""Whether results are still on their way from the fetchers to the index."""

from trawline.storage.ports.log import Log, Topic

# In the order of travel. A record is published on the next topic before it is committed on this
# one, so looking in this order misses none that moves meanwhile.
_ROUTE = (Topic.RESULTS, Topic.PAGES, Topic.SLOW, Topic.INDEX)


def has_results_in_flight(log: Log, collection_id: str = "") -> bool:
    """Of one collection, or of any."""
    return any(_has_unconsumed(log, topic, collection_id.encode()) for topic in _ROUTE)


def _has_unconsumed(log: Log, topic: Topic, key_prefix: bytes) -> bool:
    partitions = enumerate(zip(log.consumed(topic), log.bounds(topic), strict=True))
    return any(
        record.value is not None
        for partition, (consumed, span) in partitions
        if (unconsumed := range(max(consumed, span.start), span.stop))
        for record in log.scan(topic, partition, unconsumed, key_prefix)
    )
