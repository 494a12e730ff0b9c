"""The API service."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from trawline.errors import Unavailable
from trawline.runtime.worker import Worker
from trawline.storage.stores import Stores
from trawline_api.gauges import update_gauges
from trawline_api.handlers import Handlers
from trawline_api.jobs.submit_topic import accept
from trawline_api.sweeper.service import Sweeper
from trawline_api.system import probe_index

_GAUGE_SECONDS = 10


class Addresses(NamedTuple):
    grpc: str
    http: str
    search: str


@contextmanager
def listening(stores: Stores, calls: Handlers) -> Iterator[Addresses]:
    """Serve the calls over gRPC and HTTP, and the search box on a port of its own."""
    from trawline_api.transport.access import Access
    from trawline_api.transport.grpc_server import start_grpc  # The sweeper alone needs neither.
    from trawline_api.transport.http_server import serve_http, serve_search

    settings, access = stores.settings, Access(stores, calls)
    server, address = start_grpc(settings, access)
    try:
        with serve_http(settings, access) as http, serve_search(settings, access) as search:
            calls.search_address = search
            yield Addresses(address, http, search)
    finally:
        server.stop(1).wait()


def run(worker: Worker) -> None:
    """The API's work in the background."""
    tasks = [Sweeper(worker).run]
    if worker.settings.is_cluster:
        with suppress(Unavailable):  # A newer format is refused now, rather than in mid-job.
            probe_index(worker.stores)
        tasks.append(partial(worker.consume, "api", partial(accept, worker.stores)))
    if worker.metrics_address:
        tasks.append(partial(worker.repeat, partial(update_gauges, worker.stores), _GAUGE_SECONDS))
    worker.run(*tasks)
