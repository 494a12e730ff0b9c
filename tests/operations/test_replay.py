"""Documents are rebuilt from stored pages."""

import shutil
import subprocess
import time
from contextlib import closing

import pytest

from tests.deployment import TRAWLINE, environment, run_cli, wait_until
from tests.operations.helpers import opensearch, star, stopped, stores_of
from tests.site import Reply, page
from trawline.errors import Unavailable
from trawline.settings import Settings
from trawline.storage.ports.log import Message, Topic
from trawline.v1.api_pb2 import ReplayRequest
from trawline.v1.crawl_pb2 import Field, Rule
from trawline_cli.session import Session

RULES = [Rule(fields=[Field(name="name", css="title::text")])]
NOINDEX = '<meta name="robots" content="noindex">'


def lose_index(deployment):
    if deployment.servers:
        with opensearch(deployment) as (client, index):
            client.indices.delete(index=index)
    else:
        with stopped(deployment, "up"):
            shutil.rmtree(deployment.settings["TRAWLINE_DATA"] / "index")


def everything(client, collection):
    """Scores are left out: they depend on the whole index, with its superseded versions."""
    queries = [("herring", {}), ("herring leaf7", {"phrase": True}), (r"leaf\d", {"regex": True})]
    hits = [client.search(q, collection=collection, limit=99, **how).hits for q, how in queries]
    found = [[(hit.url, hit.title, list(hit.snippets)) for hit in each] for each in hits]
    pages = list(client.pages(collection, duplicates=True))
    aliases = {alias for each in pages for alias in each.aliases}
    for each in pages:
        if each.url in aliases:  # Becoming a duplicate is a change, dated when it is marked.
            each.ClearField("change_time")
    return [*pages, *found]


def test_replay_restores_a_lost_index_and_nothing_older(operated, serve):
    client, site = operated.client, serve(star(20))
    site.routes["/p9"] = site.routes["/p8"]
    site.routes["/p10"] = page("herring", head='<link rel="canonical" href="/p11">')
    site.routes["/p12"] = Reply("plain herring", type="text/plain")
    collection = operated.crawl(site.url(), rules=RULES).collection
    site.routes["/p0"] = page("herring rewritten")
    site.routes["/p1"] = Reply("gone", 410)
    site.routes["/p2"] = page("herring leaf2", head=NOINDEX)
    site.routes["/p3"] = Reply("not today", 403)
    refresh = operated.crawl(site.url(), collection=collection)
    assert (refresh.job.changes.changed, refresh.job.changes.removed) == (1, 2)
    before = everything(client, collection)
    site.close()

    lose_index(operated)
    with pytest.raises(Unavailable, match="trawline replay"):
        operated.found("herring", refresh)
    replayed = operated.cli_json("replay")
    assert (replayed["done"], replayed["failed"]) == (True, 0)
    assert everything(client, collection) == before
    assert operated.found("leaf0 leaf1 leaf2 leaf3", refresh) == [site.url("/p3")]
    client.replay(collection)
    assert everything(client, collection) == before
    assert operated.finish(refresh.job).job == refresh.job


def test_an_older_version_does_not_stand_in_for_an_unreadable_page(own_cluster, serve):
    """On the cluster, where a superseded version stays until Kafka compacts it."""
    client, site = own_cluster.client, serve({"/": page("stale")})
    crawl = own_cluster.crawl(site.url())
    # Enough records for the two versions to be replayed in different batches.
    with closing(stores_of(own_cluster).log) as log:
        partitions = range(log.partition_count(Topic.PAGES))
        log.publish([Message(Topic.PAGES, b"padding", None, n) for n in partitions] * 520)
    site.routes["/"] = page("fresh", title="crash")
    own_cluster.crawl(site.url(), collection=crawl.collection)
    lose_index(own_cluster)

    own_cluster.settings["POISON"].touch()
    assert client.replay().failed
    own_cluster.settings["POISON"].unlink()
    assert own_cluster.found("stale fresh", crawl) == []
    client.replay()
    assert own_cluster.found("fresh", crawl) == [site.url()]


def named(client, collection):
    return {page.url for page in client.pages(collection) if page.fields_json}


def test_replay_takes_one_collection_or_the_pages_since_a_time(operated, serve):
    client, old, new = operated.client, serve(star(3)), serve(star(2, "sprat"))
    collection = operated.crawl(old.url()).collection
    since = time.time()
    operated.crawl(new.url(), collection=collection)
    other = operated.crawl(new.url()).collection
    requests = len(old.requests), len(new.requests)

    assert client.replay(collection, since_time=since, rules=RULES).pages == 3
    assert named(client, collection) == set(map(new.url, new.routes))
    assert client.replay(collection).pages == 7
    assert len(named(client, collection)) == 7
    assert named(client, other) == set()
    assert (len(old.requests), len(new.requests)) == requests


def test_search_stays_complete_and_pages_crawled_meanwhile_are_kept(operated, serve):
    client, site = operated.client, serve(star(150))
    crawl = operated.crawl(site.url(), connections=8)
    site.routes |= star(160, "herring anew")
    job = operated.submit(site.url(), collection=crawl.collection, connections=8)
    request = ReplayRequest(collection=crawl.collection, replace_rules=True, rules=RULES)
    for _ in client.calls.Replay(request):
        assert client.search("herring", collection=crawl.collection).total >= 151
    operated.finish(job)
    assert set(operated.found("anew", crawl)) == set(map(site.url, site.routes))


def test_an_embedded_replay_that_is_killed_carries_on(tmp_path, serve):
    site, hold, data = serve(star(550)), tmp_path / "hold", tmp_path / "data"
    site.routes["/"] += "<title>last</title>"  # Stored first, so replayed last.
    settings = {"TRAWLINE_DATA": str(data), "TRAWLINE_READERS": "1"}
    held = settings | {"TRAWLINE_PROCESSORS": "tests.chaos.hooks:hold", "CHAOS_HOLD": hold}

    def fresh_client():
        return Session(Settings.from_environment(settings)).client

    crawl = run_cli(held, "crawl", site.url(), "--rate=max", "--connections=8", "--collection=c")
    assert crawl.returncode == 0, crawl.stderr
    with fresh_client() as client:
        before = list(client.pages("c"))
    site.close()
    shutil.rmtree(data / "index")
    hold.touch()
    client = fresh_client()
    with subprocess.Popen([TRAWLINE, "replay"], env=environment(**held)) as replay:
        try:
            wait_until(lambda: list(client.pages("c")), "some documents")
        finally:
            replay.kill()
    hold.unlink()
    assert len(list(client.pages("c"))) < len(before)

    assert run_cli(held, "replay").returncode == 0
    assert list(client.pages("c")) == before
    assert client.search("herring").total == 551
