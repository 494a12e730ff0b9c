"""What a host sees of the crawler, in good health and in bad."""

from itertools import accumulate, pairwise

from tests.deployment import wait_until
from tests.site import Reply, page, redirect
from tests.web.crawling import any_page, crawl_each, having, in_turn, leaves, most_in_a_second, text


def most_at_once(requests):
    changes = sorted([*((r.start, 1) for r in requests), *((r.end, -1) for r in requests)])
    return max(accumulate(change for _, change in changes))


def test_two_fetchers_and_two_jobs_keep_one_hosts_limits(cluster, serve):
    """One site is quick enough for the rate to bind, and one so slow that the connections do."""
    sites = []
    for delay, count in ((0, 15), (0.4, 8)):
        routes = {f"/{n}": Reply(page(n), delay=delay) for n in range(count)}
        sites.append(serve(routes | {"/": page("home", *routes)}))
    urls = [site.url() for site in sites]
    jobs = [cluster.submit(*urls, rate=8, connections=2) for _ in range(2)]
    for job in jobs:
        cluster.finish(job)
    for site in sites:
        assert set(site.hits().values()) == {2}
        assert most_in_a_second(site.requests) <= 8
        assert most_at_once(site.requests) <= site.most_connections <= 2


def test_two_fetchers_take_turns_at_a_host_that_robots_files_redirect_to(cluster, serve):
    central = serve({"/rules": text("", delay=0.1)})
    sites = [serve({"/robots.txt": redirect(central.url("/rules"))}, any_page) for _ in range(8)]
    crawl = cluster.crawl(*(site.url() for site in sites), connections=1, depth=1)
    assert crawl.job.counts.indexed == len(central.requests) == 8
    assert most_at_once(central.requests) == 1


def test_the_strictest_running_job_sets_the_limits(embedded, serve):
    site = serve({"/strict": page("s", *(f"/s{n}" for n in range(300)))})
    site.routes["/eager"] = page("e", *(f"/e{n}" for n in range(8)))
    site.default = Reply(page("leaf"), delay=0.03)
    strict = embedded.submit(site.url("/strict"), connections=1, depth=2)
    wait_until(site.hits)
    embedded.crawl(site.url("/eager"), connections=8, depth=2)
    seen = [request for request in site.requests if request.end]
    embedded.client.cancel(strict.id)
    assert most_at_once(seen) == 1


def test_crawl_delay_slows_even_the_highest_rate(embedded, serve):
    site = serve(leaves("/a", "/b") | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.5")})
    crawl_each(embedded, site, depth=2)
    assert len(site.requests) == 4
    assert all(b.start - a.start > 0.4 for a, b in pairwise(site.requests))


def test_only_transient_trouble_is_retried_with_growing_pauses(embedded, serve):
    routes = {
        "/recovers": in_turn(Reply(status=502), Reply(raw=b""), page("fine")),
        "/stays": Reply(status=500),
        "/missing": Reply(status=404),
        "/forbidden": Reply(status=403),
    }
    site = serve(routes)
    crawl = crawl_each(embedded, site)
    attempts = {"/": 1, "/recovers": 3, "/stays": 3, "/missing": 1, "/forbidden": 1}
    assert site.hits() == attempts
    assert {target: crawl.rows[site.url(target)].attempts for target in attempts} == attempts
    assert having("indexed", crawl, site) == {"/", "/recovers"}
    first, second, third = (r.start for r in site.requests if r.target == "/stays")
    assert second - first >= 0.45
    assert third - second >= 1.45


def test_a_dead_host_fails_its_urls_together_but_bad_pages_do_not_kill_a_host(embedded, serve):
    targets = [f"/{n}" for n in range(200)]
    home = {"/": page("home", *targets)}
    never, dying, hanging = serve(), serve(home), serve(home)
    never.close()

    def die(request):
        dying.is_on = len(dying.requests) < 10
        return page(request.target)

    def hang(request):
        return Reply(page(request.target), delay=30 * (len(hanging.requests) > 10))

    dying.default, hanging.default = die, hang
    flawed = serve(home | dict.fromkeys(targets[:12], Reply(status=500)), any_page)
    seeds = [*map(never.url, targets), dying.url(), hanging.url(), flawed.url()]
    try:
        crawl = embedded.crawl(*seeds, depth=2, timeout_seconds=1, connections=4)
    finally:
        dying.is_on = True  # So that it is closed.
    assert set(crawl.outcomes(never).values()) == {"failed: connection"}
    assert len(having("failed: host_down", crawl, dying)) > 170
    assert len(having("failed: host_down", crawl, hanging)) > 170
    assert len(having("indexed", crawl, flawed)) == 189
