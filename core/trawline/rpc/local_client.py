"""`Calls` to a child process that runs the embedded pipeline."""

import sys
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

from trawline.errors import TrawlineError
from trawline.rpc.local_channel import STARTING_JOBS, ask
from trawline.rpc.local_process import LocalProcess
from trawline.rpc.service import SERVICE, Calls
from trawline.v1 import api_pb2 as api


def start_local(settings: Mapping[str, object]) -> Calls:
    calls = _Local(LocalProcess(settings))
    try:
        calls.GetSettings(api.GetSettingsRequest())  # A wrong setting or folder is named now.
    except BaseException:
        calls.close()
        raise
    return cast(Calls, calls)


class _Local:
    """Ctrl-C pauses the jobs that were started here, as it does on the command line."""

    def __init__(self, process: LocalProcess) -> None:
        self._process = process
        self._own_jobs: set[str] = set()
        self._interrupted_jobs: set[str] = set()
        # Also runs when the client is dropped, or the program exits.
        self.close = weakref.finalize(self, _close, process, self._own_jobs)

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        if (method := SERVICE.methods_by_name.get(name)) is None:
            raise AttributeError(name)
        return partial(self._stream if method.server_streaming else self._unary, method)

    def _unary(self, method: Any, request: Any) -> Any:
        [response] = self._stream(method, request)
        if method.name in STARTING_JOBS:
            self._own_jobs.add(response.job.id)
            self._interrupted_jobs.discard(response.job.id)
        return response

    def _stream(self, method: Any, request: Any) -> Iterator[Any]:
        yield from ask(self._process.channel, method.name, request)

    def WatchStatus(self, request: api.WatchStatusRequest) -> Iterator[api.WatchStatusResponse]:
        job_id = request.job_id
        if job_id in self._interrupted_jobs:
            with suppress(TrawlineError):  # It was cancelled or deleted since.
                self.ResumeJob(api.ResumeJobRequest(job_id=job_id))
        try:
            yield from ask(self._process.channel, "WatchStatus", request)
        except KeyboardInterrupt:
            if job_id in self._own_jobs:
                _pause(self._process, job_id)
                self._interrupted_jobs.add(job_id)
            raise
        self._own_jobs.discard(job_id)


def _pause(process: LocalProcess, job_id: str) -> None:
    with suppress(TrawlineError):  # It has ended.
        list(ask(process.channel, "PauseJob", api.PauseJobRequest(job_id=job_id)))


def _close(process: LocalProcess, own_jobs: set[str]) -> None:
    if not process.is_ours():
        return
    # The second is what has ended the program, if this runs at exit.
    is_interrupted = KeyboardInterrupt in (sys.exc_info()[0], getattr(sys, "last_type", None))
    try:
        for job_id in list(own_jobs) if is_interrupted else ():
            _pause(process, job_id)
    finally:
        process.stop()
