"""`mcp`."""

import os
import signal
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from trawline.client import Client
from trawline.errors import InvalidInput
from trawline.rpc.service import Calls
from trawline.runtime.logging import log_to_terminal
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_cli.local_calls import local_calls
from trawline_cli.output import note
from trawline_cli.upgrade import upgrade_for_command
from trawline_cli.wiring import handlers_for, stop_on_signals


def mcp(arguments: Namespace, settings: Settings) -> None:
    log_to_terminal()
    settings = replace(settings, mcp_crawl=settings.mcp_crawl or arguments.allow_crawl)
    if arguments.http is not None:
        _over_http(settings, arguments.http)
        return
    calls = Client(settings.server).calls if settings.server else _calls(Stores(settings))
    with closing(calls):
        _over_standard_streams(calls, settings.mcp_crawl)


def _calls(stores: Stores) -> Calls:
    upgrade_for_command(stores)
    if stores.settings.is_cluster:
        return handlers_for(stores)
    return local_calls(stores, at_terminal=False)


def _over_standard_streams(calls: Calls, may_crawl: bool) -> None:
    from trawline_api.mcp.server import make_server

    # The SDK's reader of standard input cannot be interrupted, and any work is safely stored.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.isatty(0):
        note("Serving MCP on standard input and output, for an agent to start. Ctrl-C stops.")
    make_server(lambda: calls, may_read=True, may_crawl=may_crawl).run()


def _over_http(settings: Settings, address: str) -> None:
    from trawline_api.transport.access import Access
    from trawline_api.transport.http_server import serve_mcp

    if settings.server:
        raise InvalidInput(
            f"the server at {settings.server} has MCP already, at /mcp on its HTTP port; "
            "use that, or unset TRAWLINE_SERVER"
        )
    stop, stores = stop_on_signals(signal.SIGINT, signal.SIGTERM), Stores(settings)
    with (
        closing(_calls(stores)) as calls,
        serve_mcp(settings, Access(stores, calls), address) as url,
    ):
        print(f"MCP on {url}/mcp\nCtrl-C stops.", flush=True)
        stop.wait()
