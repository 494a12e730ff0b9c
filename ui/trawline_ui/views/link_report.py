"""A job's links that are broken or not known to work, each with the pages that have it."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from trawline.crawl.reasons import REASONS
from trawline.rpc.json_format import enum_name, from_plain
from trawline.v1.api_pb2 import ListLinkProblemsRequest, ListLinkProblemsResponse
from trawline.v1.crawl_pb2 import Job
from trawline.v1.links_pb2 import LinkKind, LinkProblem
from trawline.wording import plural, sentence
from trawline_ui import address, fields
from trawline_ui.address import changed, link
from trawline_ui.connection import client
from trawline_ui.download import LINK_FILTERS, report_links
from trawline_ui.markup import draw, empty_state, facts, notice, outside_link, table, tag
from trawline_ui.views.ledger import explained, paging

OWN_VALUES = (*LINK_FILTERS, "pages_from")
_STATES = {"broken": "Broken", "unverified": "Could not be verified", "unchecked": "Not checked"}
_SITES = {"": "All", "internal": "On this site", "external": "To other sites"}
_KINDS = {"": "All"} | {k.lower(): k.replace("_", " ").capitalize() for k, _ in LinkKind.items()}
_PROBLEMS_SHOWN = 50
_PAGES_UNFOLDED = 3
_PAGES_OF_EACH = 50
_PAGES_OF_ONE = 500


def show(job: Job) -> None:
    chosen = {name: value for name in LINK_FILTERS if (value := address.text(name))}
    request = ListLinkProblemsRequest(
        job_id=job.id, limit=_PROBLEMS_SHOWN, cursor=address.text("cursor")
    )
    from_plain(request.filter, chosen)
    request.pages_limit = _PAGES_OF_ONE if request.filter.url else _PAGES_OF_EACH
    request.pages_offset = address.number("pages_from")
    report = client().calls.ListLinkProblems(request)
    if request.filter.url:
        draw(_one_target(report))
        return
    draw(_cautions(job, report), _states(report))
    _filters(report)
    draw(_list(job, report, chosen))


def _cautions(job: Job, report: ListLinkProblemsResponse) -> Markup:
    if not report.not_checked:
        return Markup()
    offers = [] if job.end_time else [link("Update the list", changed(cursor=""))]
    if not job.HasField("check"):
        offers.append(link("Check all of this site's links", address.to("/check", like=job.id)))
    return notice("neutral", " ".join(report.not_checked), facts(*offers) if offers else "")


def _states(report: ListLinkProblemsResponse) -> Markup:
    chosen = address.text("state") or "broken"
    chips = (
        link(
            label + tag("span.quiet", f"{getattr(report.totals, state):,}"),
            changed(state=state, problem="", cursor=""),
            ".chip" + ".chosen" * (state == chosen),
        )
        for state, label in _STATES.items()
    )
    return tag("nav.chips.states", *chips)


def _filters(report: ListLinkProblemsResponse) -> None:
    codes = sorted({*report.problem_counts, address.text("problem")} - {""})
    problems = {"": "All"} | {code: sentence(REASONS[code].meaning) for code in codes}
    fields.show(
        fields.text_box("Text in the link or its page", "text", "Filter by link or page"),
        fields.select("Problem", "problem", problems),
        fields.select("Links", "site", _SITES),
        fields.select("Kind", "kind", _KINDS),
        resets=["cursor"],
    )


def _list(job: Job, report: ListLinkProblemsResponse, chosen: Mapping[str, str]) -> Markup:
    if not report.problems:
        return _nothing(report, chosen)
    count = facts(plural(report.total, "link"), "Download as", *report_links(job.id, chosen))
    rows = ((_target(each), _why(each), _pages(each)) for each in report.problems)
    found = tag("div.report", table(("Link", "Problem", "Pages that have it"), rows))
    return count + found + paging(report.cursor)


def _nothing(report: ListLinkProblemsResponse, chosen: Mapping[str, str]) -> Markup:
    if chosen.keys() - {"state"}:
        clear = link("Clear the filters", changed(text="", problem="", site="", kind="", cursor=""))
        return empty_state("No link matches", clear)
    if chosen.get("state", "broken") != "broken":
        return empty_state("None")
    is_partial = report.not_checked or report.totals.unverified or report.totals.unchecked
    return empty_state("No broken link among those checked" if is_partial else "No broken links")


def _target(problem: LinkProblem) -> Markup:
    about = [enum_name(LinkKind, problem.kind).replace("_", " ").capitalize()] * bool(problem.kind)
    if problem.redirect:
        about.append(f"Redirects to {problem.redirect}")
    if not problem.url.startswith(("http://", "https://")):
        return tag("span", problem.url) + facts(*about)
    return explained(problem.url) + facts(outside_link(problem.url, "Open"), *about)


def _why(problem: LinkProblem) -> str:
    return sentence(problem.detail or REASONS[problem.problem].meaning)


def _pages(problem: LinkProblem) -> Markup:
    lines = list(_page_lines(problem))
    if len(lines) <= _PAGES_UNFOLDED:
        return Markup().join(lines) or tag("span.quiet", "None: the crawl started here")
    rest = lines[_PAGES_UNFOLDED:]
    if problem.page_count > len(lines):
        everything = f"All {problem.page_count:,} pages"
        rest.append(link(everything, changed(url=problem.url, cursor="")))
    more = tag("summary", plural(problem.page_count - _PAGES_UNFOLDED, "more page"))
    return Markup().join(lines[:_PAGES_UNFOLDED]) + tag("details", more, *rest)


def _page_lines(problem: LinkProblem) -> Iterable[Markup]:
    for page, text in zip(problem.pages, problem.texts, strict=True):
        yield tag("div.page", outside_link(page), text and tag("span.quiet.small", f" “{text}”"))


def _one_target(report: ListLinkProblemsResponse) -> Markup:
    back = tag("p", link("← All links", changed(url="", pages_from=""), ".back"))
    if not report.problems:
        return back + empty_state("This link is not in the report")
    problem = report.problems[0]
    shown = address.number("pages_from") + len(problem.pages)
    further = link("Next →", changed(pages_from=shown), ".button")
    return Markup().join(
        [
            back,
            tag("h2", outside_link(problem.url)),
            facts(_why(problem), plural(problem.page_count, "page")),
            *_page_lines(problem),
            tag("nav.paging", further if shown < problem.page_count else ""),
        ]
    )
