"""What became of a job's URLs: outcomes by reason, and why."""

from collections.abc import Sequence

from markupsafe import Markup

from trawline.crawl.reasons import REASONS
from trawline.rpc.json_format import enum_name, from_plain
from trawline.v1.api_pb2 import (
    ExplainResponse,
    ListUrlsRequest,
    ListUrlsResponse,
)
from trawline.v1.crawl_pb2 import FAILED, INDEXED, PENDING, UNCHANGED, Job, Outcome, UrlRecord
from trawline.v1.links_pb2 import LinkKind, Referrer
from trawline.wording import sentence
from trawline_ui import address, advice, fields
from trawline_ui.address import changed, link
from trawline_ui.connection import client
from trawline_ui.markup import Tone, badge, draw, notice, outside_link, table, tag

_TONES: dict[int, Tone] = {INDEXED: "good", UNCHANGED: "good", FAILED: "bad", PENDING: "busy"}
_PAGE_SIZE = 100


def outcomes(job: Job) -> Markup:
    counts, is_check = job.counts, job.HasField("check")
    groups = [
        (INDEXED, "", counts.indexed, "Read for its links" if is_check else "Read and indexed", ""),
        (UNCHANGED, "", counts.unchanged, "The same as at the last crawl", ""),
        *((r.outcome, r.reason, r.count, *meaning_and_remedy(r.reason)) for r in job.reasons),
        (PENDING, "", counts.pending, "Waiting to be fetched or indexed", ""),
    ]
    rows = [
        (
            badge("Read", "good") if is_check and outcome == INDEXED else _badge(outcome),
            count,
            link(meaning, changed(outcome=enum_name(Outcome, outcome), reason=reason)),
            tag("span.quiet", remedy),
        )
        for outcome, reason, count, meaning, remedy in groups
        if count
    ]
    has_remedy = any(remedy for *_, remedy in groups)
    return table(("Outcome", "URLs", "Reason", "To change it" if has_remedy else ""), rows)


def urls(job: Job) -> Markup:
    response = _list(job, address.text("outcome"), address.text("reason"))
    listed = table(("URL", "Detail", "Reached from"), (_row(row, job) for row in response.urls))
    back = tag("p", link("← All outcomes", changed(outcome="", reason="", cursor="")))
    return back + listed + paging(response.cursor)


def explain(job: Job) -> None:
    fields.show(fields.text_box("URL to explain", "url", "Paste a URL"))
    url = address.text("url").strip()
    if not url:
        draw(tag("p.quiet", "Learn why a page is, or is not, in the index, and what to change."))
        return
    answer = client().explain(url, job_id=job.id)
    route = tag("ol.route", *(tag("li", explained(step)) for step in answer.route))
    rule, remedy = advice.rule_and_remedy(answer, job.options)
    details = {
        "Decided by": rule,
        "To change it": sentence(remedy),
        "Shown as": answer.duplicate_of and explained(answer.duplicate_of),
        "Reached through": route if answer.route else "",
        "Linked from": _referrers(answer),
    }
    standing = "Searchable. " if answer.searchable else "Not searchable. "
    verdict = "" if job.HasField("check") else tag("b", standing)
    tone: Tone = "good" if answer.searchable else "warn" if verdict else "neutral"
    draw(
        notice(tone, verdict, sentence(answer.summary)),
        tag("dl.details", *(tag("dt", k) + tag("dd", v) for k, v in details.items() if v)),
    )


def _referrers(answer: ExplainResponse) -> Markup:
    lines = [
        tag("div.page", explained(each.page), tag("span.quiet.small", _how_it_links(each)))
        for each in answer.referrers
    ]
    if answer.has_more_referrers:
        lines.append(tag("div.quiet", "There may be others."))
    return Markup().join(lines)


def _how_it_links(referrer: Referrer) -> str:
    kind = enum_name(LinkKind, referrer.kind).replace("_", " ") if referrer.kind else ""
    notes = (referrer.text and f"“{referrer.text}”", kind, "nofollow" * referrer.nofollow)
    return " " + ", ".join(filter(None, notes))


def _list(job: Job, outcome: str, reason: str) -> ListUrlsResponse:
    cursor = address.text("cursor")
    request = ListUrlsRequest(job_id=job.id, reason=reason, limit=_PAGE_SIZE, cursor=cursor)
    return client().calls.ListUrls(from_plain(request, {"outcome": outcome}))


def paging(next_cursor: str) -> Markup:
    links = []
    if address.text("cursor"):
        links.append(link("← First", changed(cursor=""), ".button"))
    if next_cursor:
        links.append(link("Next →", changed(cursor=next_cursor), ".button"))
    return tag("nav.paging", *links)


def _row(record: UrlRecord, job: Job) -> Sequence[object]:
    status = f"HTTP {record.status}" if record.status else ""
    detail = advice.deciding_option(record.reason, job.options) or record.detail
    detail = detail or status or meaning_and_remedy(record.reason)[0]
    parent = outside_link(record.parent) if record.parent else tag("span.quiet", "No page")
    return explained(record.url), detail, parent


def explained(url: str) -> Markup:
    return link(url, changed(tab="explain", url=url, outcome="", reason="", cursor=""))


def _badge(outcome: Outcome.ValueType) -> Markup:
    return badge(enum_name(Outcome, outcome).capitalize(), _TONES.get(outcome, "neutral"))


def meaning_and_remedy(code: str) -> tuple[str, str]:
    reason = REASONS[code]
    meaning = sentence(reason.meaning) if code in REASONS else code
    return meaning, sentence(advice.remedy(reason))
