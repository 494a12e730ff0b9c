"""A job that waits says why, and a crawl outlasts restarts of its site and its fetcher."""

import signal
import time

from tests.deployment import wait_until
from tests.fetcher.simulation import simulated
from tests.site import Reply, page
from tests.web.crawling import any_page
from trawline.v1.api_pb2 import Worker


def waiting_for(words, deployment, job):
    wait_until(lambda: words in deployment.client.status(job.id).waiting, words)


def test_a_crawl_outlasts_a_restart_of_its_site_and_of_its_fetcher(own_deployment, serve):
    def failing(request):
        if len(site.requests) > 10:
            site.routes, site.default = {}, Reply(status=502)
        return any_page(request)

    home = {"/": page("home", *(f"/{number}" for number in range(40)))}
    site = serve(home, failing)
    with own_deployment(TRAWLINE_HOST_PATIENCE_SECONDS=180) as running:
        job = running.submit(site.url())
        waiting_for(f"{site.host} is down (HTTP 502); waiting for it until", running, job)
        service = "fetcher" if running.servers else "up"
        assert running.stop(service, signal.SIGTERM) == 0
        if running.servers:
            waiting_for("no fetcher is running", running, job)
        site.requests.clear()
        running.start(service)
        wait_until(lambda: len(site.requests) > 3, "more than one round of attempts")
        site.routes, site.default = home, any_page
        crawl = running.finish(job)
    assert (crawl.job.counts.indexed, crawl.job.counts.failed, crawl.job.waiting) == (41, 0, "")


def test_a_job_names_the_job_or_the_host_that_it_waits_for_and_can_be_cancelled(deployment, serve):
    site = serve({"/": Reply(status=429, headers={"Retry-After": "280"})})
    first = deployment.submit(site.url())
    waiting_for(f"{site.host} asked to wait (HTTP 429) until", deployment, first)
    second = deployment.submit(site.url(), collection=first.collection)
    waiting_for(f"job {first.id}", deployment, second)
    for job in (second, first):
        deployment.client.cancel(job.id)
        assert deployment.finish(job).state == "cancelled"
    assert site.hits() == {"/": 1}


@simulated
async def test_a_job_names_the_trouble_of_a_live_worker_that_has_its_work(sim):
    def beat(seconds_ago):
        worker = Worker(service="indexer", trouble="the index is closed")
        worker.seen_time = time.time() - seconds_ago
        sim.stores.catalog.workers.put("indexer-1", worker)

    crawl = sim.crawl((await sim.site()).pages(1))
    beat(0)
    assert crawl.waiting() == ""
    await crawl.finish()
    beat(0)
    assert crawl.waiting() == "the indexer is held up: the index is closed"
    beat(60)
    assert crawl.waiting() == ""
