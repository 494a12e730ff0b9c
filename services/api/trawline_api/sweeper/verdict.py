"""Whether an ended job did what was asked, and if not, why."""

from collections import Counter
from collections.abc import Mapping

from trawline.crawl.accounting import LOGIN_FAILED, LOST, amounts_of, fill_counts
from trawline.crawl.reasons import REASONS, Reason
from trawline.storage.ports.index import RowFilter, all_rows
from trawline.storage.ports.state import OVERFLOW
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, Job

# Much was lost when it is more than was kept, or at least this many pages and this share.
_MANY_LOST = 3
_LARGE_SHARE = 0.1


def recount(stores: Stores, job: Job) -> Mapping[str, int]:
    """Counters from the ledger, for a job whose rows have been replaced or corrected."""
    stores.index.ledger.refresh()
    counters = Counter({OVERFLOW: job.unrecorded_links})
    for rows in all_rows(stores.index.ledger, job.id, RowFilter()):
        for row in rows:
            counters.update(amounts_of(row))
    return counters


def conclude(stores: Stores, job: Job, counters: Mapping[str, int]) -> None:
    """Fill in an ended job's counts, error, problems and verdict."""
    fill_counts(job, counters)
    if job.state == Job.FAILED and counters.get(LOGIN_FAILED):
        rows, _ = stores.index.ledger.page(job.id, RowFilter(FAILED, Reason.LOGIN_FAILED), "", 1)
        job.error = f"could not sign in: {''.join(row.record.detail for row in rows)}"
    elif job.state == Job.FAILED and not job.error:
        job.error = "no seed could be read" + _first_cause(stores, job.id)
    give_verdict(stores, job, counters)


def give_verdict(stores: Stores, job: Job, counters: Mapping[str, int]) -> None:
    """Of the counters, only those of lost pages are read."""
    job.problems[:] = _problems(stores, job, counters) if job.state == Job.FINISHED else ()
    if job.state != Job.FINISHED:
        job.verdict = Job.UNSUCCESSFUL
    else:
        job.verdict = Job.INCOMPLETE if job.problems else Job.COMPLETE


def is_much(lost: int, kept: int) -> bool:
    return lost > kept or (lost >= _MANY_LOST and lost >= _LARGE_SHARE * (kept + lost))


def _problems(stores: Stores, job: Job, counters: Mapping[str, int]) -> list[str]:
    kept, problems = job.counts.indexed + job.counts.unchanged, []
    causes = Counter({n.removeprefix(LOST): c for n, c in counters.items() if n.startswith(LOST)})
    lost = causes.total()
    if not kept:
        problems.append(f"No page was kept{_first_cause(stores, job.id)}.")
    elif is_much(lost, kept):
        commonest = _meaning(min(causes, key=lambda reason: (-causes[reason], reason)))
        problems.append(
            f"{lost:,} of {kept + lost:,} pages could not be had, most often: {commonest}."
        )
    if held := job.changes.held_back:
        what = "1 change is" if held == 1 else f"{held:,} changes are"
        problems.append(f"{what} held back until confirmed or dropped; the stored pages stay.")
    return problems


def _first_cause(stores: Stores, job_id: str) -> str:
    """What became of the URL nearest to the seeds, as the end of a sentence."""
    pages = (stores.index.ledger.page(job_id, RowFilter(o), "", 50)[0] for o in (FAILED, SKIPPED))
    rows = [row.record for page in pages for row in page]
    for row in sorted(rows, key=lambda r: (r.reason in (Reason.REDIRECT, Reason.SITEMAP), r.depth)):
        return f": {row.url}: {_meaning(row.reason)} ({row.detail})".removesuffix(" ()")
    return ""


def _meaning(reason: str) -> str:
    return REASONS[reason].meaning if reason in REASONS else reason
