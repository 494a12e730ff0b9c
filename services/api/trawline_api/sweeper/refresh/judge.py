"""A job's proposals in its last step: hold back the doubtful ones, then apply the rest."""

from collections.abc import Iterator, Sequence, Set
from itertools import chain

from trawline.crawl.documents import content_of, stored_pages
from trawline.crawl.reasons import Reason
from trawline.storage.ended_jobs import chain_id
from trawline.storage.ports.index import RowFilter, all_rows
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, INDEXED, SKIPPED, Job
from trawline.v1.pipeline_pb2 import Collection, JobRecord, LastSeen
from trawline_api.sweeper.refresh import proposals
from trawline_api.sweeper.refresh.comparison import whole_fingerprint
from trawline_api.sweeper.refresh.doubts import Doubt, Findings, find_doubts
from trawline_api.sweeper.refresh.judgement import Judgement, first_judgement, stored_judgement
from trawline_api.sweeper.refresh.proposals import each_batch, is_removal

LAST_STEP = "last step"

# Removals are held back when they and the doubted pages are at least this many, and this share.
_MANY_REMOVALS = 5
_LARGE_SHARE = 0.3
_NOTICES_KEPT = 50
# The reasons that a held page's ledger row takes from its proposal.
_DOUBTS = (Reason.NOTICE, Reason.COLLAPSED, Reason.LOGIN_WALL)


def has_anything_to_judge(stores: Stores, record: JobRecord, collection: Collection) -> bool:
    return record.refresh and bool(
        collection.notices
        or next(each_batch(stores, collection.id), None)
        # A step that was cut short may have dropped every proposal.
        or stored_judgement(stores.catalog, record.job.id, LAST_STEP)
    )


def hold_doubtful(
    stores: Stores,
    record: JobRecord,
    collection: Collection,
    occasion: str,
    only: Set[str] = frozenset(),
) -> int:
    """Applies nothing, so it may be repeated. Returns the number of removals left to apply."""
    if record.job.state == Job.FINISHED and not record.retry_of:
        _drop_earlier_additions(stores, record)
    judgement = first_judgement(
        stores.catalog, record.job.id, occasion, lambda: _judge(stores, record, collection, only)
    )
    _remember_notices(stores, collection, judgement)
    if judgement.notices or judgement.targets:
        _hold_new_notices(stores, record, judgement.notices, judgement.targets)
    removals = 0
    for batch in _judged_batches(stores, record, judgement):
        if record.job.state == Job.CANCELLED:
            batch = _without_cancelled(stores, batch, judgement.losing)
        sound = _without_findings(stores, batch, judgement)
        held = [s for s in sound if judgement.holds_removals and _is_said_gone(s, judgement.moved)]
        proposals.hold(stores, held)
        removals += sum(is_removal(seen.proposal) for seen in sound) - len(held)
    for batch in each_batch(stores, collection.id, chain_id(record), LastSeen.HELD):
        _carry_out_holds(stores, batch)
    return removals


def apply_sound(stores: Stores, record: JobRecord, occasion: str) -> None:
    judgement = stored_judgement(stores.catalog, record.job.id, occasion)
    # It goes with its job. A job that was in its last step in format 1 never stored one.
    if not (judgement or _is_closing(stores, record.job.id)):
        return
    for batch in _judged_batches(stores, record, judgement):
        proposals.apply(stores, batch)


def count_held(stores: Stores, record: JobRecord) -> int:
    return sum(map(len, each_batch(stores, record.collection_id, chain_id(record), LastSeen.HELD)))


def _is_closing(stores: Stores, job_id: str) -> bool:
    live = stores.catalog.live_jobs.get(job_id)
    return live is not None and live.phase == JobRecord.CLOSING


def _judged_batches(
    stores: Stores, record: JobRecord, judgement: Judgement | None
) -> Iterator[list[LastSeen]]:
    for batch in each_batch(stores, record.collection_id, chain_id(record), LastSeen.PROPOSED):
        if judged := [seen for seen in batch if not judgement or judgement.covers(seen)]:
            yield judged


def _judge(stores: Stores, record: JobRecord, collection: Collection, only: Set[str]) -> Judgement:
    findings = find_doubts(stores, collection, chain_id(record), only)
    return Judgement(
        doubted=findings.doubted,
        failed=findings.failed,
        targets=findings.targets,
        void=findings.void,
        moved=findings.moved,
        losing=set(findings.losses),
        notices={*collection.notices, *_notices_in(findings.doubted)},
        holds_removals=_are_removals_many(stores, record, findings),
        covered=sorted(findings.covered),
    )


def _notices_in(doubted: dict[str, Doubt]) -> list[bytes]:
    return sorted({each for doubt in doubted.values() for each in doubt.notice})


def _is_addition(seen: LastSeen) -> bool:
    return not seen.proposal.fetched.HasField("prior")


def _is_said_gone(seen: LastSeen, moved: set[str]) -> bool:
    """By the site, where a page that a processor drops is the operator's own choice."""
    is_lost = is_removal(seen.proposal) and seen.url not in moved
    return is_lost and seen.proposal.reason != Reason.DROPPED


def _drop_earlier_additions(stores: Stores, record: JobRecord) -> None:
    """No refresh asks about a page that is not in the collection, so nothing else clears these."""
    for batch in each_batch(stores, record.collection_id, step=LastSeen.HELD):
        proposals.drop(
            stores, [s for s in batch if _is_addition(s) and s.proposal.job_id != chain_id(record)]
        )


def _remember_notices(stores: Stores, collection: Collection, judgement: Judgement) -> None:
    met = _notices_in(judgement.doubted)

    def remember(current: Collection) -> None:
        current.notices[:] = list(dict.fromkeys([*current.notices, *met]))[-_NOTICES_KEPT:]

    stores.catalog.collections.update(collection.id, remember)


def _are_removals_many(stores: Stores, record: JobRecord, findings: Findings) -> bool:
    job, catalog = record.job, stores.catalog
    retried = catalog.find_job(record.retry_of) if record.retry_of else None
    if job.state == Job.FAILED or (retried and retried.job.changes.held_back):
        return True
    count = sum(
        seen.step == LastSeen.HELD
        or seen.url in findings.doubted
        or (
            _is_said_gone(seen, findings.moved)
            and seen.url not in findings.void
            and seen.url not in findings.failed
        )
        for seen in chain.from_iterable(each_batch(stores, record.collection_id))
    )
    if count < _MANY_REMOVALS:
        return False
    before = stores.index.documents.sizes().get(record.collection_id, 0) - job.changes.added
    return count > before * _LARGE_SHARE


def _hold_new_notices(
    stores: Stores, record: JobRecord, notices: set[bytes], targets: dict[str, Doubt]
) -> None:
    """A notice at an address that the collection did not have was indexed as it came."""
    for rows in all_rows(stores.index.ledger, record.job.id, RowFilter(INDEXED)):
        keys = [(record.collection_id, row.record.url) for row in rows if row.added]
        doubted, held = [], []
        for document in (d for d in stores.index.documents.get(keys) if d and not d.absent):
            if (fingerprint := whole_fingerprint(document.url, content_of(document))) in notices:
                detail = "it says what now stands in place of stored pages"
                doubted.append((document, Doubt(Reason.NOTICE, detail, frozenset({fingerprint}))))
            elif document.url in targets:
                doubted.append((document, targets[document.url]))
        bodies = stored_pages(stores.log, [document for document, _ in doubted])
        for (document, doubt), fetched in zip(doubted, bodies, strict=True):
            seen = LastSeen(collection_id=record.collection_id, url=document.url, run=document.run)
            if fetched:
                fetched.ClearField("prior")
                seen.proposal.job_id, seen.seen_time = chain_id(record), document.fetch_time
                seen.proposal.fetched.CopyFrom(fetched)
                seen.proposal.document.CopyFrom(document)
                held.append(_with_doubt(seen, doubt))
        proposals.hold(stores, held)


def _with_doubt(seen: LastSeen, doubt: Doubt) -> LastSeen:
    seen.proposal.reason, seen.proposal.detail = doubt.reason, doubt.detail
    seen.proposal.notice[:] = sorted(doubt.notice)
    return seen


def _without_cancelled(stores: Stores, batch: list[LastSeen], losing: set[str]) -> list[LastSeen]:
    """Part of a site is too little to judge by, so only edits are applied."""
    undone = [s for s in batch if is_removal(s.proposal) or s.url in losing]
    replacing = [seen for seen in undone if not is_removal(seen.proposal)]
    proposals.correct_rows(stores, replacing, SKIPPED, Reason.CANCELLED, "the stored page stays")
    proposals.drop(stores, undone)
    return [seen for seen in batch if seen.step == LastSeen.PROPOSED]


def _without_findings(stores: Stores, batch: list[LastSeen], found: Judgement) -> list[LastSeen]:
    failed = [_with_doubt(s, found.failed[s.url]) for s in batch if s.url in found.failed]
    proposals.correct_rows(stores, failed, FAILED)
    proposals.drop(stores, failed + [seen for seen in batch if seen.url in found.void])
    doubted = [_with_doubt(s, found.doubted[s.url]) for s in batch if s.url in found.doubted]
    proposals.hold(stores, doubted)
    return [seen for seen in batch if seen.step == LastSeen.PROPOSED]


def _carry_out_holds(stores: Stores, held: Sequence[LastSeen]) -> None:
    """A doubted page has failed, so that a retry asks for it again. A new one is taken out."""
    proposals.correct_rows(stores, [s for s in held if s.proposal.reason in _DOUBTS], FAILED)
    additions = list(filter(_is_addition, held))
    still_there = [
        proposals.removal(seen.collection_id, seen.url, seen.proposal.fetched.job_id, seen.run)
        for seen, stored in zip(
            additions, proposals.stored_documents(stores, additions), strict=True
        )
        if stored and not stored.absent and stored.run == seen.run
    ]
    proposals.write_pages(stores, still_there)
