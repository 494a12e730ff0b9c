"""Which stored pages an adaptive refresh leaves unasked."""

from collections.abc import Sequence

from trawline.storage.ports.index import Index
from trawline.v1.pipeline_pb2 import Document, JobRecord, LastSeen, Link

# A page waits for this share of the time for which it has been known not to change.
_WAIT_SHARE = 0.5
# A sitemap's date may have no time of day.
_DAY = 86_400


def mark_not_due(index: Index, record: JobRecord, links: Sequence[Link]) -> None:
    """Changes the links."""
    pages = [link for link in links if not (link.skip_reason or link.chain)]
    if not (record.overdue_time and pages):
        return
    keys = [(record.collection_id, link.url) for link in pages]
    documents = index.documents.get(keys, with_content=False)
    found = zip(pages, documents, index.last_seen.get(keys), strict=True)
    for link, document, seen in found:
        if document and not document.absent:
            link.not_due = not is_due(record, link.sitemap_time, document, seen or LastSeen())


def is_due(record: JobRecord, sitemap_time: float, document: Document, seen: LastSeen) -> bool:
    asked = max(seen.seen_time, document.fetch_time)
    has_new_date = sitemap_time not in (0, seen.sitemap_time)
    if asked < record.overdue_time or has_new_date or seen.HasField("proposal"):
        return True
    unchanged_since = document.change_time
    if sitemap_time and document.changed_by_job == document.added_by_job:
        unchanged_since = min(unchanged_since, sitemap_time + _DAY)
    return record.job.submit_time - asked >= (asked - unchanged_since) * _WAIT_SHARE
