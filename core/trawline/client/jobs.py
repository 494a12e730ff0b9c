"""The client's methods that start, follow and control crawls and link checks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from trawline.client.paging import responses
from trawline.client.values import as_list
from trawline.crawl.written_rules import WrittenRules, read_rules
from trawline.rpc.json_format import from_plain
from trawline.rpc.service import Calls
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import Credentials, FormLogin, Job, UrlRecord, Webhook
from trawline.v1.links_pb2 import LinkProblem


class JobMethods:
    calls: Calls

    def submit(
        self,
        *urls: str | Iterable[str],
        collection: str = "",
        depth: int | Literal["all"] | None = None,
        scope: Literal["path", "host", "domain", "any"] = "host",
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        max_pages: int | None = None,
        rate: float | Literal["max"] | None = None,
        connections: int | None = None,
        credentials: Credentials | None = None,
        login: FormLogin | Mapping[str, object] | None = None,
        rules: WrittenRules = (),
        webhook: Webhook | None = None,
        force: bool = False,
        publish_signed_in: bool = False,
        **more_options: object,
    ) -> api.SubmitUrlResponse:
        """Start a crawl. `more_options` are the other fields of `CrawlOptions`."""
        request = api.SubmitUrlRequest(
            urls=[url for given in urls for url in as_list(given)],
            collection=collection,
            credentials=credentials,
            rules=read_rules(rules),
            webhook=webhook,
            force=force,
            publish_signed_in=publish_signed_in,
        )
        _add_login(request.credentials, login)
        patterns = {"include": as_list(include), "exclude": as_list(exclude)}
        limits = {"depth": depth, "max_pages": max_pages, "rate": rate, "connections": connections}
        from_plain(request.options, {"scope": scope, **patterns, **limits, **more_options})
        return self.calls.SubmitUrl(request)

    def crawl(self, *urls: str | Iterable[str], **options: Any) -> Job:
        """`submit`, and `wait` for the job."""
        return self.wait(self.submit(*urls, **options).job.id)

    def submit_check(
        self,
        *urls: str,
        ignore: Sequence[str] = (),
        skip_external: bool = False,
        skip_fragments: bool = False,
        credentials: Credentials | None = None,
        login: FormLogin | Mapping[str, object] | None = None,
        webhook: Webhook | None = None,
        **options: object,
    ) -> api.CheckLinksResponse:
        """Start a link check. `options` are those of `submit`, with no depth limit by default."""
        request = api.CheckLinksRequest(urls=urls, credentials=credentials, webhook=webhook)
        _add_login(request.credentials, login)
        skipped = {"skip_external": skip_external, "skip_fragments": skip_fragments}
        from_plain(request.check, {"ignore": as_list(ignore), **skipped})
        from_plain(request.options, {name: _listed(value) for name, value in options.items()})
        return self.calls.CheckLinks(request)

    def check(self, *urls: str, **options: Any) -> Job:
        """`submit_check`, and `wait` for the job. Its `links` has the totals."""
        return self.wait(self.submit_check(*urls, **options).job.id)

    def link_problems(
        self, job_id: str, state: str = "broken", **filters: object
    ) -> Iterator[LinkProblem]:
        """A check's or a crawl's links that are `broken`, `unverified` or `unchecked`, or `all`.

        `filters` are the other fields of `LinkFilter`.
        """
        request = api.ExportLinkProblemsRequest(job_id=job_id)
        from_plain(request.filter, {"state": state, **filters})
        for response in self.calls.ExportLinkProblems(request):
            yield from response.problems

    def status(self, job_id: str) -> Job:
        return self.calls.CheckStatus(api.CheckStatusRequest(job_id=job_id)).job

    def watch(self, job_id: str) -> Iterator[Job]:
        """The job now and each time it changes, until it has ended."""
        for update in self.calls.WatchStatus(api.WatchStatusRequest(job_id=job_id)):
            yield update.job

    def wait(self, job_id: str) -> Job:
        """Block until the job has ended."""
        *_, job = self.watch(job_id)
        return job

    def jobs(self, collection: str = "", limit: int = 0) -> Sequence[Job]:
        return self.calls.ListJobs(api.ListJobsRequest(collection=collection, limit=limit)).jobs

    def urls(
        self, job_id: str, outcome: str | None = None, reason: str = ""
    ) -> Iterator[UrlRecord]:
        """A job's whole ledger, or the rows with one outcome or reason."""
        request = api.ListUrlsRequest(job_id=job_id, reason=reason, limit=5000)
        from_plain(request, {"outcome": outcome})
        for response in responses(self.calls.ListUrls, request):
            yield from response.urls

    def explain(
        self, url: str, job_id: str = "", collection: str = "", *, brief: bool = False
    ) -> api.ExplainResponse:
        """`brief` looks for the pages that link to it only if the answer depends on them."""
        request = api.ExplainRequest(url=url, job_id=job_id, collection=collection, brief=brief)
        return self.calls.Explain(request)

    def pause(self, job_id: str) -> Job:
        return self.calls.PauseJob(api.PauseJobRequest(job_id=job_id)).job

    def resume(self, job_id: str) -> Job:
        return self.calls.ResumeJob(api.ResumeJobRequest(job_id=job_id)).job

    def cancel(self, job_id: str) -> Job:
        return self.calls.CancelJob(api.CancelJobRequest(job_id=job_id)).job

    def retry(self, job_id: str) -> Job:
        """Start a new job for the URLs that failed."""
        return self.calls.RetryJob(api.RetryJobRequest(job_id=job_id)).job

    def delete_job(self, job_id: str) -> None:
        self.calls.DeleteJob(api.DeleteJobRequest(job_id=job_id))

    def try_url(self, url: str, rules: WrittenRules = ()) -> api.TryUrlResponse:
        return self.calls.TryUrl(api.TryUrlRequest(url=url, rules=read_rules(rules)))


def _listed(value: object) -> object:
    return list(value) if isinstance(value, tuple | set) else value


def _add_login(credentials: Credentials, login: FormLogin | Mapping[str, object] | None) -> None:
    if login is not None:
        written = login if isinstance(login, FormLogin) else from_plain(FormLogin(), login)
        credentials.login.CopyFrom(written)
