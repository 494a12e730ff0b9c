"""Several fetchers on one data folder."""

import os
from collections import Counter

from tests.site import page, redirect
from tests.web.crawling import any_page, text
from tests.web.test_politeness import most_at_once
from trawline import Client
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_cli.fetcher_count import FetcherCount
from trawline_fetcher.scheduling.load import Load
from trawline_fetcher.scheduling.shares import divide


def test_two_fetchers_divide_the_hosts_and_take_turns_at_one_that_both_need(tmp_path, serve):
    central, sites, shares = serve({"/rules": text("", delay=0.1)}), [], divide(2, None)
    while not all(any(share.has(s.origin.split("/")[2]) for s in sites) for share in shares):
        routes = {"/robots.txt": redirect(central.url("/rules")), "/": page("home", "/a", "/b")}
        sites.append(serve(routes, any_page))
    with Client.local(tmp_path, fetchers=2, readers=1, allow_networks="127.0.0.1/32") as client:
        job = client.crawl(*(site.url() for site in sites), rate="max", connections=1, depth=2)
        services = Counter(worker.service for worker in client.system().workers)
    assert (services["fetcher"], job.counts.indexed) == (2, 3 * len(sites))
    assert all(site.hits() == {"/": 1, "/a": 1, "/b": 1} for site in sites)
    assert (len(central.requests), most_at_once(central.requests)) == (len(sites), 1)


def test_a_fetcher_hears_of_new_links_for_its_own_hosts_and_never_holds_up_the_first():
    first, second = divide(2, None)
    arrivals = [("job", f"host{number}.example", 0) for number in range(20_000)]
    first.tell_others(arrivals)
    heard = second.arrivals()
    assert heard == [arrival for arrival in arrivals if not first.has(arrival[1])][: len(heard)]
    assert len(heard) > 100


def asks_for_help(cpu_in_each_second, hosts):
    clocks = [0, 0]
    load = Load(lambda: clocks[0], lambda: clocks[1], lambda: hosts)
    for cpu in cpu_in_each_second:
        clocks[:] = clocks[0] + 1, clocks[1] + cpu
        if load.needs_help():
            return True
    return False


def test_only_a_fetcher_that_stays_busy_with_several_hosts_asks_for_help():
    assert asks_for_help([0] * 50 + [0.9] * 3, hosts=2)
    assert not asks_for_help([1] * 50, hosts=1)
    assert not asks_for_help([1, 1, 0.2] * 20, hosts=2)


def test_fetchers_double_up_to_what_the_cores_allow_until_no_job_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 12)
    stores = Stores(Settings(data=str(tmp_path)))
    stores.catalog.live_jobs.put("job", JobRecord(collection_id="docs"))
    fetchers, counts = FetcherCount(stores), []
    while help_line := fetchers.shares()[0].help_line:
        help_line.send(None)
        counts.append(len(fetchers.shares()))
    assert counts == [2, 3]
    stores.catalog.live_jobs.delete("job")
    assert len(fetchers.shares()) == 1
