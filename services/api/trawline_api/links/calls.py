"""The calls that read a job's link report."""

from collections.abc import Iterator

from trawline.crawl.reasons import REASONS
from trawline.errors import InvalidInput, quoted
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.links_pb2 import LinkFilter, LinkProblem
from trawline_api.jobs.control import job_view
from trawline_api.links.gaps import not_checked
from trawline_api.links.recent import report_of
from trawline_api.links.report import START, Report
from trawline_api.pages.streaming import within_size
from trawline_api.validation import checked_limit


def list_problems(
    stores: Stores, request: api.ListLinkProblemsRequest
) -> api.ListLinkProblemsResponse:
    record, wanted = stores.catalog.job(request.job_id), _checked_filter(request.filter)
    limit, pages = (checked_limit(n, 100, 1000) for n in (request.limit, request.pages_limit))
    if request.pages_offset < 0:
        raise InvalidInput(f"pages_offset must be 0 or more, not {request.pages_offset}")
    report = report_of(stores, record)
    found = report.problems(wanted, _place_of(request.cursor), limit + 1)
    problems = [report.with_pages(*each, pages, request.pages_offset) for each in found[:limit]]
    return api.ListLinkProblemsResponse(
        problems=problems,
        cursor=f"{problems[-1].state}:{problems[-1].url}" if len(found) > limit else "",
        total=sum(report.problem_counts(wanted).values()),
        totals=report.totals,
        problem_counts=report.problem_counts(LinkFilter(state=wanted.state)),
        not_checked=not_checked(job_view(stores, record)),
    )


def export_problems(
    stores: Stores, request: api.ExportLinkProblemsRequest
) -> Iterator[api.ExportLinkProblemsResponse]:
    record, wanted = stores.catalog.job(request.job_id), _checked_filter(request.filter)
    for problems in within_size(_every_problem(report_of(stores, record), wanted)):
        yield api.ExportLinkProblemsResponse(problems=problems)


def _every_problem(report: Report, wanted: LinkFilter) -> Iterator[LinkProblem]:
    after = START
    while found := report.problems(wanted, after):
        yield from (report.with_pages(*each) for each in found)
        after = found[-1][1].state, found[-1][1].url


def _checked_filter(wanted: LinkFilter) -> LinkFilter:
    if wanted.problem and wanted.problem not in REASONS:
        known = ", ".join(sorted(REASONS))
        raise InvalidInput(f"unknown problem {quoted(wanted.problem)}; the codes are {known}")
    return wanted


def _place_of(cursor: str) -> tuple[int, str]:
    state, colon, url = cursor.partition(":")
    if cursor and not (colon and state in map(str, LinkProblem.State.values())):
        raise InvalidInput("the cursor is not one that ListLinkProblems gave")
    return (int(state), url) if cursor else START
