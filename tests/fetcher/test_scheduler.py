"""Which queued URL is requested when, and by which fetcher."""

import asyncio
import random

from tests.fetcher.simulation import simulated
from tests.fetcher.virtual_time import now, until
from tests.site import Reply
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Seeds
from trawline_fetcher.scheduling import scheduler


async def slow_site(sim, seconds):
    site = await sim.site()
    site.trouble = lambda request: request.target != "/robots.txt" and Reply("slow", delay=seconds)
    return site


@simulated
async def test_a_queue_longer_than_its_window_is_fetched_once_and_in_order(sim):
    site = await sim.site()
    assert await sim.crawl(site.pages(600), connections=1).finish() == {"ok": 600}
    assert list(site.hits().items()) == [(f"/{number}", 1) for number in range(600)]


@simulated
async def test_a_job_that_fills_the_request_limit_does_not_starve_another(sim):
    sim.start_fetcher(concurrency=4)
    slow, quick = await slow_site(sim, 20), await sim.site()
    sim.crawl(slow.pages(100), "greedy", connections=16)
    await asyncio.sleep(1)
    crawl = sim.crawl(quick.pages(20))
    assert await crawl.finish() == {"ok": 20}
    assert crawl.seconds < 2
    assert slow.most_connections == 4


@simulated
async def test_a_pause_lets_requests_in_flight_finish_and_starts_no_more(sim):
    site = await slow_site(sim, 5)
    crawl = sim.crawl(site.pages(6))
    await until(site.hits)
    crawl.set_state(Job.PAUSED)
    await asyncio.sleep(20)
    assert len(site.hits()) == crawl.count("fetched") == 2
    crawl.set_state(Job.RUNNING)
    assert await crawl.finish() == {"ok": 6}
    assert set(site.hits().values()) == {1}


@simulated
async def test_a_host_moves_to_another_fetcher_with_no_overlap_and_no_repeat(sim):
    site = await slow_site(sim, 1)
    crawl = sim.crawl(site.pages(20))
    await asyncio.sleep(3.5)
    sim.fetchers[0].partitions = frozenset()
    second = sim.start_fetcher()
    assert await crawl.finish() == {"ok": 20}
    assert 0 < second.worker.handled < 20
    assert (set(site.hits().values()), site.most_connections) == ({1}, 2)


@simulated
async def test_a_stop_abandons_a_request_that_hangs_and_leaves_its_url_queued(sim):
    site = await slow_site(sim, 1000)
    crawl = sim.crawl(site.pages(1))
    await until(site.hits)
    told = now()
    await sim.fetchers[0].stop()
    assert now() - told < 4
    assert (crawl.count("queued"), crawl.results()) == (1, [])


@simulated
async def test_a_fetcher_sends_nothing_once_its_lease_lapses(sim):
    site = await sim.site()
    sim.crawl(site.pages(100), rate=2)
    await until(site.hits)
    sim.fetchers[0].renewing.cancel()
    lapses = now() + sim.settings.lease_seconds
    await asyncio.sleep(30)
    assert site.requests[-1].start < lapses


@simulated
async def test_only_typed_seeds_lift_the_address_guard(sim):
    sim.start_fetcher(allow_networks="")
    typed, listed = await sim.site(), await sim.site()
    urls = [typed.url(), listed.url(), typed.url("/listed")]
    sim.stores.catalog.seeds.put("job", Seeds(urls=urls, listed=2))
    crawl = sim.crawl(urls, record={"trust_seeds": True})
    assert await crawl.finish() == {"ok": 2, "private_address": 1}
    assert listed.most_connections == 0


@simulated
async def test_idle_connections_are_bounded_however_many_jobs_run(sim, monkeypatch):
    monkeypatch.setattr("trawline_fetcher.http.network._MAX_KEPT_ALIVE", 6)
    sites = [await sim.site() for _ in range(12)]
    crawls = [sim.crawl(site.pages(3), f"job{n}", rate=0.5) for n, site in enumerate(sites)]
    await asyncio.sleep(3)
    assert 0 < sum(site.connections for site in sites) <= 6
    assert [await crawl.finish() for crawl in crawls] == [{"ok": 3}] * 12
    await until(lambda: not any(site.connections for site in sites), seconds=10)


@simulated
async def test_many_small_sites_get_few_connections_while_a_large_one_gets_its_limit(sim):
    sim.start_fetcher(concurrency=16)
    large, *small = [await slow_site(sim, 1) for _ in range(17)]
    urls = [url for site in small for url in site.pages(4)]
    crawl = sim.crawl([*urls, *large.pages(250)], connections=4)
    assert await crawl.finish() == {"ok": 314}
    assert sum(site.most_connections for site in small) < 2 * len(small)
    assert large.most_connections == 4


@simulated
async def test_requests_wait_while_results_pile_up_unpublished(sim, monkeypatch):
    monkeypatch.setattr(scheduler, "_MAX_UNPUBLISHED_BYTES", 10_000)
    site, may_publish = await sim.site(), asyncio.Event()
    site.trouble = lambda _: Reply(random.Random(1).randbytes(4000).hex(), delay=1)
    crawl = sim.crawl(site.pages(100), connections=8)
    fetcher = sim.fetchers[0].scheduler
    await until(site.hits)
    monkeypatch.setattr(fetcher, "_look_for_guests", may_publish.wait)
    await asyncio.sleep(10)
    assert len(site.hits()) < 30  # 80 at the full pace.
    may_publish.set()
    assert await crawl.finish() == {"ok": 100}
