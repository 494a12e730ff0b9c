"""The indexer's stage: write documents, publish their changes, then close the URLs."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from trawline.crawl.accounting import OUTCOME_NAMES, settle
from trawline.crawl.changes import change_message
from trawline.crawl.conclusions import Conclusion, make_stale
from trawline.crawl.documents import page_key
from trawline.crawl.reasons import Reason
from trawline.crawl.writes import INDEXED_OFFSETS, revision_at
from trawline.runtime import metrics
from trawline.runtime.dead_letters import dead_letter, decode
from trawline.runtime.worker import Worker
from trawline.storage.ports.log import Message, Record, Topic
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.pipeline_pb2 import Document, Entry, JobRecord, Row
from trawline_indexer.revisions import outdated_by, revise

Received = tuple[Record, Entry]


class Store:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._stores = worker.stores

    def __call__(self, records: Sequence[Record]) -> list[Message]:
        received, messages = decode(records, Entry)
        ids = {_page_of(entry)[0] for _, entry in received} - {""}
        collections = self._stores.catalog.collections.get_many(ids)
        messages += self._late_pages(received, ids - collections.keys())
        messages += self._write_documents(received, collections)
        counted = self._still_counted(received)
        messages += self._write_last_seen(counted, collections)
        # Rows come last: once its row is stored a URL closes, and its job may finish.
        self._write_rows([entry.row for _, entry in counted])
        self._tell_waiters(received)
        self._worker.handled += len(received)
        return messages

    def _late_pages(self, received: list[Received], unknown: set[str]) -> list[Message]:
        """Deleting their collection found no document for these, and so missed their bodies."""
        retired = self._stores.catalog.retired_collections.get_many(unknown)
        late = [entry.document for _, entry in received if entry.document.collection_id in retired]
        return [Message(Topic.PAGES, page_key(d.collection_id, d.url), None) for d in late]

    def _write_documents(self, received: list[Received], known: Container[str]) -> list[Message]:
        by_page: dict[tuple[str, str], list[Received]] = defaultdict(list)
        for record, entry in received:
            if (entry.document.url or entry.mark.url) and (page := _page_of(entry))[0] in known:
                by_page[page].append((record, entry))
        documents, log = self._stores.index.documents, self._stores.log
        stored = dict(zip(by_page, documents.get(list(by_page)), strict=True))
        revised = {p: d for p, own in by_page.items() if (d := _revised(stored[p], own))}
        pages, dead = list(revised), []
        for number, error in documents.write(list(revised.values())).items():
            del revised[pages[number]]
            dead += [_refuse(*each, error) for each in by_page[pages[number]]]
        # A repeated message publishes its change again, since a crash may have come between.
        written = [
            (document, first)
            for page, document in (stored | revised).items()
            if document and document.revision >= (first := revision_at(by_page[page][0][0].offset))
        ]
        if changed := [d for d, first in written if d.change_revision >= first]:
            log.publish([change_message(log, document) for document in changed])
        stale = {
            (d.collection_id, kind)
            for d, first in written
            for kind in outdated_by(stored[d.collection_id, d.url], d, first)
        }
        sent = {entry.document.collection_id for _, entry in received if entry.document.url}
        stale |= {(id_, Conclusion.DUPLICATES) for id_ in sent}  # Marks are that conclusion.
        make_stale(self._stores.catalog, stale)
        return dead

    def _still_counted(self, received: list[Received]) -> list[Received]:
        """Once its last step has begun, a job takes only the rows of retried dead letters."""
        catalog = self._stores.catalog
        with_rows = [(record, entry) for record, entry in received if entry.row.ticket]
        live = catalog.live_jobs.get_many({entry.row.job_id for _, entry in with_rows})
        open_jobs = {id_ for id_, record in live.items() if record.phase < JobRecord.CLOSING}
        return [
            (record, entry)
            for record, entry in with_rows
            if entry.row.job_id in open_jobs
            or (entry.row.correction and catalog.find_job(entry.row.job_id))
        ]

    def _write_last_seen(self, counted: list[Received], known: Container[str]) -> list[Message]:
        seen = [(record, entry) for record, entry in counted if entry.seen.collection_id in known]
        if not seen:
            return []
        refusals = self._stores.index.last_seen.put([entry.seen for _, entry in seen])
        return [_refuse(*seen[number], error) for number, error in refusals.items()]

    def _write_rows(self, rows: list[Row]) -> None:
        settle(self._stores.index.ledger, self._stores.state, rows)
        outcomes = Counter((r.record.outcome, r.record.reason) for r in rows if not r.silent)
        for (outcome, reason), count in outcomes.items():
            metrics.OUTCOMES.labels(OUTCOME_NAMES[outcome], reason).inc(count)

    def _tell_waiters(self, received: list[Received]) -> None:
        """The sweeper's messages have no row, and it waits for them."""
        awaited = (record for record, entry in received if not entry.row.ticket)
        if offsets := {str(record.partition): b"%d" % (record.offset + 1) for record in awaited}:
            self._stores.state.put(INDEXED_OFFSETS, offsets)


def _page_of(entry: Entry) -> tuple[str, str]:
    about = entry.document if entry.document.url else entry.mark if entry.mark.url else entry.seen
    return about.collection_id, about.url


def _revised(stored: Document | None, received: list[Received]) -> Document | None:
    """None if the messages leave the document as it is."""
    latest = None
    for record, entry in received:
        latest = revise(latest or stored, entry, revision_at(record.offset)) or latest
    return latest


def _refuse(record: Record, entry: Entry, error: str) -> Message:
    row = entry.row
    row.record.outcome, row.record.reason = FAILED, Reason.INDEX_REFUSED
    row.record.detail, row.added = error, False
    return dead_letter(record, error, _page_of(entry)[1], row.job_id)
