"""The client gives up on an API that has stopped answering, and not on one that is only slow."""

import signal
import subprocess
import sys

import pytest

from tests.deployment import environment
from tests.site import Reply, page
from trawline import Client
from trawline.errors import Unavailable
from trawline.rpc import grpc_client

API = """
import sys
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_api.transport.access import Access
from trawline_api.transport.grpc_server import start_grpc
from trawline_cli.wiring import handlers_for

settings = Settings(data=sys.argv[1], listen="127.0.0.1:0")
stores = Stores(settings)
server, address = start_grpc(settings, Access(stores, handlers_for(stores)))
print(address, flush=True)
server.wait_for_termination()
"""


@pytest.fixture
def quick_pings(monkeypatch):
    quick = {
        "grpc.keepalive_time_ms": 100,
        "grpc.keepalive_timeout_ms": 2000,
        "grpc.http2.ping_timeout_ms": 2000,
    }
    options = [(name, quick.get(name, value)) for name, value in grpc_client._OPTIONS]
    monkeypatch.setattr(grpc_client, "_OPTIONS", options)


def test_calls_and_streams_to_a_frozen_api_fail(tmp_path, quick_pings):
    api = subprocess.Popen(
        [sys.executable, "-c", API, tmp_path], env=environment(), stdout=subprocess.PIPE, text=True
    )
    try:
        with Client(api.stdout.readline().strip()) as client:
            updates = client.watch(client.submit("127.0.0.1:1").job.id)
            next(updates)
            api.send_signal(signal.SIGSTOP)
            for call in (client.jobs, lambda: list(updates)):
                with pytest.raises(Unavailable, match="cannot reach"):
                    call()
    finally:
        api.kill()
        api.communicate()


def test_a_quiet_call_outlasts_many_pings(embedded, serve, quick_pings):
    site = serve({"/": Reply(page("slow"), delay=1.5)})
    with Client(embedded.address) as client:
        assert client.try_url(site.url()).page.text == "slow"
