"""Where a command's calls go: to a server, or to the stores from this very process."""

import subprocess
import sys
from contextlib import AbstractContextManager, nullcontext

from trawline.client import Client
from trawline.hooks import load_hooks
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_cli.wiring import handlers_for


class Session:
    def __init__(self, settings: Settings) -> None:
        self.is_embedded = not (settings.server or settings.is_cluster)
        if settings.server:
            self.client = Client(settings.server)
            return
        self._stores = Stores(settings)
        self._handlers = handlers_for(self._stores, at_terminal=self.is_embedded)
        self.client = Client(self._handlers)

    def working(self, fetching: bool = True) -> AbstractContextManager[object]:
        """While this is open, some process runs the pipeline."""
        if not self.is_embedded:
            return nullcontext()
        from trawline_cli.pipeline import EVERYTHING, WITHOUT_FETCHING, Pipeline

        # Checked here, so that a wrong name is reported before a job has been submitted.
        load_hooks(self._stores.settings.processors, "TRAWLINE_PROCESSORS")
        load_hooks(self._stores.settings.sinks, "TRAWLINE_SINKS")
        pipeline = Pipeline(self._stores, EVERYTHING if fetching else WITHOUT_FETCHING)
        self._handlers.resume_interrupted = pipeline.try_to_lead()
        return pipeline

    def leave_running(self, job_id: str) -> None:
        """Have a process in the background see an embedded job through."""
        if self.is_embedded:
            command = [sys.executable, "-P", "-m", "trawline_cli", "status", job_id, "--watch"]
            with (self._stores.settings.data_folder() / "background.log").open("a") as log:
                quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
                subprocess.Popen([*command, "--json"], stderr=log, start_new_session=True, **quiet)  # type: ignore[call-overload]

    def finish_chores(self, job_id: str) -> None:
        """Give an embedded job's tidying and webhook their turn before the pipeline stops."""
        if self.is_embedded:
            from trawline_api.sweeper.requests import wait_for

            catalog = self._stores.catalog
            wait_for(lambda: not catalog.live_jobs.get(job_id))
            wait_for(lambda: not catalog.tasks.get(f"webhook-{job_id}"), 10)
