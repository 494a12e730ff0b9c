"""The scheduler's blocking calls to the stores."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from trawline.crawl.documents import page_key
from trawline.crawl.links import ticket_of
from trawline.crawl.reasons import Reason
from trawline.runtime import metrics
from trawline.runtime.refusals import publish_or_replace
from trawline.storage.catalog import scratch_table
from trawline.storage.encryption import decrypt, encrypt
from trawline.storage.job_secrets import get_secrets
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Document, Fetched, JobRecord, Link, Secrets, Seeds
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.http.session import Session, site_of
from trawline_fetcher.scheduling.host_queue import Queued
from trawline_fetcher.scheduling.notes import cookies_key, is_secret

_MAX_OUTLINKS_BYTES = 8 << 10
_SEALED = b"\0encrypted "
_NO_KEY = "the fetcher cannot decrypt the job's credentials; give it the same TRAWLINE_SECRET_KEY"


class Window(NamedTuple):
    """What a queue asks for."""

    size: int
    known: frozenset[bytes]
    note_keys: list[str]


class Refill(NamedTuple):
    queued: list[Queued]
    has_more: bool


def load_session(stores: Stores, record: JobRecord) -> Session:
    job_id, catalog = record.job.id, stores.catalog
    secrets = get_secrets(stores, job_id) if record.has_credentials else Secrets()
    seeds = catalog.seeds.get(job_id) if record.has_credentials or record.trust_seeds else None
    session = Session(record, secrets or Secrets(), seeds or Seeds())
    if secrets is None:
        session.failure = Failure(Reason.LOGIN_FAILED, _NO_KEY)
    return session


def save_notes(stores: Stores, notes: Mapping[Session, Mapping[str, bytes]]) -> None:
    for session, values in notes.items():
        job_id = session.id
        if session.is_signed_in:
            values = {key: _sealed(stores, job_id, key, value) for key, value in values.items()}
        stores.state.put(scratch_table(job_id), values)
        if not stores.state.counters(job_id):  # It has ended, and nobody else will drop them.
            stores.state.drop(scratch_table(job_id))


def load_notes(stores: Stores, session: Session, keys: Sequence[str]) -> dict[str, bytes]:
    stored = zip(keys, stores.state.get(scratch_table(session.id), keys), strict=True)
    notes = {key: _opened(stores, session.id, value) for key, value in stored if value}
    return {key: value for key, value in notes.items() if value}


def _sealed(stores: Stores, job_id: str, key: str, value: bytes) -> bytes:
    token = is_secret(key) and encrypt(stores.settings, value, job_id.encode())
    return _SEALED + token if token else value


def _opened(stores: Stores, job_id: str, value: bytes) -> bytes | None:
    if not value.startswith(_SEALED):
        return value
    return decrypt(stores.settings, value.removeprefix(_SEALED), job_id.encode())


def publish(stores: Stores, results: Sequence[Fetched]) -> None:
    """A result that the log refuses, as too large, is replaced by that URL's failure."""
    messages = [_message(fetched) for fetched in results]
    publish_or_replace(stores.log, messages)
    metrics.FETCHED_BYTES.inc(sum(len(message.value or b"") for message in messages))


def _message(fetched: Fetched) -> Message:
    key = page_key(fetched.collection_id, fetched.link.url)
    return Message(_topic_for(fetched), key, fetched.SerializeToString())


def _topic_for(fetched: Fetched) -> Topic:
    """A body that would replace a stored one goes to the parser, which decides whether it may."""
    is_new_page = fetched.body and not fetched.is_sitemap and not fetched.HasField("prior")
    return Topic.PAGES if is_new_page and not fetched.is_check else Topic.RESULTS


def dequeue(stores: Stores, results: Iterable[Fetched]) -> None:
    tickets = defaultdict(list)
    for fetched in results:
        tickets[fetched.job_id].append(ticket_of(fetched.link))
    for job_id, own in tickets.items():
        stores.state.dequeue(job_id, own)


def refill(
    stores: Stores, session: Session, windows: Mapping[str, Window]
) -> tuple[dict[str, Refill], dict[str, bytes]]:
    """New entries by host, and the notes that other fetchers may have left about those hosts."""
    peeked = stores.state.peek(session.id, {host: w.size for host, w in windows.items()})
    links = {
        host: [(entry, Link.FromString(entry)) for entry in entries if entry not in window.known]
        for (host, window), entries in zip(windows.items(), peeked, strict=True)
    }
    urls = [link.url for own in links.values() for _, link in own]
    priors = _priors(stores, session, urls) if session.refresh else {}
    refills = {
        host: Refill([Queued(e, link, priors.get(link.url)) for e, link in links[host]], more)
        for (host, window), entries in zip(windows.items(), peeked, strict=True)
        for more in [len(entries) >= window.size]
    }
    keys = [cookies_key(site_of(own[0][1].url)) for own in links.values() if own]
    keys += (key for window in windows.values() for key in window.note_keys)
    return refills, load_notes(stores, session, keys)


def _priors(stores: Stores, session: Session, urls: list[str]) -> dict[str, Document]:
    keys = [(session.collection_id, url) for url in urls]
    found = stores.index.documents.get(keys, with_content=False)
    priors = {document.url: document for document in found if document and not document.absent}
    # Copies, because a message keeps the memory of a field that has been cleared.
    for document in priors.values():
        document.ClearField("link_targets")
        if len(document.outlinks) > _MAX_OUTLINKS_BYTES:  # The parser gets these from the index.
            document.ClearField("outlinks")
    return {url: Document.FromString(d.SerializeToString()) for url, d in priors.items()}
