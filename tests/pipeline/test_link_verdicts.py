"""What becomes of a URL does not depend on which link to it is met first."""

import pytest

from tests.deployment import wait_until
from tests.site import Reply, page
from trawline.v1.crawl_pb2 import Credentials


@pytest.mark.parametrize("depth", ["all", 9])
def test_a_url_is_a_trap_only_if_every_link_to_it_says_so(deployment, serve, depth):
    filters = ["a=1", "b=1", "c=1"]
    target, only_trap = "/shop?a=1&b=1&c=1", "/shop?a=1&b=1&d=1"

    def shop(request):
        chosen = [f for f in request.target.partition("?")[2].split("&") if f]
        offers = ("&".join(sorted([*chosen, f])) for f in [*filters, "d=1"] if f not in chosen)
        return page(f"shop {request.target}", *(f"/shop?{query}" for query in offers))

    def late_parent(_):
        if depth == "all":  # The links that look like a trap come first.
            wait_until(
                lambda: (
                    "/shop?a=1&b=1"
                    in {
                        r.url[len(site.origin) :] for r in deployment.client.urls(job.id, "indexed")
                    }
                )
            )
        return page("offer", target)

    site = serve({"/sitemap.xml": "", "/robots.txt": "", "/offer": late_parent}, shop)
    site.routes |= {
        f"/{n}": page(f"step {n}", f"/{n + 1}" if n < 4 else "/offer") for n in range(5)
    }
    job = deployment.submit(site.url("/shop"), site.url("/0"), depth=depth, connections=8)
    outcomes = deployment.finish(job).outcomes(site)
    assert (outcomes[target], outcomes[only_trap]) == ("indexed", "skipped: trap")


def test_only_an_include_that_names_an_action_overrides_it(deployment, serve):
    site = serve({"/": page("home", "/account/logout", "/account/name"), "/account/name": "Ann"})
    signed_in = {"credentials": Credentials(cookies={"session": "1"})}
    for include in ([], ["*"], ["/account/*"]):
        crawl = deployment.crawl(site.url(), include=include, **signed_in)
        assert crawl.outcomes(site)["/account/logout"] == "skipped: action"
    assert "/account/logout" not in site.hits()
    for include in (["/account/logout"], ["*logout*"]):
        deployment.crawl(site.url(), include=include, **signed_in)
    assert site.hits()["/account/logout"] == 2


def test_a_host_that_asks_to_wait_does_not_hold_up_the_next_level_elsewhere(deployment, serve):
    quick = serve({"/": page("a", "/2"), "/2": page("b", "/3"), "/3": page("c", "/4")})
    waiting = serve({"/": page("d", "/2"), "/2": Reply(status=429, headers={"Retry-After": 200})})
    job = deployment.submit(quick.url(), waiting.url(), depth=3)
    wait_until(lambda: deployment.client.status(job.id).counts.indexed == 4, seconds=60)
    assert quick.hits() == {"/": 1, "/2": 1, "/3": 1}
    deployment.client.cancel(job.id)
