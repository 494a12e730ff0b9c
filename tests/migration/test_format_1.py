"""Data that the release of format 1 wrote opens whole."""

import signal
import subprocess
import sys
import threading
from collections import Counter

from tests.deployment import SERVICES, TRAWLINE, Deployment, environment, run_cli, wait_until
from tests.operations.helpers import star
from tests.refresh.magazine import NOINDEX, Magazine, framed, prose
from tests.site import Reply, page, redirect
from trawline.v1.api_pb2 import PageParts
from trawline.v1.crawl_pb2 import Field, Job, Rule

RULES = [Rule(fields=[Field(name="opening", css="p")])]


def everything(client):
    """What users can ask of ended jobs and their collections, without what format 2 adds."""
    jobs = [job for job in client.jobs() if job.end_time]
    answers = {"jobs": jobs}
    for job in jobs:
        answers["urls", job.id] = rows = list(client.urls(job.id))
        for row in rows:
            row.ClearField("redirect")
        for duplicates in (False, True):
            changed = client.pages(since=job.id, duplicates=duplicates)
            answers["since", job.id, duplicates] = sorted((p.url, p.removed) for p in changed)
        job.ClearField("verdict")
        job.ClearField("problems")
    for name in {job.collection for job in jobs}:
        answers["pages", name] = list(
            client.pages(name, parts=PageParts(raw=True), duplicates=True)
        )
        answers["hits", name] = {
            h.url for h in client.search("harbour", collection=name, limit=99).hits
        }
    return answers


def with_history(deployment, serve):
    """Three jobs: additions, edits, removals, a duplicate, a redirect, and then held removals."""
    site = Magazine(deployment, serve(), 14)
    edited, copied, deleted, moved, redacted, *rest = site.paths
    site.articles[redacted] += " ada@example.org"
    site.first = site.crawl(rules=RULES)
    site.paths += ["/new", "/new-copy"]
    site.articles |= {edited: prose("edit"), copied: site.articles["/"], "/new": prose("new")}
    site.articles |= {"/new-copy": prose("new"), "/elsewhere": site.articles[moved]}
    site.trouble = {deleted: Reply(status=410), moved: redirect("/elsewhere", 301)}
    site.crawl()
    site.gone = rest[:6]
    site.trouble |= dict.fromkeys(site.gone, Reply(status=404))
    site.trouble[site.gone[0]] = framed(site.articles[site.gone[0]], head=NOINDEX)
    site.last = site.crawl()
    assert site.last.job.changes.held_back == 6
    return site


def test_collections_jobs_and_a_stopped_crawl_open_whole(own_deployment, serve, format_1):
    with own_deployment(TRAWLINE_PROCESSORS="examples.redact:redact", **format_1) as deployment:
        client, names = deployment.client, SERVICES if deployment.servers else ["up"]
        site = with_history(deployment, serve)
        before = everything(client)

        gate, pages = threading.Event(), star(12)
        late = {path: lambda r: gate.wait(120) and pages[r.target] for path in list(pages)[6:]}
        unfinished = serve(pages | late)
        stopped = deployment.submit(unfinished.url(), connections=8)
        wait_until(lambda: client.status(stopped.id).counts.indexed == 6)

        # A command of the new version waits for the old services, and then upgrades.
        upgraded = {k: v for k, v in deployment.settings.items() if k != "PYTHONPATH"}
        plain = environment(**upgraded | {"TRAWLINE_PROCESSORS": ""})
        with subprocess.Popen(
            [TRAWLINE, "jobs"],
            env=plain,
            stderr=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            text=True,
        ) as command:
            assert "waiting to upgrade" in command.stderr.readline()
            if deployment.servers:  # Leaves the last pages unread on the topics.
                for name in ("parser", "indexer"):
                    deployment.stop(name, signal.SIGTERM)
                gate.set()
                wait_until(
                    lambda: (
                        sum(lag.messages for lag in client.system().lags if lag.topic == "pages")
                        == 7
                    )
                )
            assert command.poll() is None
            for name in [name for name in names if deployment.processes[name]]:
                deployment.stop(name, signal.SIGTERM if deployment.servers else signal.SIGKILL)
            requests = len(site.site.requests)
            assert "upgrading to format 2" in command.stderr.read()
            assert command.wait() == 0
        refusal = run_cli(deployment.settings, "jobs")
        assert (refusal.returncode, "holds data in format 2" in refusal.stderr) == (1, True)

        deployment.settings = upgraded
        for name in names:
            deployment.start(name)
        wait_until(client.system, "the API")
        after = everything(client)
        assert {key: after[key] for key in before if key != "jobs"} | {
            "jobs": after["jobs"][-3:]
        } == before
        assert len(site.site.requests) == requests
        assert client.status(site.first.id).verdict == Job.COMPLETE
        assert client.status(site.last.id).verdict == Job.INCOMPLETE

        gate.set()
        crawl = deployment.finish(stopped)
        assert crawl.outcomes(unfinished) == dict.fromkeys(pages, "indexed")
        assert (
            len(list(client.changes(crawl.collection)))
            == len(deployment.found("herring", crawl))
            == 13
        )

        assert site.held(site.last.id).keys() == set(site.gone)
        assert client.confirm_removals(site.last.id).changes.removed == 6
        *_, latest = client.changes(site.collection)
        refresh = deployment.finish(client.refresh(site.collection).job)
        client.replay(site.collection)
        assert (refresh.job.verdict, refresh.job.counts.indexed) == (Job.COMPLETE, 0)
        assert list(client.changes(site.collection, after=latest.cursor)) == []
        assert all(page.fields_json for page in client.pages(site.collection))
        chunked = client.pages(site.collection, parts=PageParts(chunks=True))
        put = {change.id: change.chunk for change in client.changes(site.collection, chunks=True)}
        assert put == {chunk.id: chunk for page in chunked for chunk in page.chunks} != {}


def test_an_upgrade_that_is_killed_carries_on(own_deployment, serve, format_1):
    site = serve(star(450) | {"/p7": page("herring leaf8", title="Page 8")})
    with own_deployment(**format_1) as deployment:
        client, names = deployment.client, SERVICES if deployment.servers else ["up"]
        deployment.crawl(site.url(), connections=8)
        before = everything(client)
        for name in names:
            deployment.stop(name, signal.SIGTERM)
        del deployment.settings["PYTHONPATH"]
        site.close()

        for moment in ("100 of", "history"):
            script = [sys.executable, "-c", DIE_AT, moment]
            quick = deployment.settings | {"TRAWLINE_LEASE_SECONDS": 1.5}
            assert subprocess.run(script, env=environment(**quick)).returncode == -signal.SIGKILL
        for name in names[:1]:
            deployment.start(name)
        wait_until(client.system, "the API")
        assert everything(client) == before
        [collection] = client.collections()
        assert Counter(change.op for change in client.changes(collection.name)) == {0: 450}


DIE_AT = """
import os, sys
from trawline.errors import Unavailable
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_api.migration.run import migrate

while True:
    try:
        stores = Stores(Settings.from_environment())
        migrate(stores, lambda text: sys.argv[1] in text and os.kill(os.getpid(), 9))
        break
    except Unavailable:  # A busy machine let the short lease run out.
        pass
"""


def test_a_refresh_that_was_stopped_on_a_bad_day_is_judged(servers, serve, format_1, tmp_path):
    """On a cluster, where each stage can be stopped with its messages unread."""
    with Deployment(tmp_path, servers, **format_1) as deployment:
        client, site = deployment.client, Magazine(deployment, serve(), 8)
        first = site.crawl()
        edited, deleted, *late = site.paths
        gates = [threading.Event(), threading.Event()]

        def behind(gate, reply):
            return lambda _: gate.wait(120) and reply

        def wait_for_lag(count, *topics):
            wait_until(
                lambda: sum(x.messages for x in client.system().lags if x.topic in topics) == count
            )

        site.articles[edited] = prose("edit")
        site.trouble = {path: behind(gates[1], framed(site.articles[path])) for path in late}
        site.trouble |= dict.fromkeys(late[:2], behind(gates[1], framed("Back soon")))
        site.trouble[edited] = behind(gates[0], framed(site.articles[edited]))
        site.trouble[deleted] = behind(gates[0], Reply(status=410))
        job = site.submit(connections=16, depth=2)
        wait_until(
            lambda: client.status(job.id).counts.unchanged and site.site.hits()[late[-1]] == 2
        )
        deployment.stop("indexer", signal.SIGTERM)
        gates[0].set()
        wait_for_lag(2, "index")
        deployment.stop("parser", signal.SIGTERM)
        gates[1].set()
        wait_for_lag(6, "pages", "results")
        for name in ("fetcher", "api"):
            deployment.stop(name, signal.SIGTERM)
        site.site.close()

        del deployment.settings["PYTHONPATH"]
        for name in SERVICES:
            deployment.start(name)
        changes, counts = (ended := deployment.finish(job).job).changes, ended.counts
        assert (changes.changed, changes.removed, changes.held_back, counts.unchanged) == (
            1,
            1,
            2,
            5,
        )
        client.replay()
        del site.articles[deleted]
        assert site.stored() == site.articles
        assert {site.path(p.url) for p in client.pages(since=first.id)} == {edited, deleted}
