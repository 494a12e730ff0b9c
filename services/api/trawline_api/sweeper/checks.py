"""How a link check ends: its totals and verdict, and the pruning of older checks."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from trawline.crawl.reasons import REASONS, Reason
from trawline.storage.ended_jobs import CHECKS
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline.v1.links_pb2 import PAGE, LinkFilter
from trawline.v1.pipeline_pb2 import JobRecord
from trawline.wording import plural
from trawline_api.sweeper.deletion import delete_job
from trawline_api.sweeper.verdict import is_much

if TYPE_CHECKING:
    from trawline_api.links.report import Report

KEPT_OF_ONE_SITE = 10
KEPT_IN_ALL = 100
# The site's owner may well mean these, so they are no trouble.
_MEANT = (Reason.ROBOTS, Reason.LOGIN_WALL, Reason.WRONG_TYPE)
# Unlike a depth limit, these leave links that were read unchecked.
_CUT_SHORT = (Reason.PAGE_LIMIT, Reason.HOST_LIMIT)


def conclude(stores: Stores, record: JobRecord) -> None:
    """In place of a crawl's verdict. Broken links are what a check is for, and no shortfall."""
    from trawline_api.links.recent import report_of  # It loads the HTML parser.

    job = record.job
    report = report_of(stores, record)
    job.links.CopyFrom(report.totals)
    if job.state == Job.FINISHED:
        job.problems[:] = _shortfalls(job, report)
        job.verdict = Job.INCOMPLETE if job.problems else Job.COMPLETE


def _shortfalls(job: Job, report: "Report") -> Iterator[str]:
    for seed in job.seeds:
        for _, problem in report.problems(LinkFilter(state=LinkFilter.UNVERIFIED, url=seed)):
            yield f"The seed {seed} could not be checked: {problem.detail}."
    unchecked = report.problem_counts(LinkFilter(state=LinkFilter.UNCHECKED))
    if count := sum(unchecked.get(limit, 0) for limit in _CUT_SHORT):
        yield f"The check stopped at a limit, with {plural(count, 'link')} not checked."
    own_pages = LinkFilter(state=LinkFilter.UNVERIFIED, site=LinkFilter.INTERNAL, kind=PAGE)
    causes = report.problem_counts(own_pages)
    lost = Counter({cause: count for cause, count in causes.items() if cause not in _MEANT})
    if is_much(lost.total(), job.counts.indexed):
        commonest = REASONS[min(lost, key=lambda cause: (-lost[cause], cause))].meaning
        pages = plural(lost.total(), "page")
        yield f"{pages} of the site could not be checked, most often: {commonest}."
    elif not job.counts.indexed:
        yield "No page was read for its links."


def clear_away(stores: Stores, record: JobRecord) -> None:
    """Only the report stays, and only that of the last few checks."""
    catalog = stores.catalog
    catalog.secrets.delete(record.job.id)
    catalog.refused_logins.delete(record.collection_id)
    ended = (each.job for each in catalog.ended_jobs.newest(CHECKS).values())
    kept = Counter[tuple[str, ...]]()
    for job in sorted(ended, key=lambda each: each.end_time, reverse=True):
        if kept[tuple(job.seeds)] < KEPT_OF_ONE_SITE and kept.total() < KEPT_IN_ALL:
            kept[tuple(job.seeds)] += 1
        else:
            delete_job(stores, job.id)
