"""A job's link problems in words."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import route_of
from trawline.rpc.json_format import enum_name
from trawline.v1.api_pb2 import ExplainResponse
from trawline.v1.crawl_pb2 import Job
from trawline.v1.links_pb2 import PAGE, LinkKind, LinkProblem, LinkTotals
from trawline.wording import plural

_HEADINGS = {
    LinkProblem.BROKEN: "Broken",
    LinkProblem.UNVERIFIED: "Could not be verified",
    LinkProblem.UNCHECKED: "Not requested",
}


def problem_lines(problems: Iterable[LinkProblem], most_pages: int | None = None) -> Iterator[str]:
    """`most_pages` shortens the lists of the links that are not known to be broken."""
    state = None
    for problem in _merged(problems):
        if problem.state != state:
            state = problem.state
            yield f"== {_HEADINGS[state]}"
        yield problem.url + _kind_in_words(problem.kind)
        yield f"  {problem.detail}" + (f" (at {problem.redirect})" if problem.redirect else "")
        shown = problem.pages[: None if state == LinkProblem.BROKEN else most_pages]
        for page, text in zip(shown, problem.texts, strict=False):
            yield f"  on {page}{_quoted(text)}"
        if more := problem.page_count - len(shown):
            yield f"  and on {plural(more, 'more page')}"
        yield ""


def _merged(problems: Iterable[LinkProblem]) -> Iterator[LinkProblem]:
    """The links to many places in one page that fails are one thing to mend."""
    for (url, *_), group in groupby(problems, _cause):
        first, *others = group
        if others:
            places = {
                p: t
                for each in (*others, first)
                for p, t in zip(each.pages, each.texts, strict=True)
            }
            first.url = f"{url} ({len(others) + 1:,} links, which differ in their fragments)"
            first.pages[:], first.page_count = sorted(places), len(places)
            first.texts[:] = [places[page] for page in first.pages]
        yield first


def _cause(problem: LinkProblem) -> tuple[str, str, int]:
    is_own = problem.problem == Reason.MISSING_FRAGMENT or route_of(problem.url)
    return problem.url if is_own else problem.url.partition("#")[0], problem.detail, problem.state


def totals_in_words(job: Job, totals: LinkTotals) -> str:
    counts = [plural(totals.broken, "broken link") if totals.broken else "No broken link found"]
    counts += [f"{totals.unverified:,} could not be verified"] if totals.unverified else []
    counts += [f"{totals.unchecked:,} not requested"] if totals.unchecked else []
    read = f" {plural(totals.links, 'link')} read from {plural(totals.pages, 'page')}."
    return f"{', '.join(counts)}.{read if job.HasField('check') else ''}"


def referrer_lines(response: ExplainResponse) -> Iterator[str]:
    for link in response.referrers:
        nofollow = " (nofollow)" if link.nofollow else ""
        yield link.page + _quoted(link.text) + _kind_in_words(link.kind) + nofollow
    if response.referrers and response.has_more_referrers:
        yield "and perhaps others"


def _kind_in_words(kind: LinkKind.ValueType) -> str:
    return "" if kind == PAGE else f" ({enum_name(LinkKind, kind).replace('_', ' ')})"


def _quoted(text: str) -> str:
    return f' "{text}"' if text else ""
