"""`serve`, `up` and `demo`."""

import logging
import os
import signal
import sys
import time
import webbrowser
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace

from trawline.errors import InvalidInput
from trawline.runtime.health import serve_metrics
from trawline.runtime.logging import log_as_service, log_to_terminal
from trawline.runtime.open_files import allow_many_open_files
from trawline.runtime.worker import Stopping, Worker
from trawline.runtime.worker_settings import note_settings
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.vectors.models import check_extra
from trawline_cli.output import say
from trawline_cli.upgrade import is_due, upgrade_for_command, upgrade_for_service
from trawline_cli.wiring import handlers_for, run_service, stop_on_signals


def serve(arguments: Namespace, settings: Settings) -> None:
    stop = stop_on_signals(signal.SIGINT, signal.SIGTERM)
    log_as_service(arguments.service)
    log = logging.getLogger("trawline")
    if arguments.service == "ui":
        from trawline_ui.launch import dashboard

        with dashboard(settings, settings.server or settings.listen, on_exit=stop.set) as url:
            log.info("dashboard on %s", url)
            stop.wait()
        return
    if not settings.is_cluster:
        raise InvalidInput(
            "`serve` runs one service of a cluster: set TRAWLINE_KAFKA, TRAWLINE_REDIS and "
            "TRAWLINE_OPENSEARCH, or use `trawline up`, which needs no servers"
        )
    if arguments.service == "embedder":
        check_extra()
    allow_many_open_files()
    stores = Stores(settings)
    worker = Worker(arguments.service, stores, stop)
    with suppress(Stopping), ExitStack() as running:
        running.callback(stores.close)
        serve_metrics(worker, settings.metrics_listen)
        if is_due(stores):
            upgrade_for_service(worker)
        if arguments.service == "api":
            from trawline_api.service import listening

            addresses = running.enter_context(listening(stores, handlers_for(stores)))
            log.info("gRPC on %s, HTTP on %s, the search box on %s", *addresses)
        else:
            worker.patiently(lambda: note_settings(stores.state, settings, [worker.service]))
        upgrade_for_service(worker)  # In case State was down until now.
        log.info("started; metrics and health on %s", worker.metrics_address)
        run_service(worker)
    log.info("stopped")


def up(arguments: Namespace, settings: Settings, first: Callable[[], str] = lambda: "") -> None:
    """`first` runs once the pipeline does, and returns the dashboard's opening query string."""
    from trawline_api.service import listening
    from trawline_cli.pipeline import Pipeline

    if settings.is_cluster:
        raise InvalidInput("`up` runs without servers: unset TRAWLINE_KAFKA, or use `serve`")
    log_to_terminal()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stores = Stores(settings)
    stores.state.check()
    try:
        upgrade_for_command(stores)
        with ExitStack() as running:
            pipeline = Pipeline(stores, as_service=True)
            pipeline.lead_or_agree()
            addresses = running.enter_context(listening(stores, handlers_for(stores)))
            running.enter_context(pipeline)
            query = first()
            url = ""
            if not arguments.no_dashboard:
                from trawline_ui.launch import dashboard

                url = running.enter_context(dashboard(settings, addresses.grpc)) + query
                say(f"Dashboard  {url}")
            say(f"HTTP API   {addresses.http}\ngRPC API   {addresses.grpc}")
            say(f"Search box {addresses.search}/search.js")
            say(f"Data       {settings.data_folder()}\nCtrl-C stops.")
            sys.stdout.flush()
            if url and not arguments.no_browser and _has_a_screen():
                webbrowser.open(url)
            while True:
                time.sleep(0.2)  # A signal that lands on another thread would not end a pause.
    except KeyboardInterrupt:
        pass


def _has_a_screen() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    return sys.platform != "linux" or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )


def demo(arguments: Namespace, settings: Settings) -> None:
    from trawline_cli.commands.find import print_hits
    from trawline_cli.following import follow
    from trawline_cli.job_report import print_job
    from trawline_cli.sample_site import SAMPLE_PATH, SAMPLE_QUERY, sample_site
    from trawline_cli.session import Session

    def crawl_sample() -> str:
        session = Session(replace(settings, server=""))
        client = session.client
        if any(collection.name == "demo" for collection in client.collections()):
            earlier = [job.seeds[0] for job in client.jobs("demo")]
            if earlier and all(seed.endswith(SAMPLE_PATH) and seed != site for seed in earlier):
                client.delete_collection("demo")  # The last demo's site had another port.
        job = client.submit(site, collection="demo", depth="all", rate="max", force=True).job
        print_job(follow(session, job), as_json=False)
        say(f"\n$ trawline search {SAMPLE_QUERY} --limit 3")
        print_hits(client.search(SAMPLE_QUERY, collection="demo", limit=3), 1)
        say()
        return f"/?q={SAMPLE_QUERY}"

    with sample_site() as site:
        up(arguments, settings, crawl_sample)
