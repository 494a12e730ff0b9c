"""New answers for stored pages. Those that can lose nothing are accepted at once."""

from collections.abc import Sequence
from typing import NamedTuple

from trawline.crawl.documents import content_of
from trawline.crawl.writes import store_pages
from trawline.errors import MessageRefused
from trawline.page.model import own_text
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, Entry, Fetched, JobRecord


class Answer(NamedTuple):
    fetched: Fetched
    entry: Entry
    # None if its job no longer takes results.
    job: JobRecord | None


def accept_or_pass_on(stores: Stores, answers: Sequence[Answer]) -> None:
    """Changes the entries. What stays a proposal is judged in its job's last step."""
    proposing = []
    for answer in answers:
        if answer.job is None:
            answer.entry.ClearField("seen")
        elif answer.entry.seen.HasField("proposal"):
            answer.entry.seen.proposal.job_id = answer.job.first_job_id or answer.job.job.id
            answer.entry.seen.proposal.fetched.CopyFrom(answer.fetched)
            proposing.append(answer.entry)
    keys = [(entry.seen.collection_id, entry.seen.url) for entry in proposing]
    stored = stores.index.documents.get(keys) if keys else []
    _accept(stores, [e for e, old in zip(proposing, stored, strict=True) if _is_harmless(e, old)])


def _is_harmless(entry: Entry, stored: Document | None) -> bool:
    new = entry.seen.proposal.document
    if not new.url or stored is None or stored.run > new.run:
        return False
    if stored.content_hash == new.content_hash:
        return True
    lines = set(content_of(new).text.splitlines())
    return lines.issuperset(filter(None, own_text(content_of(stored)).splitlines()))


def _accept(stores: Stores, entries: list[Entry]) -> None:
    try:
        store_pages(
            stores.log, [(e.seen.proposal.fetched, e.seen.proposal.document) for e in entries]
        )
    except MessageRefused:
        return  # They stay proposals, and the last step fails the refused ones alone.
    for entry in entries:
        entry.document.CopyFrom(entry.seen.proposal.document)
        entry.seen.ClearField("proposal")
