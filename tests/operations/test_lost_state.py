"""Redis goes back to a snapshot, or is lost, while Kafka and OpenSearch keep all that they had."""

import signal
import subprocess
import threading

import pytest
from redis import Redis

from deploy.stack import ports, program, redis
from tests.deployment import Deployment, wait_until
from tests.operations.helpers import star, stores_of
from tests.site import page


class OwnRedis:
    """Keeps only what `save` wrote."""

    def __init__(self, folder):
        self.folder, self.port = folder, ports.spare()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        options = [
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            "--logfile",
            "log",
        ]
        self.process = subprocess.Popen([program("redis-server"), *options], cwd=self.folder)
        wait_until(lambda: redis.is_ready(self.url), "Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def save(self):
        with Redis.from_url(self.url) as client:
            client.save()

    def restore(self):
        self.stop()
        self.start()

    def lose(self):
        (self.folder / "dump.rdb").unlink(missing_ok=True)
        self.restore()


@pytest.fixture(scope="module")
def own_redis(tmp_path_factory):
    server = OwnRedis(tmp_path_factory.mktemp("redis"))
    yield server
    server.stop()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, servers, own_redis):
    folder = tmp_path_factory.mktemp("lost-state")
    with Deployment(folder, servers | {"TRAWLINE_REDIS": own_redis.url}) as running:
        yield running


def chain(length, text):
    links = {n: [f"/{n + 1}"] for n in range(length - 1)}
    return {f"/{n}": page(f"{text} link{n}", *links.get(n, [])) for n in range(length)}


def hold(site, target):
    """The page is answered once the returned event is set."""
    gate, body = threading.Event(), site.routes[target]
    site.routes[target] = lambda _: gate.wait(60) and body
    return gate


def save_while_a_result_is_in_the_log(cluster, own_redis, site):
    gate, [parser] = hold(site, "/2"), cluster.processes["parser"]
    job, state = cluster.submit(site.url("/0"), depth=20), stores_of(cluster).state
    wait_until(lambda: site.hits()["/2"] and not state.counters(job.id)["fetched"], "the page")
    parser.send_signal(signal.SIGSTOP)
    try:
        gate.set()
        wait_until(lambda: state.counters(job.id)["fetched"], "its result")
        own_redis.save()
    finally:
        parser.send_signal(signal.SIGCONT)
    return job


def test_a_job_ends_by_itself_after_a_return_to_a_snapshot(cluster, own_redis, serve):
    site = serve(chain(6, "sprat"))
    job = save_while_a_result_is_in_the_log(cluster, own_redis, site)
    cluster.finish(job)
    site.routes["/1"] = page("second edition", "/2")
    cluster.crawl(site.url("/0"), collection=job.collection)
    own_redis.restore()
    restored = cluster.finish(job)
    assert restored.state == "finished"
    assert restored.job.counts.indexed + restored.job.counts.unchanged == 6
    site.routes["/1"] = page("third edition", "/2")
    later = cluster.crawl(site.url("/0"), collection=job.collection)
    assert cluster.found("third", later) == [site.url("/1")]


def test_links_claimed_after_the_snapshot_are_found_again(cluster, own_redis, serve):
    site = serve(
        chain(4, "sardine")
        | {"/side": page("sardine side", "/deep"), "/deep": page("sardine deep")}
    )
    site.routes["/2"] = page("sardine fork", "/side", "/3")
    gate, state = hold(site, "/3"), stores_of(cluster).state
    job = save_while_a_result_is_in_the_log(cluster, own_redis, site)
    wait_until(lambda: site.hits()["/side"] and state.counters(job.id)["held"], "a waiting link")
    own_redis.restore()
    gate.set()
    assert len(cluster.found("sardine", cluster.finish(job))) == 6


def test_pages_that_redis_has_forgotten_are_hidden_until_they_are_recovered(
    cluster, own_redis, serve
):
    client, site = cluster.client, serve(star(2, "pilchard"))
    cluster.crawl(site.url())
    own_redis.lose()
    wait_until(client.system, "the API")
    afresh = cluster.crawl(site.url(), collection=site.host, depth=1)
    found = client.search("pilchard", facets=True)
    assert (found.total, [hit.collection for hit in found.hits]) == (1, [afresh.collection])
    assert {value.count for facet in found.facets for value in facet.values} == {1}
    assert "`trawline recover`" in cluster.cli("doctor").stdout

    recovered = cluster.cli_json("recover")
    name = f"{site.host}-2"
    assert {each["name"]: each["pages"] for each in recovered}[name] == 3
    assert "`trawline recover`" not in cluster.cli("doctor").stdout
    assert client.search("pilchard").total == 4
    site.routes["/p0"] = page("pilchard, salted")
    refreshed = cluster.crawl(site.url(), collection=name)
    assert (refreshed.job.counts.indexed, refreshed.job.counts.unchanged) == (1, 2)
    client.replay(collection=name)
    assert cluster.found("salted", refreshed) == [site.url("/p0")]
    client.delete_collection(name)
    assert client.search("pilchard").total == 1
