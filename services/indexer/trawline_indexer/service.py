"""The indexer service: store documents, feed the sinks, then close the URLs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import orjson

from trawline import hooks
from trawline.crawl.accounting import OUTCOME_NAMES, settle
from trawline.crawl.documents import content_of, page_key
from trawline.crawl.reasons import Reason
from trawline.errors import Unavailable, one_line
from trawline.runtime import metrics
from trawline.runtime.dead_letters import dead_letter, decode
from trawline.runtime.worker import Worker
from trawline.storage.ports.log import Message, Record, Topic
from trawline.v1.crawl_pb2 import FAILED, UNCHANGED
from trawline.v1.pipeline_pb2 import Collection, Document, Entry, JobRecord


def run(worker: Worker) -> None:
    worker.run(partial(worker.consume, "indexer", Store(worker)))


class Store:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._stores = worker.stores
        self._sinks: Mapping[str, hooks.Sink] = hooks.load_hooks(
            worker.settings.sinks, "TRAWLINE_SINKS"
        )

    def __call__(self, records: Sequence[Record]) -> list[Message]:
        entries, dead = decode(records, Entry)
        dead += self._write_documents([pair for pair in entries if pair[1].document.url])
        # Rows come last: once its row is stored a URL closes, and its job may finish.
        rows = [entry.row for _, entry in entries if entry.row.ticket]
        live = self._stores.catalog.live_jobs.get_many({row.job_id for row in rows})
        open_jobs = {id_ for id_, record in live.items() if record.phase < JobRecord.CLOSING}
        rows = [row for row in rows if row.job_id in open_jobs]
        settle(self._stores.index.ledger, self._stores.state, rows)
        outcomes = Counter(
            (row.record.outcome, row.record.reason) for row in rows if not row.silent
        )
        for (outcome, reason), count in outcomes.items():
            metrics.OUTCOMES.labels(OUTCOME_NAMES[outcome], reason).inc(count)
        self._worker.handled += len(entries)
        return dead

    def _write_documents(self, entries: list[tuple[Record, Entry]]) -> list[Message]:
        ids = {entry.document.collection_id for _, entry in entries}
        collections = self._stores.catalog.collections.get_many(ids)
        # A deletion found no document for these, so it could not remove their stored pages.
        retired = self._stores.catalog.retired_collections.get_many(ids - collections.keys())
        late = [e.document for _, e in entries if e.document.collection_id in retired]
        messages = [Message(Topic.PAGES, page_key(d.collection_id, d.url), None) for d in late]
        entries = [pair for pair in entries if pair[1].document.collection_id in collections]
        refusals = self._stores.index.documents.write([entry.document for _, entry in entries])
        for number, error in refusals.items():
            record, entry = entries[number]
            messages.append(dead_letter(record, error, entry.document.url, entry.row.job_id))
            row = entry.row
            row.record.outcome, row.record.reason = FAILED, Reason.INDEX_REFUSED
            row.record.detail, row.added = error, False
        if self._sinks:
            stored = [entry for number, (_, entry) in enumerate(entries) if number not in refusals]
            self._feed_sinks(stored, collections)
        return messages

    def _feed_sinks(self, entries: list[Entry], collections: Mapping[str, Collection]) -> None:
        changes = [
            entry.document
            for entry in entries
            if entry.document.change_time and entry.row.record.outcome != UNCHANGED
        ]
        # A late or repeated message must not take a sink back to an older version.
        current = self._stores.index.documents.get([(d.collection_id, d.url) for d in changes])
        changes = [
            document
            for document, stored in zip(changes, current, strict=True)
            if stored and stored.position.offset == document.position.offset
        ]
        for name, sink in self._sinks.items() if changes else ():
            try:
                sink([_for_sinks(d, collections[d.collection_id].name) for d in changes])
            except Exception as error:
                raise Unavailable(f"the sink {name} failed: {one_line(error)}") from error


def _for_sinks(document: Document, collection: str) -> hooks.Document:
    content = content_of(document)
    return hooks.Document(
        *(document.url, collection, document.media_type, content.title, content.description),
        *(document.language, list(content.headings), content.text),
        fields=orjson.loads(content.fields_json or "{}"),
        removed=document.absent,
    )
