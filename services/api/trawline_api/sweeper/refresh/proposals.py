"""Reads, applies, holds and drops the proposals in the last-seen table."""

from collections.abc import Iterator, Sequence

from trawline.crawl.documents import content_of
from trawline.crawl.reasons import Reason
from trawline.crawl.writes import (
    absent_document,
    gone_record,
    index_message,
    send_and_wait,
    store_pages,
)
from trawline.errors import MessageRefused
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, INDEXED, Outcome
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, LastSeen, Proposal
from trawline_api.sweeper.refresh.comparison import SHORT, loss_between

# Each holds a body.
_BATCH = 100


def each_batch(
    stores: Stores, collection_id: str, job_id: str = "", step: int | None = None
) -> Iterator[list[LastSeen]]:
    """The records with a proposal of one chain of jobs, or of any."""
    table, cursor = stores.index.last_seen, ""
    table.refresh()
    while True:
        records, cursor = table.proposals(collection_id, job_id, cursor, _BATCH)
        if wanted := [seen for seen in records if step in (None, seen.step)]:
            yield wanted
        if not cursor:
            return


def is_removal(proposal: Proposal) -> bool:
    return not proposal.document.url


def stored_documents(stores: Stores, records: Sequence[LastSeen]) -> list[Document | None]:
    return stores.index.documents.get([(seen.collection_id, seen.url) for seen in records])


def hold(stores: Stores, records: Sequence[LastSeen]) -> None:
    for seen in records:
        seen.step = LastSeen.HELD
    stores.index.last_seen.put(records)


def drop(stores: Stores, records: Sequence[LastSeen]) -> None:
    for seen in records:
        seen.step = LastSeen.SETTLED
        seen.ClearField("proposal")
    stores.index.last_seen.put(records)


def apply(stores: Stores, records: Sequence[LastSeen]) -> bool:
    """Returns once the pages are written. False if a store refused any, whose rows then say so."""
    due = [
        (seen, _replacement(seen.proposal, stored))
        for seen, stored in zip(records, stored_documents(stores, records), strict=True)
        if stored is None or stored.run <= seen.run
    ]
    try:
        write_pages(stores, [page for _, page in due])
    except MessageRefused as error:
        refused = [due[number][0] for number in error.refused]
        correct_rows(stores, refused, FAILED, Reason.NOT_STORED, str(error))
        drop(stores, refused)
        apply(stores, [seen for seen in records if seen.step != LastSeen.SETTLED])
        return False
    now = stored_documents(stores, [seen for seen, _ in due])
    refused = [
        seen
        for (seen, (_, sent)), stored in zip(due, now, strict=True)
        if stored and stored.position.offset < sent.position.offset
    ]
    correct_rows(stores, refused, FAILED, Reason.INDEX_REFUSED)
    drop(stores, records)
    return not refused


def _replacement(proposal: Proposal, stored: Document | None) -> tuple[Fetched, Document]:
    fetched, document = proposal.fetched, proposal.document
    if proposal.reason == Reason.DROPPED:  # The body is kept, for a replay with other processors.
        return fetched, absent_document(fetched, was_present=True)
    if is_removal(proposal):
        return removal(fetched.collection_id, fetched.link.url, fetched.job_id, fetched.run)
    content = content_of(document)
    if (
        stored
        and len(content.text) < 2 * SHORT
        and loss_between(document.url, content_of(stored), content, set())
    ):
        # If this is a notice after all, its date would hide the return of an older file.
        document.last_modified = ""
    return fetched, document


def removal(collection_id: str, url: str, job_id: str, run: int) -> tuple[Fetched, Document]:
    gone = gone_record(collection_id, url, job_id, run)
    return gone, absent_document(gone, was_present=True)


def write_pages(stores: Stores, pages: Sequence[tuple[Fetched, Document]]) -> None:
    store_pages(stores.log, pages)
    send_and_wait(
        stores, [index_message(d.collection_id, d.url, Entry(document=d)) for _, d in pages]
    )


def correct_rows(
    stores: Stores,
    records: Sequence[LastSeen],
    outcome: Outcome.ValueType,
    reason: str | None = None,
    detail: str = "",
) -> None:
    """Give the pages' ledger rows another outcome. By default, each has its proposal's reason."""
    ledger, corrected = stores.index.ledger, []
    rows = ledger.get([(seen.proposal.fetched.job_id, seen.url) for seen in records])
    for seen, row in zip(records, rows, strict=True):
        why = (seen.proposal.reason, seen.proposal.detail) if reason is None else (reason, detail)
        if row and (row.record.outcome, row.record.reason) != (outcome, why[0]):
            row.record.outcome, (row.record.reason, row.record.detail) = outcome, why
            row.added = outcome == INDEXED and not seen.proposal.fetched.HasField("prior")
            row.correction += 1
            corrected.append(row)
    if corrected:
        ledger.add(corrected)
