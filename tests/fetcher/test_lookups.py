"""Host names, on the event loop that the service uses. No lookup leaves the test."""

import socket
import threading
from functools import partial

import pytest
import uvloop

from tests.fetcher.simulation import simulated
from tests.fetcher.virtual_time import until

on_uvloop = partial(simulated, loop_factory=uvloop.new_event_loop)
ADDRESSES = {"good": ["127.0.0.1"], "private": ["127.0.0.2", "127.0.0.3"]}


@pytest.fixture(autouse=True)
def slow_names_end(monkeypatch):
    """Names under slow.test hang until this is set, and are then not found."""
    end = threading.Event()

    def getaddrinfo(name, port, **_):
        kind = name.split(".")[-2]
        if kind == "slow":
            end.wait()
        if kind not in ADDRESSES:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (a, port)) for a in ADDRESSES[kind]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield end
    end.set()


def named(site, kind, count):
    return [f"http://host{number}.{kind}.test:{site.port}/" for number in range(count)]


@on_uvloop
async def test_slow_lookups_hold_up_no_other_host(sim, slow_names_end):
    site = await sim.site()
    crawl = sim.crawl(named(site, "slow", 100) + named(site, "good", 90))
    await until(lambda: crawl.count("fetched") == 90, seconds=25)
    slow_names_end.set()
    assert await crawl.finish() == {"ok": 90, "dns": 100}


@on_uvloop
async def test_a_name_with_several_private_addresses_is_refused_as_private(sim):
    crawl = sim.crawl(named(await sim.site(), "private", 1))
    assert await crawl.finish() == {"private_address": 1}
