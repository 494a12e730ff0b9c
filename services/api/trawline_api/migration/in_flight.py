"""The messages of a job that was stopped mid-crawl. They stay on their topics."""

from collections.abc import Iterator, Mapping

from trawline.crawl.accounting import settle
from trawline.crawl.writes import revision_at, store_pages
from trawline.runtime.batches import batched
from trawline.runtime.dead_letters import decode
from trawline.storage.ports.log import Record, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Entry, Fetched, JobRecord
from trawline_api.migration import documents


def _unconsumed(stores: Stores, topic: Topic) -> Iterator[list[Record]]:
    log = stores.log
    for partition, (at, span) in enumerate(
        zip(log.consumed(topic), log.bounds(topic), strict=True)
    ):
        yield from batched(
            log.scan(topic, partition, range(max(at, span.start), span.stop), b""), 100
        )


def index_entries(stores: Stores, runs: Mapping[str, int]) -> None:
    """Writes them upgraded, at their own revisions, so that the indexer finds them done."""
    catalog = stores.catalog
    collections = catalog.collections.all()
    open_jobs = {id_ for id_, r in catalog.live_jobs.all().items() if r.phase < JobRecord.CLOSING}
    for records in _unconsumed(stores, Topic.INDEX):
        received = decode(records, Entry)[0]
        for record, entry in received:
            entry.document.revision = revision_at(record.offset)
        sent = [e.document for _, e in received if e.document.collection_id in collections]
        stored = stores.index.documents.get([(d.collection_id, d.url) for d in sent])
        newer = [
            document
            for document, old in zip(sent, stored, strict=True)
            if old is None or old.position.offset <= document.position.offset
        ]
        documents.write(stores, documents.upgrade_each(documents.with_bodies(stores, newer, runs)))
        rows = [entry.row for _, entry in received if entry.row.job_id in open_jobs]
        settle(stores.index.ledger, stores.state, rows)


def protect_displaced_pages(stores: Stores, runs: Mapping[str, int]) -> None:
    """Format 1 put a new body under its page's key unread. The stored one goes back on top."""
    for records in _unconsumed(stores, Topic.PAGES):
        unread = [
            (r, f) for r, f in decode(records, Fetched)[0] if f.HasField("prior") and not f.accepted
        ]
        stored = stores.index.documents.get([(f.collection_id, f.link.url) for _, f in unread])
        displaced = [
            document
            for (record, _), document in zip(unread, stored, strict=True)
            if document and not document.revision and document.position.offset < record.offset
        ]
        pages = [(d, body) for d, body in documents.with_bodies(stores, displaced, runs) if body]
        store_pages(stores.log, [(body, document) for document, body in pages])
        documents.write(stores, documents.upgrade_each(list(pages)))
