"""Real crawls come to the same verdicts as simulated ones."""

from tests.endless import simulation
from tests.endless.sites import Shop
from tests.site import page
from tests.web.crawling import having
from tests.web.test_traps import answering


def as_html(site):
    def answer(target):
        text, links = site(target)
        return page(text.replace("\n", "<p>"), *(link.replace("&", "&amp;") for link in links))

    return answering(answer)


def test_a_deployment_asks_for_what_the_simulation_does(deployment, serve, stores):
    shop = Shop("indexed", shown=6)
    site = serve(default=as_html(shop))
    crawl = deployment.crawl(site.url(), connections=8)
    assert set(site.hits()) == simulation.crawl(stores, shop)
    assert shop.items <= having("indexed", crawl, site)
