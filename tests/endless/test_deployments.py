"""Real crawls come to the same verdicts as simulated ones."""

from threading import Event

from tests.endless import simulation
from tests.endless.sites import Shop, listing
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


def test_a_slow_host_holds_up_no_other(deployment, serve):
    has_ended, waits, answer = Event(), [], as_html(listing(6, "Page {}"))

    def last_page(request):
        has_ended.set()
        return answer(request)

    def slow_page(request):
        waits.append(has_ended.wait(25))
        return answer(request)

    sites = [
        serve({"/list?page=2": slow_page}, default=answer),
        serve({"/list?page=6": last_page}, default=answer),
    ]
    crawl = deployment.crawl(*(site.url() for site in sites))
    assert waits == [True]
    assert crawl.job.counts.indexed == 14
