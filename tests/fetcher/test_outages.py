"""A site that restarts costs no page, and one that is broken costs little time."""

import asyncio

import pytest

from tests.fetcher.simulation import simulated
from tests.fetcher.virtual_time import now, until
from tests.site import Reply
from trawline.v1.crawl_pb2 import Job

BAD_GATEWAY = Reply(status=502)
TROUBLES = {
    "502": BAD_GATEWAY,
    "503": Reply(status=503),
    "503 with Retry-After": Reply(status=503, headers={"Retry-After": "2"}),
    "504": Reply(status=504, delay=10),
    "500": Reply(status=500),
    "dropped": Reply(raw=b""),
    "hangs": Reply(delay=1000),
}


def break_after(site, pages, seconds, reply=BAD_GATEWAY, spared=lambda target: False):
    """Once it has given so many pages, the site gives `reply` for so many seconds."""
    began = []

    def trouble(request):
        if not began and site.hits().total() > pages:
            began.append(now())
        is_down = began and now() < began[0] + seconds
        return reply if is_down and not spared(request.target) else None

    site.trouble = trouble


@pytest.mark.parametrize("pages", [2, 30])
@pytest.mark.parametrize("trouble", TROUBLES)
@simulated
async def test_no_page_fails_because_its_site_restarts(sim, trouble, pages):
    site = await sim.site()
    break_after(site, 1, 70, TROUBLES[trouble])
    assert await sim.crawl(site.pages(pages), rate=4).finish() == {"ok": pages}
    assert len(site.requests) < pages + 45


@simulated
async def test_a_gap_of_any_length_spares_the_one_open_url(sim):
    sites = [await sim.site() for _ in range(50)]
    for number, site in enumerate(sites):
        break_after(site, 1, number / 10, spared="/robots.txt".__eq__)
    crawl = sim.crawl([url for site in sites for url in site.pages(2)], connections=1)
    assert await crawl.finish() == {"ok": 100}


@simulated
async def test_refused_connections_are_waited_out_and_other_hosts_go_on(sim):
    site, other = await sim.site(), await sim.site()
    crawl = sim.crawl(site.pages(20), rate=4)
    await until(lambda: len(site.hits()) > 5)
    site.stop()
    crawl.add(other.pages(20))
    assert f"{site.host} is down" in await until(crawl.waiting)
    assert len(other.hits()) == 20
    await asyncio.sleep(150)
    await site.start()
    await until(lambda: len(site.hits()) > 12)
    assert crawl.waiting() == ""
    assert await crawl.finish() == {"ok": 40}


@pytest.mark.parametrize("rate", [4, float("inf")])
@simulated
async def test_a_cache_that_still_has_the_pages_read_does_not_hide_an_outage(sim, rate):
    site = await sim.site()
    break_after(site, 5, 40, spared={"/robots.txt", *(f"/{n}" for n in range(5))}.__contains__)
    assert await sim.crawl(site.pages(60), rate=rate).finish() == {"ok": 60}


@simulated
async def test_a_site_that_stays_down_is_given_up_on_when_patience_ends(sim):
    sim.start_fetcher(host_patience_seconds=40)
    site = await sim.site()
    break_after(site, 10, 1000)
    crawl = sim.crawl(site.pages(100))
    assert await crawl.finish() == {"ok": 10, "host_down": 90}
    assert 40 < crawl.seconds < 45
    await asyncio.sleep(31)
    crawl.add(site.pages(10, "later"))
    assert (await crawl.finish())["host_down"] == 100
    assert crawl.seconds < 85


@simulated
async def test_a_site_that_never_answered_in_this_job_fails_at_once(sim):
    site, gateway = await sim.site(), await sim.site()
    gateway.trouble = lambda _: BAD_GATEWAY
    earlier = sim.crawl(site.pages(20), "earlier", rate=4)
    await until(site.hits)
    site.stop()
    await until(earlier.waiting)
    crawl = sim.crawl(site.pages(50) + gateway.pages(50))
    assert await crawl.finish() == {"connection": 50, "robots_unreachable": 50}
    assert crawl.seconds < 5


@pytest.mark.parametrize("trouble", ["500", "502", "503", "dropped"])
@pytest.mark.parametrize("broken", [range(39, 40), range(30, 40), range(0, 10), range(1, 40, 2)])
@simulated
async def test_broken_pages_of_a_healthy_site_fail_quickly(sim, trouble, broken):
    site = await sim.site({f"/{number}": TROUBLES[trouble] for number in broken})
    crawl = sim.crawl(site.pages(40))
    assert (await crawl.finish())["ok"] == 40 - len(broken)
    assert crawl.seconds < 30
    assert max(site.hits()[target] for target in site.routes) <= 4


@simulated
async def test_a_large_broken_section_is_waited_for_once_and_costs_no_other_page(sim):
    sim.start_fetcher(host_patience_seconds=60)
    broken = [*range(5, 35), *range(40, 70)]
    site = await sim.site({f"/{number}": BAD_GATEWAY for number in broken})
    crawl = sim.crawl(site.pages(75), rate=10)
    assert await crawl.finish() == {"ok": 15, "http_error": 60}
    assert crawl.seconds < 120


@pytest.mark.parametrize("pages", [1, 200])
@pytest.mark.parametrize("headers", [{}, {"Retry-After": "30"}, {"Retry-After": "120"}])
@simulated
async def test_a_site_that_gives_no_page_from_the_start_is_not_waited_for(sim, pages, headers):
    site, reply = await sim.site(), Reply(status=503, headers=headers)
    site.trouble = lambda request: request.target != "/robots.txt" and reply
    crawl = sim.crawl(site.pages(pages), rate=4)
    assert "ok" not in await crawl.finish()
    assert crawl.seconds < (75 if headers else 30)


@simulated
async def test_a_page_that_brings_its_site_down_fails_alone(sim):
    site = await sim.site()

    def crash(_):
        back = now() + 10
        site.trouble = lambda _: now() < back and BAD_GATEWAY
        return BAD_GATEWAY

    site.routes["/5"] = crash
    assert await sim.crawl(site.pages(30)).finish() == {"ok": 29, "http_error": 1}
    assert site.hits()["/5"] <= 12


@pytest.mark.parametrize("spared", ["", "/robots.txt"])
@simulated
async def test_the_next_fetcher_also_waits_and_the_last_stops_promptly(sim, spared):
    site = await sim.site()
    break_after(site, 5, 60, spared=spared.__eq__)
    crawl = sim.crawl(site.pages(10))
    await until(crawl.waiting)
    told = now()
    await sim.fetchers[0].stop()
    assert now() - told < 1
    assert crawl.waiting() == ""
    sim.start_fetcher()
    assert await crawl.finish() == {"ok": 10}


@simulated
async def test_a_pause_stops_the_probes_and_the_wait_goes_on_after_it(sim):
    site = await sim.site()
    break_after(site, 5, 100)
    crawl = sim.crawl(site.pages(10))
    await until(crawl.waiting)
    crawl.set_state(Job.PAUSED)
    await asyncio.sleep(0.5)
    requests = len(site.requests)
    await asyncio.sleep(30)
    assert len(site.requests) == requests
    crawl.set_state(Job.RUNNING)
    assert await crawl.finish() == {"ok": 10}
