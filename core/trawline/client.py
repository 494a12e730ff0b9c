"""The Python client."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import TracebackType
from typing import Any, Literal, Self

from trawline.crawl.written_rules import WrittenRules, read_rules
from trawline.export.formats import FORMATS
from trawline.rpc.json_format import from_plain, to_plain
from trawline.rpc.service import Calls
from trawline.settings import Settings
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import Credentials, FormLogin, Job, UrlRecord, Webhook
from trawline.v1.links_pb2 import LinkProblem


class Client:
    """Talks to an API: `trawline up`, or `trawline serve api` on a cluster.

    Results are the messages of `trawline.v1`, and failures are `trawline.errors.TrawlineError`.
    `calls` has every RPC with its own request message, for what the methods leave out.
    """

    calls: Calls

    def __init__(self, server: str | Calls = "", *, token: str = "", ca_file: str = "") -> None:
        """`server` is `host:port`. What is left out comes from the TRAWLINE_* settings."""
        if isinstance(server, str):
            from trawline.rpc.grpc_client import connect  # gRPC is slow to import.

            self.calls = connect(Settings.from_environment(), server, token, ca_file)
        else:
            self.calls = server

    @classmethod
    def local(cls, data: str | os.PathLike[str] | None = None, **settings: object) -> Self:
        """The embedded pipeline on a data folder, with no server to start.

        `settings` stand in for TRAWLINE_* variables, as in `processors="clean:page"`.
        """
        from trawline.rpc.local_client import start_local

        return cls(start_local({"data": data, **settings}))

    def close(self) -> None:
        self.calls.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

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
            urls=[url for given in urls for url in _as_list(given)],
            collection=collection,
            credentials=credentials,
            rules=read_rules(rules),
            webhook=webhook,
            force=force,
            publish_signed_in=publish_signed_in,
        )
        _add_login(request.credentials, login)
        patterns = {"include": _as_list(include), "exclude": _as_list(exclude)}
        limits = {"depth": depth, "max_pages": max_pages, "rate": rate, "connections": connections}
        from_plain(request.options, {"scope": scope, **patterns, **limits, **more_options})
        return self.calls.SubmitUrl(request)

    def crawl(self, *urls: str | Iterable[str], **options: Any) -> Job:
        """`submit`, and `wait` for the job."""
        return self.wait(self.submit(*urls, **options).job.id)

    def refresh(
        self,
        collection: str,
        *,
        full: bool = False,
        credentials: Credentials | None = None,
        variables: Mapping[str, str] = os.environ,
        publish_signed_in: bool = False,
    ) -> api.RefreshCollectionResponse:
        """Crawl a collection as it was last crawled. `full` sends no conditional request.

        Secrets that were given as `${NAME}` are read from `variables`, and no others are sent.
        """
        names = self.saved_crawl(collection).variables
        request = api.RefreshCollectionRequest(
            collection=collection,
            full=full,
            credentials=credentials,
            variables={name: variables[name] for name in names if name in variables},
            publish_signed_in=publish_signed_in,
        )
        return self.calls.RefreshCollection(request)

    def saved_crawl(self, collection: str) -> api.GetSavedCrawlResponse:
        return self.calls.GetSavedCrawl(api.GetSavedCrawlRequest(collection=collection))

    def update_crawl(self, collection: str, *urls: str, **options: object) -> None:
        """Change the seeds, or some fields of `CrawlOptions`, for the next refreshes."""
        request = api.UpdateSavedCrawlRequest(collection=collection, urls=urls)
        from_plain(request.options, to_plain(self.saved_crawl(collection).options) | options)
        self.calls.UpdateSavedCrawl(request)

    def schedule(
        self,
        collection: str,
        *,
        cron: str = "",
        every: str = "",
        time_zone: str = "",
        adaptive: bool = False,
        longest_wait: str = "",
        keep_jobs: int = 0,
        variables: Mapping[str, str] = os.environ,
    ) -> api.ScheduleStatus:
        """Have a collection refreshed by `cron`, in UTC or `time_zone`, or `every` such as `6h`.

        Secrets that were given as `${NAME}` are read from `variables`, and stored encrypted.
        """
        names = self.saved_crawl(collection).variables
        request = api.SetScheduleRequest(
            collection=collection,
            variables={name: variables[name] for name in names if name in variables},
        )
        when = {"cron": cron, "every": every, "time_zone": time_zone}
        how = {"adaptive": adaptive, "longest_wait": longest_wait, "keep_jobs": keep_jobs}
        from_plain(request.schedule, {**when, **how})
        return self.calls.SetSchedule(request).status

    def unschedule(self, collection: str) -> None:
        self.calls.DeleteSchedule(api.DeleteScheduleRequest(collection=collection))

    def schedules(self, collection: str = "") -> Sequence[api.ScheduleStatus]:
        return self.calls.ListSchedules(api.ListSchedulesRequest(collection=collection)).schedules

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
        from_plain(request.check, {"ignore": _as_list(ignore), **skipped})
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
        while True:
            response = self.calls.ListUrls(request)
            yield from response.urls
            if not response.cursor:
                return
            request.cursor = response.cursor

    def explain(self, url: str, job_id: str = "", collection: str = "") -> api.ExplainResponse:
        return self.calls.Explain(api.ExplainRequest(url=url, job_id=job_id, collection=collection))

    def pause(self, job_id: str) -> Job:
        return self.calls.PauseJob(api.PauseJobRequest(job_id=job_id)).job

    def resume(self, job_id: str) -> Job:
        return self.calls.ResumeJob(api.ResumeJobRequest(job_id=job_id)).job

    def cancel(self, job_id: str) -> Job:
        return self.calls.CancelJob(api.CancelJobRequest(job_id=job_id)).job

    def retry(self, job_id: str) -> Job:
        """Start a new job for the URLs that failed."""
        return self.calls.RetryJob(api.RetryJobRequest(job_id=job_id)).job

    def held(self, job_id: str = "", collection: str = "") -> Iterator[api.HeldChange]:
        """The changes and removals that a job, or any job of a collection, is holding back."""
        request = api.ListHeldChangesRequest(job_id=job_id, collection=collection)
        while True:
            response = self.calls.ListHeldChanges(request)
            yield from response.changes
            if not response.cursor:
                return
            request.cursor = response.cursor

    def confirm_removals(self, job_id: str, match: Sequence[str] = ()) -> Job:
        """Apply what a job held back: all of it, or for the pages that match a glob."""
        request = api.ConfirmRemovalsRequest(job_id=job_id, match=_as_list(match))
        return self.calls.ConfirmRemovals(request).job

    def drop_held(self, job_id: str, match: Sequence[str] = ()) -> Job:
        """Forget what a job held back, and keep the stored pages."""
        request = api.DropHeldChangesRequest(job_id=job_id, match=_as_list(match))
        return self.calls.DropHeldChanges(request).job

    def delete_job(self, job_id: str) -> None:
        self.calls.DeleteJob(api.DeleteJobRequest(job_id=job_id))

    def collections(self) -> Sequence[api.CollectionSummary]:
        return self.calls.ListCollections(api.ListCollectionsRequest()).collections

    def delete_collection(self, name: str) -> None:
        self.calls.DeleteCollection(api.DeleteCollectionRequest(collection=name))

    def delete_pages(self, collection: str, match: Sequence[str]) -> int:
        """Remove the pages whose URL matches a glob. Returns their number."""
        request = api.DeletePagesRequest(collection=collection, match=_as_list(match))
        return self.calls.DeletePages(request).removed

    def recover_collections(self) -> Sequence[api.CollectionSummary]:
        return self.calls.RecoverCollections(api.RecoverCollectionsRequest()).collections

    def search(
        self,
        query: str,
        *,
        all_words: bool = False,
        phrase: bool = False,
        regex: bool = False,
        match_case: bool = False,
        whole_word: bool = False,
        exact: bool = False,
        prefix: bool = False,
        limit: int = 10,
        **more: object,
    ) -> api.SearchResponse:
        """`more` are the other fields of `SearchRequest`: filters, paging and the time budget."""
        modes = {"all_words": all_words, "phrase": phrase, "regex": regex, "prefix": prefix}
        strictness = {"match_case": match_case, "whole_word": whole_word, "exact": exact}
        values: Mapping[str, object] = {"query": query, "limit": limit, **modes, **strictness}
        return self.calls.Search(from_plain(api.SearchRequest(), {**values, **more}))

    def create_key(
        self,
        collections: Sequence[str],
        origins: Sequence[str],
        *,
        rate: float = 0,
        publish_signed_in: bool = False,
    ) -> api.CreateKeyResponse:
        """Make a search key for a public page. Only this response holds the `key` itself."""
        request = api.CreateKeyRequest(
            collections=_as_list(collections),
            origins=_as_list(origins),
            rate=rate,
            publish_signed_in=publish_signed_in,
        )
        return self.calls.CreateKey(request)

    def list_keys(self) -> Sequence[api.SearchKey]:
        return self.calls.ListKeys(api.ListKeysRequest()).keys

    def revoke_key(self, key_or_id: str) -> None:
        self.calls.RevokeKey(api.RevokeKeyRequest(id=key_or_id))

    def search_box(self) -> api.GetSearchBoxResponse:
        return self.calls.GetSearchBox(api.GetSearchBoxRequest())

    def words(
        self,
        *,
        job_id: str = "",
        url: str = "",
        collection: str = "",
        sort: Literal["count", "alpha"] = "count",
        limit: int = 0,
    ) -> api.CountWordsResponse:
        request = api.CountWordsRequest(job_id=job_id, url=url, collection=collection)
        return self.calls.CountWords(from_plain(request, {"sort": sort, "limit": limit}))

    def page(self, url: str, collection: str = "", parts: api.PageParts | None = None) -> api.Page:
        request = api.GetPageRequest(url=url, collection=collection, parts=parts)
        return self.calls.GetPage(request).page

    def pages(
        self,
        collection: str = "",
        *,
        since: str = "",
        parts: api.PageParts | None = None,
        duplicates: bool = False,
    ) -> Iterator[api.Page]:
        """A collection's pages, streamed. `since` is a job's id."""
        request = api.ExportRequest(
            collection=collection, since_job_id=since, parts=parts, duplicates=duplicates
        )
        for response in self.calls.Export(request):
            yield from response.pages

    def table(self, collection: str = "", *, since: str = "", duplicates: bool = False) -> Any:
        """A collection as a `pyarrow.Table`, with the columns of its Parquet export."""
        from trawline.export.parquet import arrow_table  # Slow to import.

        parts = api.PageParts(**dict.fromkeys(FORMATS["parquet"].parts, True))
        return arrow_table(self.pages(collection, since=since, parts=parts, duplicates=duplicates))

    def changes(
        self,
        collection: str = "",
        *,
        after: str = "",
        parts: api.PageParts | None = None,
        duplicates: bool = False,
        chunks: bool = False,
        chunk_size: int = 0,
    ) -> Iterator[api.Change]:
        """What to put and delete to keep a copy in step. `after` is the last change's cursor.

        Each change has a `page`, or with `chunks` a `chunk`.
        """
        request = api.ListChangesRequest(
            collection=collection, after=after, parts=parts, duplicates=duplicates, chunks=chunks
        )
        from_plain(request, {"chunk_size": chunk_size})
        for response in self.calls.ListChanges(request):
            yield from response.changes

    def export(
        self,
        collection: str,
        format: str,
        to: str | os.PathLike[str],
        *,
        since: str = "",
        duplicates: bool = False,
        chunk_size: int = 0,
    ) -> int:
        """Write a collection to a path, `-` or an fsspec URL. Returns the number of pages."""
        from trawline.export import export

        def pages(parts: api.PageParts) -> Iterator[api.Page]:
            return self.pages(collection, since=since, parts=parts, duplicates=duplicates)

        return export(pages, format, os.fspath(to), chunk_size)

    def try_url(self, url: str, rules: WrittenRules = ()) -> api.TryUrlResponse:
        return self.calls.TryUrl(api.TryUrlRequest(url=url, rules=read_rules(rules)))

    def replay(
        self,
        collection: str = "",
        *,
        since_time: float = 0,
        rules: WrittenRules | None = None,
        semantic: bool | None = None,
    ) -> api.ReplayResponse:
        """Rebuild documents from stored pages, with new rules if given, and wait until done."""
        request = api.ReplayRequest(
            collection=collection,
            since_time=since_time,
            semantic=semantic,
            replace_rules=rules is not None,
            rules=read_rules(() if rules is None else rules),
        )
        *_, last = self.calls.Replay(request)
        return last

    def system(self) -> api.GetSystemResponse:
        return self.calls.GetSystem(api.GetSystemRequest())


def _as_list(values: Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _listed(value: object) -> object:
    return list(value) if isinstance(value, tuple | set) else value


def _add_login(credentials: Credentials, login: FormLogin | Mapping[str, object] | None) -> None:
    if login is not None:
        written = login if isinstance(login, FormLogin) else from_plain(FormLogin(), login)
        credentials.login.CopyFrom(written)
