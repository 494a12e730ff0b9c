"""Why a page is, or is not, in the index."""

from collections import Counter
from collections.abc import Sequence

from trawline.crawl.documents import is_searchable
from trawline.crawl.links import new_row
from trawline.crawl.reasons import REASONS, Reason
from trawline.crawl.scope import Scope
from trawline.crawl.urls import fingerprint, host_of, hostname, registered_domain
from trawline.errors import NotFound
from trawline.rpc.json_format import enum_name
from trawline.search.query import AllOf, Lookup
from trawline.storage.ended_jobs import newest_first
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ExplainRequest, ExplainResponse
from trawline.v1.crawl_pb2 import FAILED, PENDING, SKIPPED, CrawlOptions, Job, UrlRecord
from trawline.v1.links_pb2 import IMAGE, PAGE, SCRIPT, STYLE_SHEET, Referrer
from trawline.v1.pipeline_pb2 import Document, JobRecord, Link
from trawline_api.jobs.history import latest_rows, scope_roots, with_retried_jobs
from trawline_api.links.referrers import add_referrers
from trawline_api.validation import page_address

# Of one collection, and of all.
_JOBS_SEARCHED, _RECENT_JOBS = 500, 100
_COLLECTIONS_SEARCHED = 5
_LONGEST_ROUTE = 1000
_KINDS = {IMAGE: "an image", SCRIPT: "a script", STYLE_SHEET: "a style sheet"}


def explain(stores: Stores, request: ExplainRequest) -> ExplainResponse:
    url = page_address(request.url)
    jobs, response = _jobs(stores, request, url), ExplainResponse(url=url)
    job, row = _latest_to_meet(stores, jobs, url)
    job = job or _nearest_job(stores, jobs, url)
    if not (row and request.brief):
        add_referrers(stores, job, response)
    if row:
        response.record.CopyFrom(row)
        response.route.extend(_route(stores, job, row))
        _explain_row(response, row, job.job)
    else:
        _explain_absence(stores, job, response)
    response.job_id, response.collection = job.job.id, job.job.collection
    if not job.job.HasField("check"):
        [document] = stores.index.documents.get([(job.collection_id, url)])
        _add_standing(response, document, was_kept=bool(row and row.outcome not in _NOT_KEPT))
    return response


_NOT_KEPT = (PENDING, SKIPPED, FAILED)


def _jobs(stores: Stores, request: ExplainRequest, url: str) -> list[JobRecord]:
    if request.job_id:
        return with_retried_jobs(stores, stores.catalog.job(request.job_id))
    collection_id = request.collection and stores.catalog.collection(request.collection).id
    jobs = stores.catalog.jobs(collection_id, _JOBS_SEARCHED if collection_id else _RECENT_JOBS)
    if len(jobs) == _RECENT_JOBS and not collection_id:
        jobs = newest_first({record.job.id: record for record in jobs + _jobs_on_host(stores, url)})
    if not jobs:
        raise NotFound("there are no jobs yet; start one with `trawline crawl URL`")
    # A check indexes nothing, so it answers only for a host that has not been crawled.
    crawls = [record for record in jobs if not record.job.HasField("check")]
    is_crawled = any(host_of(url) in map(host_of, record.job.seeds) for record in crawls)
    return crawls if is_crawled else jobs


def _jobs_on_host(stores: Stores, url: str) -> list[JobRecord]:
    """Those of the collections that have most pages of the host, or its name, however old."""
    catalog, host = stores.catalog, host_of(url)
    on_host = Lookup(AllOf(()), {"host": host}, limit=0, facets=True)
    pages = Counter(stores.index.documents.search(on_host).facets.get("collection", {}))
    ids = {id_ for id_, _ in pages.most_common(_COLLECTIONS_SEARCHED)}
    ids.update(named.id for named in catalog.collection_names.get_many([host]).values())
    return [record for id_ in ids for record in catalog.jobs(id_, _JOBS_SEARCHED)]


def _latest_to_meet(
    stores: Stores, jobs: list[JobRecord], url: str
) -> tuple[JobRecord | None, UrlRecord | None]:
    rows = stores.index.ledger.get([(record.job.id, url) for record in jobs])
    for record, row in zip(jobs, rows, strict=True):
        if row:
            return record, row.record
        if not record.job.end_time and (
            entry := stores.state.entry(record.job.id, fingerprint(url))
        ):
            return record, new_row(record.job.id, Link.FromString(entry), PENDING).record
    return None, None


def _route(stores: Stores, job: JobRecord, row: UrlRecord) -> list[str]:
    route, jobs = [row.url], with_retried_jobs(stores, job)
    while row.parent and row.parent not in route and len(route) < _LONGEST_ROUTE:
        route.append(row.parent)
        if not (parent := latest_rows(stores, jobs, [row.parent]).get(row.parent)):
            break
        row = parent.record
    return route[::-1]


def _explain_row(response: ExplainResponse, row: UrlRecord, job: Job) -> None:
    if row.outcome == PENDING:
        response.summary = "It is waiting for its turn."
    elif row.reason == Reason.CHECKED:
        response.summary = "It answered the check."
    elif row.outcome in _NOT_KEPT:
        reason = REASONS[row.reason]
        response.summary = f"{'Failed' if row.outcome == FAILED else 'Skipped'}: {reason.meaning}."
        _decided_by(response, reason, row.detail)
    else:
        done = "It was read for its links." if job.HasField("check") else "It was indexed."
        response.summary, response.rule = done, row.detail


def _nearest_job(stores: Stores, jobs: list[JobRecord], url: str) -> JobRecord:
    candidates = _nearest(jobs, url)[:10]
    return next((job for job in candidates if _scope(stores, job).contains(url)), candidates[0])


def _explain_absence(stores: Stores, job: JobRecord, response: ExplainResponse) -> None:
    url, scope, referrers = response.url, _scope(stores, job), response.referrers
    options = job.job.options
    if job.job.HasField("check") and referrers:
        response.summary = "It was not requested: the check's options or limits left it out."
    elif referrers and all(referrer.kind != PAGE for referrer in referrers):
        kind = _KINDS.get(referrers[0].kind, "a file")
        response.summary = f"It was never queued: pages only load it, as {kind}."
        response.remedy = "a link check asks about it"
    elif not scope.contains(url):
        response.summary = "It was never queued: it is outside the job's scope."
        response.rule = f"--scope {enum_name(CrawlOptions.Scope, options.scope)}"
        wider = (CrawlOptions.HOST, CrawlOptions.DOMAIN, CrawlOptions.ANY)
        enough = next(kind for kind in wider if _scope(stores, job, kind).contains(url))
        name, response.wider_scope = enum_name(CrawlOptions.Scope, enough), enough
        response.remedy = f"use --scope {name}, or add it as a seed"
    elif objection := scope.objection(url, 1):
        response.summary = f"It was never queued: it {objection[0].meaning}."
        _decided_by(response, *objection)
    elif referrers and job.job.end_time:
        response.summary = f"It was never queued: {_why_not_followed(referrers)}."
        response.remedy = "add it as a seed"
    else:
        response.summary = "It was never queued: no page that was read links to it."
        _add_what_cut_it_short(response, job.job)


def _why_not_followed(referrers: Sequence[Referrer]) -> str:
    if all(referrer.nofollow or referrer.kind != PAGE for referrer in referrers):
        return "every link to it is nofollow"
    return "this job did not follow the links of the pages that link to it"


def _nearest(jobs: list[JobRecord], url: str) -> list[JobRecord]:
    """The jobs with a seed on this host, or else in this domain, or else all."""
    for place in (host_of, lambda own: registered_domain(hostname(own))):
        if near := [job for job in jobs if place(url) in map(place, job.job.seeds)]:
            return near
    return jobs


def _scope(
    stores: Stores, job: JobRecord, kind: CrawlOptions.Scope.ValueType | None = None
) -> Scope:
    options = CrawlOptions()
    options.CopyFrom(job.job.options)
    options.scope = options.scope if kind is None else kind
    return Scope(options, scope_roots(stores, job))


def _decided_by(response: ExplainResponse, reason: Reason, rule: str) -> None:
    response.reason, response.rule, response.remedy = reason, rule, reason.remedy


def _add_what_cut_it_short(response: ExplainResponse, job: Job) -> None:
    limits = {
        "page_limit": f"--max-pages {job.options.max_pages}",
        "host_limit": f"--max-pages-per-host {job.options.max_pages_per_host}",
        "depth_limit": f"--depth {job.options.depth}",
    }
    if not job.end_time:
        response.rule, response.remedy = "the job has not ended", "wait for it"
    elif met := next((counted.reason for counted in job.reasons if counted.reason in limits), ""):
        _decided_by(response, REASONS[met], f"{limits[met]} left pages unread that may link to it")
    else:
        also = ", or turn the sitemaps option on" if job.options.depth > 0 else ""
        response.remedy = f"add it as a seed{also}"


def _add_standing(response: ExplainResponse, document: Document | None, was_kept: bool) -> None:
    response.searchable = bool(document and is_searchable(document))
    if document and document.duplicate_of:
        response.duplicate_of = document.duplicate_of
        response.summary += f" Search shows {document.duplicate_of} instead, which it duplicates."
    elif response.searchable and not was_kept:
        response.summary += " The copy from an earlier job is still in the index."
    elif document and document.absent and document.change_time:
        response.summary += " It has been removed from the index."
    elif was_kept and not response.searchable:
        response.summary += " It is no longer in the index."
