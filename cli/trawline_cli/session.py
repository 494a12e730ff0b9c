"""Where a command's calls go: to a server, or to the stores from this very process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from trawline.client import Client
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_cli.upgrade import upgrade_for_command
from trawline_cli.wiring import handlers_for

if TYPE_CHECKING:
    from trawline_cli.pipeline import Pipeline
    from trawline_cli.settings_checks import Superseded


class Session:
    def __init__(self, settings: Settings) -> None:
        self.is_embedded = not (settings.server or settings.is_cluster)
        self._settings = settings
        self._pipeline: Pipeline | None = None
        if settings.server:
            self.client = Client(settings.server)
            return
        self._stores = Stores(settings)
        upgrade_for_command(self._stores)
        self._handlers = handlers_for(self._stores, at_terminal=self.is_embedded)
        self.client = Client(self._handlers)

    def prepare(
        self, fetching: bool = True, strict: bool = True, superseded: "Superseded | None" = None
    ) -> None:
        """Call before asking for work: it makes sure that this command's settings will apply.

        A command that only follows or ends work is not `strict`, and gets a warning instead.
        """
        if not self.is_embedded:
            self._check_services(fetching, strict)
            return
        from trawline_cli.pipeline import EVERYTHING, WITHOUT_FETCHING, Pipeline

        groups = EVERYTHING if fetching else WITHOUT_FETCHING
        self._pipeline = Pipeline(self._stores, groups, superseded=superseded)
        self._handlers.resume_interrupted = self._pipeline.lead_or_agree(strict)

    def _check_services(self, fetching: bool, strict: bool) -> None:
        from trawline.runtime.worker_settings import CALL

        self.check_settings(["parser", "indexer", *(["fetcher", CALL] if fetching else [])], strict)

    def check_settings(self, services: list[str], strict: bool = True) -> None:
        """That these services of a server or a cluster have this command's settings."""
        from trawline.runtime.worker_settings import values_of
        from trawline.v1.api_pb2 import GetSettingsRequest
        from trawline_cli.settings_checks import check_own_settings

        if any(values_of(self._settings, services).values()):
            actual = self.client.calls.GetSettings(GetSettingsRequest()).settings
            server = self._settings.server
            where = f"the server at {server}" if server else "the cluster"
            check_own_settings(self._settings, services, actual, where, strict)

    @contextmanager
    def working(self) -> Iterator[None]:
        """While this is open, some process runs the pipeline that `prepare` chose."""
        if self._pipeline is None:
            yield
            return
        from trawline_cli.pipeline import wait_for_sinks

        with self._pipeline:
            yield
            wait_for_sinks(self._stores)

    @contextmanager
    def working_offline(
        self, strict: bool = True, superseded: "Superseded | None" = None
    ) -> Iterator[None]:
        """For work that sends no request to any site."""
        self.prepare(fetching=False, strict=strict, superseded=superseded)
        with self.working():
            yield

    def leave_running(self) -> None:
        """Have a process in the background run the pipeline that `prepare` chose."""
        if self._pipeline:
            from trawline_cli.background import start_background

            start_background(self._settings, self._pipeline.lock)

    def finish_job(self, job_id: str) -> None:
        if self.is_embedded:
            from trawline_cli.pipeline import wait_until_cleared

            wait_until_cleared(self._stores, job_id)
