"""One host's limits, to the millisecond."""

import asyncio
import time
from email.utils import formatdate
from itertools import pairwise
from types import SimpleNamespace

import pytest

from tests.fetcher.simulation import simulated
from tests.fetcher.virtual_time import now, until
from tests.site import Reply, redirect
from tests.web.crawling import in_turn, text
from trawline_fetcher.http.network import Network
from trawline_fetcher.politeness.throttle import Limits
from trawline_fetcher.politeness.throttles import Throttles


def throttle_with(sim, **limits):
    throttle = Throttles(Network(sim.settings), 0, now).get("site.test")
    for job, own in limits.items():
        throttle.set_limits(job, own)
    return throttle


async def turns(throttle, count, seconds=0):
    """When each of so many requests, all ready now, may start."""
    began = now()

    async def request():
        await throttle.take_turn("job")
        started = now() - began
        await asyncio.sleep(seconds)
        throttle.end_turn("job")
        return started

    return await asyncio.gather(*(request() for _ in range(count)))


def gaps(requests):
    return [second.start - first.start for first, second in pairwise(requests)]


@simulated
async def test_turns_come_in_order_at_the_rate(sim):
    starts = await turns(throttle_with(sim, job=Limits(2, 8)), 4)
    assert starts == pytest.approx([0, 2.1, 4.2, 6.3], abs=0.01)


@simulated
async def test_the_strictest_job_sets_the_limits_until_it_ends(sim):
    throttle = throttle_with(sim, job=Limits(0, 3), strict=Limits(0, 1))
    assert await turns(throttle, 3, seconds=10) == pytest.approx([0, 10, 20])
    throttle.forget_job("strict")
    assert await turns(throttle, 4, seconds=10) == pytest.approx([0, 0, 0, 10])


@simulated
async def test_a_new_owner_leaves_a_gap_after_the_last(sim):
    throttle = throttle_with(sim, job=Limits(2, 1))
    throttle.own(0, since=now())
    assert await turns(throttle, 1) == pytest.approx([2.1], abs=0.01)


@simulated
async def test_complaints_that_come_together_slow_a_host_once_and_answers_speed_it_up(sim):
    throttle = throttle_with(sim, job=Limits(0.5, 8))
    for _ in range(8):
        throttle.slow_down(ceiling=5)
        throttle.pause(30, 429)
    assert await turns(throttle, 2) == pytest.approx([30, 31], abs=0.01)
    for _ in range(10):
        throttle.note_answer(0.01)
    first, second = await turns(throttle, 2)
    assert second - first == pytest.approx(0.525, abs=0.01)


DATE_FORMS = [
    lambda when: formatdate(when, usegmt=True),
    lambda when: time.strftime("%A, %d-%b-%y %H:%M:%S GMT", time.gmtime(when)),
    lambda when: time.asctime(time.gmtime(when)),
]


@pytest.fixture(params=["JST-9", "EST5"])
def time_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@simulated
async def test_retry_after_as_any_date_is_gmt_and_the_job_says_that_it_waits(sim, time_zone):
    sites = []
    for form in DATE_FORMS:
        refusal = Reply(status=429, headers={"Retry-After": form(time.time() + 60)})
        sites.append(await sim.site({"/": in_turn(refusal, "at last")}))
    crawl = sim.crawl([site.url() for site in sites])
    assert "asked to wait (HTTP 429) until" in await until(crawl.waiting)
    assert await crawl.finish() == {"ok": 3}
    assert all(45 < gaps(site.requests)[-1] < 61 for site in sites)


@simulated
async def test_a_job_says_that_it_waits_for_a_long_crawl_delay(sim):
    site = await sim.site({"/robots.txt": text("User-agent: *\nCrawl-delay: 20")})
    crawl = sim.crawl(site.pages(2))
    assert f"{site.host} asks for 20 s between requests" in await until(crawl.waiting)
    await crawl.finish()
    assert min(gaps(site.requests)) >= 20


@simulated
async def test_a_host_that_robots_files_redirect_to_keeps_its_limits(sim):
    central = await sim.site({"/rules": text("User-agent: *\nDisallow: /1", delay=0.3)})
    sites = [await sim.site({"/robots.txt": redirect(central.url("/rules"))}) for _ in range(6)]
    urls = [url for site in [*sites, central] for url in site.pages(2)]
    assert await sim.crawl(urls, rate=2, connections=1).finish() == {"ok": 8, "robots": 6}
    assert min(gaps(central.requests)) >= 0.5
    assert central.most_connections == 1


@simulated
async def test_a_host_keeps_its_limits_while_other_fetchers_request_from_it(sim, monkeypatch):
    monkeypatch.setattr("trawline.storage.embedded.state.time", SimpleNamespace(time=now))
    central = await sim.site({"/rules": text("", delay=0.3)})
    sites = [await sim.site({"/robots.txt": redirect(central.url("/rules"))}) for _ in range(6)]
    for partition in range(3):
        sim.start_fetcher(
            [partition], kafka="as on a cluster", redis="redis://-", opensearch="http://-"
        )
    crawl = sim.crawl(central.pages(20), rate=2, connections=1)
    await until(lambda: len(central.requests) > 2)
    for number, site in enumerate(sites):
        crawl.add(site.pages(1), partition=1 + number % 2)
    assert await crawl.finish() == {"ok": 26}
    assert min(gaps(central.requests)) >= 0.5
    assert max(site.requests[-1].start for site in sites) < central.requests[-1].start
