"""The client's methods that refresh, schedule, rebuild and delete collections."""

import os
from collections.abc import Iterator, Mapping, Sequence

from trawline.client.paging import responses
from trawline.client.values import as_list
from trawline.crawl.written_rules import WrittenRules, read_rules
from trawline.rpc.json_format import from_plain, to_plain
from trawline.rpc.service import Calls
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import Credentials, Job


class CollectionMethods:
    calls: Calls

    def collections(self) -> Sequence[api.CollectionSummary]:
        return self.calls.ListCollections(api.ListCollectionsRequest()).collections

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
        request = api.RefreshCollectionRequest(
            collection=collection,
            full=full,
            credentials=credentials,
            variables=self._needed(collection, variables),
            publish_signed_in=publish_signed_in,
        )
        return self.calls.RefreshCollection(request)

    def saved_crawl(self, collection: str) -> api.GetSavedCrawlResponse:
        return self.calls.GetSavedCrawl(api.GetSavedCrawlRequest(collection=collection))

    def _needed(self, collection: str, variables: Mapping[str, str]) -> dict[str, str]:
        names = self.saved_crawl(collection).variables
        return {name: variables[name] for name in names if name in variables}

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
        request = api.SetScheduleRequest(
            collection=collection,
            variables=self._needed(collection, variables),
        )
        when = {"cron": cron, "every": every, "time_zone": time_zone}
        how = {"adaptive": adaptive, "longest_wait": longest_wait, "keep_jobs": keep_jobs}
        from_plain(request.schedule, {**when, **how})
        return self.calls.SetSchedule(request).status

    def unschedule(self, collection: str) -> None:
        self.calls.DeleteSchedule(api.DeleteScheduleRequest(collection=collection))

    def schedules(self, collection: str = "") -> Sequence[api.ScheduleStatus]:
        return self.calls.ListSchedules(api.ListSchedulesRequest(collection=collection)).schedules

    def held(self, job_id: str = "", collection: str = "") -> Iterator[api.HeldChange]:
        """The changes and removals that a job, or any job of a collection, is holding back."""
        request = api.ListHeldChangesRequest(job_id=job_id, collection=collection)
        for response in responses(self.calls.ListHeldChanges, request):
            yield from response.changes

    def confirm_removals(self, job_id: str, match: Sequence[str] = ()) -> Job:
        """Apply what a job held back: all of it, or for the pages that match a glob."""
        request = api.ConfirmRemovalsRequest(job_id=job_id, match=as_list(match))
        return self.calls.ConfirmRemovals(request).job

    def drop_held(self, job_id: str, match: Sequence[str] = ()) -> Job:
        """Forget what a job held back, and keep the stored pages."""
        request = api.DropHeldChangesRequest(job_id=job_id, match=as_list(match))
        return self.calls.DropHeldChanges(request).job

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

    def delete_collection(self, name: str) -> None:
        self.calls.DeleteCollection(api.DeleteCollectionRequest(collection=name))

    def delete_pages(self, collection: str, match: Sequence[str]) -> int:
        """Remove the pages whose URL matches a glob. Returns their number."""
        request = api.DeletePagesRequest(collection=collection, match=as_list(match))
        return self.calls.DeletePages(request).removed

    def recover_collections(self) -> Sequence[api.CollectionSummary]:
        return self.calls.RecoverCollections(api.RecoverCollectionsRequest()).collections
