"""A challenge is named, whatever its status, and an ordinary page is not taken for one."""

import gzip

from tests.fetcher.simulation import simulated
from tests.site import Reply, page

CLOUDFLARE = {"cf-mitigated": "challenge"}
SCRIPTED = page("Einen Moment", head="<script>window._cf_chl_opt={cType:'managed'}</script>")
CHALLENGES = [
    Reply(status=202, headers={"x-amzn-waf-action": "challenge"}),
    Reply(status=405, headers={"X-Amzn-Waf-Action": "captcha"}),
    *(Reply("…", status, CLOUDFLARE) for status in (200, 301, 403, 404, 410, 429, 503)),
    Reply(status=429, headers={"x-vercel-mitigated": "challenge"}),
    *(Reply(SCRIPTED, status) for status in (200, 403, 404, 503)),
    Reply(gzip.compress(SCRIPTED.encode()), 403, {"Content-Encoding": "gzip"}),
    Reply('<script src="https://ct.captcha-delivery.com/c.js"></script>', 403),
    Reply('<iframe src="/_Incapsula_Resource?CWUDNSAI=9"></iframe>'),
]
ORDINARY = [
    Reply(
        page("Short"), headers={"Server": "cloudflare", "cf-ray": "1", "x-datadome": "protected"}
    ),
    page("Short", head='<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
    page("Short", head='<script src="/_Incapsula_Resource?SWJIYLWA=7"></script>'),
    page(
        "Write to us", head='<script src="https://challenges.cloudflare.com/turnstile/v0/api.js">'
    ),
    page("A challenge sets <code>window._cf_chl_opt</code>.", head="<script></script>"),
    page("A long page. " * 200, head="<script>find('#px-captcha')</script>"),
    Reply(SCRIPTED, type="text/plain"),
]


async def crawl_of(sim, replies):
    site = await sim.site({f"/{number}": reply for number, reply in enumerate(replies)})
    return site, sim.crawl(site.pages(len(replies)))


@simulated
async def test_a_challenge_fails_as_a_bot_check_and_is_neither_retried_nor_gone(sim):
    site, crawl = await crawl_of(sim, CHALLENGES)
    assert await crawl.finish() == {"bot_check": len(CHALLENGES)}
    assert set(site.hits().values()) == {1}
    assert not any(f.says_gone or f.redirect or f.body or f.headers for f in crawl.results())


@simulated
async def test_ordinary_pages_behind_a_bot_filter_are_read(sim):
    _, crawl = await crawl_of(sim, ORDINARY)
    assert await crawl.finish() == {"ok": len(ORDINARY)}


@simulated
async def test_a_challenge_for_robots_txt_counts_as_its_status_does(sim):
    closed = await sim.site({"/robots.txt": Reply(status=503, headers=CLOUDFLARE)})
    open_ = await sim.site({"/robots.txt": Reply(status=403, headers=CLOUDFLARE)})
    assert await sim.crawl(closed.pages(3) + open_.pages(2)).finish() == {"bot_check": 3, "ok": 2}
    assert len(closed.requests) == 1


@simulated
async def test_a_challenge_that_asks_for_a_long_wait_gets_no_more_requests(sim):
    site = await sim.site({"/0": Reply(status=429, headers=CLOUDFLARE | {"Retry-After": "60"})})
    crawl = sim.crawl(site.pages(10), connections=1)
    assert await crawl.finish() == {"bot_check": 10}
    assert site.hits() == {"/0": 1}
