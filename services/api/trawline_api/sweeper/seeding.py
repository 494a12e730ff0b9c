"""The URLs that the sweeper itself gives a job."""

from collections.abc import Iterable, Iterator
from itertools import chain

from trawline.crawl.accounting import REVISITS
from trawline.crawl.adaptive import mark_not_due
from trawline.crawl.links import seed_checksum, ticket_of
from trawline.crawl.scope import Scope, claim, claim_for
from trawline.page.action_urls import action_in_url
from trawline.runtime.batches import batched
from trawline.runtime.refusals import publish_or_replace
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.index import RowFilter, Selection, all_rows
from trawline.storage.ports.state import KEPT, NO_LIMIT
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, Job
from trawline.v1.pipeline_pb2 import JobRecord, Link, Seeds

_BATCH = 2000
_EDITED = "collection-edited"


def _seeds_of(stores: Stores, job_id: str) -> Seeds:
    return stores.catalog.seeds.get(job_id) or Seeds()


def _claim_all(stores: Stores, record: JobRecord, links: Iterable[Link]) -> None:
    job = record.job
    for batch in batched(links, _BATCH):
        mark_not_due(stores.index, record, [link for link in batch if link.kind == Link.RECHECK])
        messages = claim(stores.state, job, [claim_for(link) for link in batch], keep_all=True)
        if job.state != Job.CANCELLED:
            publish_or_replace(stores.log, messages)


def claim_seeds(stores: Stores, record: JobRecord) -> None:
    job = record.job
    stores.state.begin(job.id)
    seeds = _seeds_of(stores, job.id).urls
    if record.retry_of:
        _mark_settled_urls_seen(stores, record)
        links = _failures(stores, record.retry_of, Scope(job.options, seeds))
    else:
        links = (Link(url=url, depth=1, is_seed=True, seed=seed_checksum(url)) for url in seeds)
    # Nothing is sent until all are claimed, or a link could claim a later seed at depth 2.
    if job.seed_count > _BATCH:
        for batch in batched(links, _BATCH):
            claim(stores.state, job, [claim_for(link, hold=True) for link in batch], keep_all=True)
    else:
        _claim_all(stores, record, links)


def _failures(stores: Stores, job_id: str, scope: Scope) -> Iterator[Link]:
    for row in chain.from_iterable(all_rows(stores.index.ledger, job_id, RowFilter(FAILED))):
        url, depth, parent = row.record.url, row.record.depth, row.record.parent
        link = Link(url=url, depth=depth, parent=parent, is_seed=depth == 1, seed=row.seed)
        link.landing = "" if scope.contains(url) else url
        yield link


def _mark_settled_urls_seen(stores: Stores, record: JobRecord) -> None:
    """A retry goes on to pages that only its failures lead to, and to no others."""
    job_id, earlier = record.job.id, stores.catalog.find_job(record.retry_of)
    while earlier:
        for rows in all_rows(stores.index.ledger, earlier.job.id, RowFilter()):
            links = [Link(url=row.record.url) for row in rows if row.record.outcome != FAILED]
            stores.state.claim(job_id, [claim_for(link, True) for link in links], 0, NO_LIMIT)
            stores.state.close(job_id, {ticket_of(link): {} for link in links})
        earlier = stores.catalog.find_job(earlier.retry_of) if earlier.retry_of else None


def claim_unlinked_pages(stores: Stores, record: JobRecord) -> None:
    """Ask about the collection's pages that this job would have met if they were still linked.

    Only the site can say that a page is gone. Pages beyond this job's reach are left alone.
    """
    job, seeds = record.job, _seeds_of(stores, record.job.id).urls
    scope, checksums = Scope(job.options, seeds), set(map(seed_checksum, seeds))
    stores.index.documents.refresh()
    if _has_met_every_page(stores, record):
        return
    documents = stores.index.documents.scan(Selection(record.collection_id, with_content=False))
    links = (
        Link(url=d.url, depth=d.depth, kind=Link.RECHECK, seed=d.seed, landing=d.landing)
        for d in documents
        if (d.seed in checksums and scope.contains(d.url, d.landing))
        or (job.options.depth < 0 and scope.contains(d.url))
        if not scope.objection(d.url, d.depth)
        if not action_in_url(d.url, record.has_credentials) or scope.names(d.url)
    )
    _claim_all(stores, record, links)


def note_edit(stores: Stores, collection_id: str) -> None:
    """Tell a running job that pages which it has kept may have been removed."""
    for job_id, record in stores.catalog.live_jobs.all().items():
        if record.collection_id == collection_id and record.phase < JobRecord.CLOSING:
            stores.state.put(scratch_table(job_id), {_EDITED: b"1"})


def _has_met_every_page(stores: Stores, record: JobRecord) -> bool:
    """Each URL that the job kept is a page of the collection, so equal numbers leave no other."""
    counters, documents = stores.state.counters(record.job.id), stores.index.documents
    rest = counters.get(KEPT, 0) - documents.sizes().get(record.collection_id, 0)
    if rest < 0 or counters.get(REVISITS):  # A revisit may be counted twice.
        return False
    if any(stores.state.get(scratch_table(record.job.id), [_EDITED])):
        return False
    aliases = Selection(record.collection_id, with_content=False, only_aliases=True)
    return rest == sum(bool(document.duplicate_of) for document in documents.scan(aliases))
