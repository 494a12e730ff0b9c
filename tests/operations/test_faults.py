"""Faults with a known answer: SIGTERM, fatal pages, refused writes and a full disk."""

import resource
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.deployment import SERVICES, Deployment, wait_until
from tests.operations.helpers import dead_letters, opensearch, star, state_of
from tests.site import page


def test_sigterm_finishes_requests_in_flight_and_hands_over(operated, held):
    job = operated.submit(held.url())
    held.wait_until_held()
    names = SERVICES if operated.servers else ["up"]
    leaving = [operated.processes[name].pop() for name in names]
    for process in leaving:
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda p=process: psutil.Process(p.pid).status() == psutil.STATUS_STOPPED)
        # Straight after a thaw, a signal can land on any of a process's threads.
        process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGTERM)
    held.gate.set()
    assert [process.wait(30) for process in leaving] == [0] * len(names)
    for name in names:
        operated.start(name)
    assert operated.finish(job).outcomes(held) == dict.fromkeys(held.pages, "indexed")
    assert held.hits() == dict.fromkeys(held.pages, 1)


def test_a_fatal_page_fails_alone_and_its_dead_letter_can_be_retried(operated, serve):
    fatal = {"/p1": page("eel", title="hang"), "/p4": page("pike", title="crash")}
    site, poison = serve(star(8) | fatal), operated.settings["POISON"]
    poison.touch()
    job = operated.submit(site.url())
    wait_until(lambda: "/p1" in site.hits())
    assert operated.crawl(serve(star(3)).url()).job.counts.indexed == 4
    crawl = operated.finish(job)
    poison.unlink()
    failed = dict.fromkeys(fatal, "failed: unreadable")
    assert crawl.outcomes(site) == dict.fromkeys(site.routes, "indexed") | failed
    assert "more than 3 s" in crawl.rows[site.url("/p1")].detail
    assert "crashed" in crawl.rows[site.url("/p4")].detail

    def letters():
        listed = operated.cli_json("dead-letters")
        return {x["url"]: x["id"] for x in listed if x["url"].startswith(site.origin)}

    ids = wait_until(lambda: len(found := letters()) == 2 and found, "dead letters")
    site.close()
    assert operated.cli_json("dead-letters", "--retry", ids[site.url("/p4")]) == {"retried": 1}
    assert operated.found("eel pike", crawl) == [site.url("/p4")]
    assert operated.finish(job).outcomes(site)["/p4"] == "indexed"
    assert [p.url for p in operated.client.pages(since=job.id)] == [site.url("/p4")]
    assert list(letters()) == [site.url("/p1")]
    assert "no dead letter" in operated.cli("dead-letters", "--retry", "nothing").stderr


def test_another_collection_finishes_while_a_page_hangs(own_deployment, serve, tmp_path):
    poison = tmp_path / "poison"
    poison.touch()
    settings = {"TRAWLINE_PROCESSORS": "tests.operations.hooks:poison", "POISON": poison}
    with own_deployment(TRAWLINE_PARSE_SECONDS=200, **settings) as deployment:
        job, system = (
            deployment.submit(serve({"/": page(title="hang")}).url()),
            deployment.client.system,
        )
        wait_until(lambda: any(lag.messages for lag in system().lags if lag.topic == "slow"))
        assert deployment.crawl(serve(star(3)).url()).job.counts.indexed == 4
        assert state_of(deployment, job) == "running"
        poison.unlink()
        assert deployment.finish(job).job.counts.indexed == 1


@contextmanager
def index_setting(deployment, name, value):
    with opensearch(deployment) as (client, index):
        client.indices.put_settings(index=index, body={name: value})
        try:
            yield
        finally:
            client.indices.put_settings(index=index, body={name: None})


def test_a_document_that_opensearch_refuses_fails_alone(own_cluster, serve):
    site = serve(star(8))
    own_cluster.crawl(site.url("/p0"))
    # The mapping is strict, so this one document is refused.
    spoil = {"set": {"if": "ctx.url.endsWith('/p3')", "field": "unknown", "value": 1}}
    with opensearch(own_cluster) as (client, index):
        client.ingest.put_pipeline(id=index, body={"processors": [spoil]})
        with index_setting(own_cluster, "index.default_pipeline", index):
            crawl = own_cluster.crawl(site.url(), connections=8)
        client.ingest.delete_pipeline(id=index)
    refused = {"/p3": "failed: index_refused"}
    assert crawl.outcomes(site) == dict.fromkeys(site.routes, "indexed") | refused

    [id_] = wait_until(
        lambda: [x.id for x in dead_letters(own_cluster) if x.url == site.url("/p3")]
    )
    own_cluster.cli_json("dead-letters", "--retry", id_)
    assert own_cluster.found("leaf3", crawl) == [site.url("/p3")]
    assert own_cluster.finish(crawl.job).outcomes(site) == dict.fromkeys(site.routes, "indexed")


def test_a_full_opensearch_only_delays_a_job(own_cluster, serve):
    site = serve(star(8))
    own_cluster.crawl(site.url("/p0"))
    # What OpenSearch sets by itself when its disk is nearly full.
    with index_setting(own_cluster, "index.blocks.read_only_allow_delete", True):
        job = own_cluster.submit(site.url())
        wait_until(lambda: "read-only-allow-delete" in own_cluster.log(), "the indexer's warning")
        assert own_cluster.client.status(job.id).counts.indexed == 0
    crawl = own_cluster.finish(job)
    assert crawl.outcomes(site) == dict.fromkeys(site.routes, "indexed")
    assert len(own_cluster.found("herring", crawl)) == 9


@pytest.fixture
def small_disk(tmp_path):
    """A folder, which is a file system of its own where this user may mount one."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    yield folder
    if is_mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def no_space(folder, deployment):
    if folder.is_mount():
        with suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))
        yield
        (folder / "ballast").unlink()
        return
    children = psutil.Process(deployment.processes["up"][0].pid).children(recursive=True)
    for child in children:
        child.rlimit(resource.RLIMIT_FSIZE, (8192, resource.RLIM_INFINITY))
    yield
    for child in children:
        child.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def test_a_full_disk_only_delays_an_embedded_job(small_disk, tmp_path, held):
    with Deployment(tmp_path / "logs", TRAWLINE_DATA=small_disk) as deployment:
        job = deployment.submit(held.url())
        held.wait_until_held()
        with no_space(small_disk, deployment):
            held.gate.set()
            wait_until(lambda: "pages.db" in deployment.log(), "a warning that names the file")
            assert state_of(deployment, job) == "running"
        crawl = deployment.finish(job)
        assert crawl.outcomes(held) == dict.fromkeys(held.pages, "indexed")
        assert len(deployment.found("herring", crawl)) == 21
        assert "Traceback" not in deployment.log()
