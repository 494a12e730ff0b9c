"""The API's calls on a data folder, with the pipeline running for those that need it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

from trawline.rpc.local_channel import STARTING_JOBS
from trawline.rpc.service import SERVICE, Calls, is_read_only
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import Job
from trawline_cli.on_demand import OnDemand
from trawline_cli.settings_checks import Superseded
from trawline_cli.wiring import handlers_for

# These read no page again, so another process's settings are no reason to refuse them.
_ENDING_WORK = frozenset(
    {"CancelJob", "DeleteJob", "DeleteCollection", "DropHeldChanges", "RecoverCollections"}
)
# Like the calls that only read, these are done once they return.
_WITHOUT_PIPELINE = frozenset(
    {"PauseJob", "TryUrl", "CreateKey", "RevokeKey", "SetSchedule", "DeleteSchedule"}
    | {"UpdateSavedCrawl"}
)


def local_calls(stores: Stores, at_terminal: bool) -> Calls:
    return cast(Calls, _LocalCalls(stores, at_terminal))


class _LocalCalls:
    def __init__(self, stores: Stores, at_terminal: bool) -> None:
        self._handlers = handlers_for(stores, at_terminal)
        self._pipeline = OnDemand(stores)

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        call: Callable[[Any], Any] = getattr(self._handlers, name)
        if name in STARTING_JOBS:
            return partial(self._start_job, call)
        if name in _WITHOUT_PIPELINE or is_read_only(SERVICE.methods_by_name[name]):
            return call
        return partial(self._offline, call, name not in _ENDING_WORK)

    def _start_job(self, call: Callable[[Any], Any], request: Any) -> Any:
        with self._pipeline.running() as is_alone:
            self._handlers.resume_interrupted = is_alone
            response = call(request)
            if response.job.state == Job.PAUSED:  # The same crawl, which Ctrl-C stopped.
                resumed = self._handlers.ResumeJob(api.ResumeJobRequest(job_id=response.job.id))
                response.job.CopyFrom(resumed.job)
            self._pipeline.see_through(response.job.id)
        return response

    def _offline(self, call: Callable[[Any], Any], strict: bool, request: Any) -> Any:
        is_deletion = isinstance(request, api.DeleteCollectionRequest)
        superseded = Superseded(request.collection, request.collection) if is_deletion else None
        with self._pipeline.running(fetching=False, strict=strict, superseded=superseded):
            return call(request)

    def CheckStatus(self, request: api.CheckStatusRequest) -> api.CheckStatusResponse:
        response = self._handlers.CheckStatus(request)
        if not response.job.end_time:
            self._pipeline.check()
        return response

    def WatchStatus(self, request: api.WatchStatusRequest) -> Iterator[api.WatchStatusResponse]:
        job = self._handlers.CheckStatus(api.CheckStatusRequest(job_id=request.job_id)).job
        if job.end_time:
            yield api.WatchStatusResponse(job=job)
            return
        with self._pipeline.running(strict=False):
            self._pipeline.see_through(job.id)
            yield from self._checked(self._handlers.WatchStatus(request))

    def Replay(self, request: api.ReplayRequest) -> Iterator[api.ReplayResponse]:
        earlier = Superseded(replays_of=request.collection)
        with self._pipeline.running(fetching=False, superseded=earlier):
            yield from self._checked(self._handlers.Replay(request))

    def _checked(self, updates: Iterator[Any]) -> Iterator[Any]:
        for update in updates:
            self._pipeline.check()
            yield update

    def close(self) -> None:
        self._pipeline.close()
        self._handlers.close()
