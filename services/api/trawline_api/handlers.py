"""The API's calls. gRPC, HTTP and the embedded command line all come here."""

from collections.abc import Callable, Iterator
from functools import partial

from trawline.runtime.worker_settings import CALL, noted_settings, values_of
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Collection, Entry, Fetched
from trawline_api.collections import listing, settings
from trawline_api.jobs import control, held, refresh, submit
from trawline_api.jobs.prefixes import takes_job_prefix
from trawline_api.keys import records as keys
from trawline_api.links.submit import submit_check
from trawline_api.pages import lookup
from trawline_api.schedules import records as schedules
from trawline_api.sweeper import requests
from trawline_api.validation import checked_limit

# Fetches and parses one page. The command line supplies it, since it spans two other services.
Preview = Callable[[submit.Draft, Collection], tuple[Fetched, Entry]]


class Handlers:
    """Modules that are slow to import are imported by the calls that need them."""

    def __init__(self, stores: Stores, preview: Preview, at_terminal: bool = False) -> None:
        """`at_terminal`: the caller is this machine's user, whose own seeds may be private."""
        self._stores = stores
        self._preview = preview
        self._at_terminal = at_terminal
        # Set while no pipeline runs, when an unfinished job can only be an interrupted one.
        self.resume_interrupted = False
        # Set while the search port is open.
        self.search_address = ""

    def SubmitUrl(self, request: api.SubmitUrlRequest) -> api.SubmitUrlResponse:
        return submit.submit(self._stores, request, self._at_terminal, self.resume_interrupted)

    def RefreshCollection(
        self, request: api.RefreshCollectionRequest
    ) -> api.RefreshCollectionResponse:
        return refresh.refresh(self._stores, request, self._at_terminal, self.resume_interrupted)

    def GetSavedCrawl(self, request: api.GetSavedCrawlRequest) -> api.GetSavedCrawlResponse:
        return settings.describe_settings(self._stores, request.collection)

    def UpdateSavedCrawl(
        self, request: api.UpdateSavedCrawlRequest
    ) -> api.UpdateSavedCrawlResponse:
        settings.update_settings(self._stores, request, self._at_terminal)
        return api.UpdateSavedCrawlResponse()

    def SetSchedule(self, request: api.SetScheduleRequest) -> api.SetScheduleResponse:
        return api.SetScheduleResponse(status=schedules.set_schedule(self._stores, request))

    def DeleteSchedule(self, request: api.DeleteScheduleRequest) -> api.DeleteScheduleResponse:
        schedules.delete_schedule(self._stores.catalog, request.collection)
        return api.DeleteScheduleResponse()

    def ListSchedules(self, request: api.ListSchedulesRequest) -> api.ListSchedulesResponse:
        found = schedules.list_schedules(self._stores, request.collection)
        return api.ListSchedulesResponse(schedules=found)

    def CheckLinks(self, request: api.CheckLinksRequest) -> api.CheckLinksResponse:
        return submit_check(self._stores, request, self._at_terminal)

    @takes_job_prefix
    def ListLinkProblems(
        self, request: api.ListLinkProblemsRequest
    ) -> api.ListLinkProblemsResponse:
        from trawline_api.links.calls import list_problems

        return list_problems(self._stores, request)

    @takes_job_prefix
    def ExportLinkProblems(
        self, request: api.ExportLinkProblemsRequest
    ) -> Iterator[api.ExportLinkProblemsResponse]:
        from trawline_api.links.calls import export_problems

        return export_problems(self._stores, request)

    @takes_job_prefix
    def CheckStatus(self, request: api.CheckStatusRequest) -> api.CheckStatusResponse:
        return api.CheckStatusResponse(job=control.status(self._stores, request.job_id))

    @takes_job_prefix
    def WatchStatus(self, request: api.WatchStatusRequest) -> Iterator[api.WatchStatusResponse]:
        for job in control.watch(self._stores, request.job_id):
            yield api.WatchStatusResponse(job=job)

    def ListJobs(self, request: api.ListJobsRequest) -> api.ListJobsResponse:
        catalog = self._stores.catalog
        collection_id = request.collection and catalog.collection(request.collection).id
        records = catalog.jobs(collection_id, checked_limit(request.limit, 2**31, 2**31))
        return api.ListJobsResponse(jobs=[control.job_view(self._stores, r) for r in records])

    @takes_job_prefix
    def ListUrls(self, request: api.ListUrlsRequest) -> api.ListUrlsResponse:
        return control.list_urls(self._stores, request)

    @takes_job_prefix
    def Explain(self, request: api.ExplainRequest) -> api.ExplainResponse:
        from trawline_api.jobs.explain import explain

        return explain(self._stores, request)

    @takes_job_prefix
    def PauseJob(self, request: api.PauseJobRequest) -> api.PauseJobResponse:
        job = control.change_state(self._stores, request.job_id, Job.PAUSED, "paused")
        return api.PauseJobResponse(job=job)

    @takes_job_prefix
    def ResumeJob(self, request: api.ResumeJobRequest) -> api.ResumeJobResponse:
        return api.ResumeJobResponse(job=control.resume(self._stores, request.job_id))

    @takes_job_prefix
    def CancelJob(self, request: api.CancelJobRequest) -> api.CancelJobResponse:
        return api.CancelJobResponse(job=requests.cancel(self._stores, request.job_id))

    @takes_job_prefix
    def RetryJob(self, request: api.RetryJobRequest) -> api.RetryJobResponse:
        return api.RetryJobResponse(job=submit.retry(self._stores, request.job_id))

    @takes_job_prefix
    def ListHeldChanges(self, request: api.ListHeldChangesRequest) -> api.ListHeldChangesResponse:
        return held.list_held(self._stores, request)

    @takes_job_prefix
    def ConfirmRemovals(self, request: api.ConfirmRemovalsRequest) -> api.ConfirmRemovalsResponse:
        job = held.decide(self._stores, request.job_id, request.match, confirm=True)
        return api.ConfirmRemovalsResponse(job=job)

    @takes_job_prefix
    def DropHeldChanges(self, request: api.DropHeldChangesRequest) -> api.DropHeldChangesResponse:
        job = held.decide(self._stores, request.job_id, request.match, confirm=False)
        return api.DropHeldChangesResponse(job=job)

    @takes_job_prefix
    def DeleteJob(self, request: api.DeleteJobRequest) -> api.DeleteJobResponse:
        if name := listing.collection_held_only_by(self._stores, request.job_id):
            requests.delete_collection(self._stores, name)
        else:
            requests.delete_job(self._stores, request.job_id)
        return api.DeleteJobResponse()

    def ListCollections(self, request: api.ListCollectionsRequest) -> api.ListCollectionsResponse:
        return api.ListCollectionsResponse(collections=listing.list_collections(self._stores))

    def DeleteCollection(
        self, request: api.DeleteCollectionRequest
    ) -> api.DeleteCollectionResponse:
        requests.delete_collection(self._stores, request.collection)
        return api.DeleteCollectionResponse()

    def DeletePages(self, request: api.DeletePagesRequest) -> api.DeletePagesResponse:
        removed = requests.delete_pages(self._stores, request.collection, request.match)
        return api.DeletePagesResponse(removed=removed)

    def RecoverCollections(
        self, request: api.RecoverCollectionsRequest
    ) -> api.RecoverCollectionsResponse:
        from trawline_api.sweeper.recovery import recover_collections

        return api.RecoverCollectionsResponse(collections=recover_collections(self._stores))

    def Search(self, request: api.SearchRequest) -> api.SearchResponse:
        from trawline_api.search.queues import in_turn
        from trawline_api.search.run import search

        return in_turn(request, partial(search, self._stores))

    def CreateKey(self, request: api.CreateKeyRequest) -> api.CreateKeyResponse:
        return keys.create_key(self._stores.catalog, request)

    def ListKeys(self, request: api.ListKeysRequest) -> api.ListKeysResponse:
        return api.ListKeysResponse(keys=keys.list_keys(self._stores.catalog))

    def RevokeKey(self, request: api.RevokeKeyRequest) -> api.RevokeKeyResponse:
        keys.revoke_key(self._stores.catalog, request.id)
        return api.RevokeKeyResponse()

    def GetSearchBox(self, request: api.GetSearchBoxRequest) -> api.GetSearchBoxResponse:
        from trawline_api.box.script import script_text

        return api.GetSearchBoxResponse(script=script_text(), address=self.search_address)

    @takes_job_prefix
    def CountWords(self, request: api.CountWordsRequest) -> api.CountWordsResponse:
        return lookup.count_words(self._stores, request)

    def GetPage(self, request: api.GetPageRequest) -> api.GetPageResponse:
        from trawline_api.pages.parts import get_page
        from trawline_api.search.queues import in_turn

        return in_turn(request.mark, lambda _: get_page(self._stores, request))

    @takes_job_prefix
    def Export(self, request: api.ExportRequest) -> Iterator[api.ExportResponse]:
        from trawline_api.pages.export import export

        return export(self._stores, request)

    def ListChanges(self, request: api.ListChangesRequest) -> Iterator[api.ListChangesResponse]:
        from trawline_api.pages.chunk_feed import list_chunk_changes
        from trawline_api.pages.export import list_changes

        return (list_chunk_changes if request.chunks else list_changes)(self._stores, request)

    def TryUrl(self, request: api.TryUrlRequest) -> api.TryUrlResponse:
        from trawline_api.pages.parts import to_page

        rules = request.rules
        if request.collection and not rules:
            rules = self._stores.catalog.collection(request.collection).rules
        crawl = api.SubmitUrlRequest(
            url=request.url, options=request.options, credentials=request.credentials, rules=rules
        )
        draft = submit.draft_job(self._stores, crawl, self._at_terminal)
        name = request.collection or draft.record.job.collection
        fetched, entry = self._preview(draft, Collection(name=name, rules=rules))
        response = api.TryUrlResponse(record=entry.row.record)
        if entry.document.content:
            parts = api.PageParts(markdown=True, links=True)
            response.page.CopyFrom(to_page(entry.document, name, fetched, parts))
        return response

    def Replay(self, request: api.ReplayRequest) -> Iterator[api.ReplayResponse]:
        return requests.replay(self._stores, request)

    def ListDeadLetters(self, request: api.ListDeadLettersRequest) -> api.ListDeadLettersResponse:
        from trawline.runtime.dead_letters import waiting_letters

        letters = api.ListDeadLettersResponse()
        letters.letters.extend(dead.letter for dead in waiting_letters(self._stores.log))
        return letters

    def RetryDeadLetters(
        self, request: api.RetryDeadLettersRequest
    ) -> api.RetryDeadLettersResponse:
        from trawline_api.sweeper.dead_letter_retry import retry_dead_letters

        return api.RetryDeadLettersResponse(retried=retry_dead_letters(self._stores, request.ids))

    def GetSystem(self, request: api.GetSystemRequest) -> api.GetSystemResponse:
        from trawline_api.system import describe

        return describe(self._stores)

    def GetSettings(self, request: api.GetSettingsRequest) -> api.GetSettingsResponse:
        own = values_of(self._stores.settings, [CALL])
        return api.GetSettingsResponse(settings=noted_settings(self._stores.state) | own)

    def close(self) -> None:
        self._stores.close()
