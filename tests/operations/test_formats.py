"""Every store refuses data that a newer Trawline wrote."""

import secrets
import shutil
import sqlite3
from contextlib import closing

import pytest
from confluent_kafka.admin import AdminClient, NewTopic
from opensearchpy import OpenSearch
from redis import Redis

from bench.cluster import delete_namespace
from deploy.stack import ports
from tests.deployment import run_cli
from tests.operations.helpers import star
from tests.site import Site
from trawline.storage.version import FORMAT_VERSION

NEWER = FORMAT_VERSION + 1


def assert_refused(result, store):
    said = result.stdout + result.stderr
    assert result.returncode == 1
    assert f"{store} holds data in format {NEWER}" in said
    assert "Traceback" not in said


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with closing(Site(star(1))) as site:
        assert run_cli({"TRAWLINE_DATA": folder}, "crawl", site.url(), "--rate=max").returncode == 0
    return folder


@pytest.mark.parametrize(
    "file", ["state/state.db", "log/pages.db", "index/documents.db", "ledger/ledger.db"]
)
def test_embedded_stores(data, tmp_path, serve, file):
    settings = {"TRAWLINE_DATA": shutil.copytree(data, tmp_path / "data")}
    with closing(sqlite3.connect(tmp_path / "data" / file)) as database:
        database.execute(f"PRAGMA user_version={NEWER}")
    assert_refused(run_cli(settings, "crawl", serve(star(1)).url()), file)
    assert_refused(run_cli(settings, "doctor"), file)


def newer_kafka(servers, namespace):
    admin, name = AdminClient({"bootstrap.servers": servers["TRAWLINE_KAFKA"]}), f"pages.v{NEWER}"
    for created in admin.create_topics([NewTopic(f"{namespace}.{name}", 1)]).values():
        created.result()
    return name


def newer_redis(servers, namespace):
    with Redis.from_url(servers["TRAWLINE_REDIS"]) as redis:
        redis.set(f"{namespace}:format", NEWER)
    return servers["TRAWLINE_REDIS"].rpartition(":")[2]


def newer_index(name):
    def make(servers, namespace):
        with closing(OpenSearch(servers["TRAWLINE_OPENSEARCH"], timeout=60)) as client:
            body = {"mappings": {"_meta": {"format": NEWER}}}
            client.indices.create(index=f"{namespace}.{name}", body=body)
        return name

    return make


@pytest.mark.parametrize(
    "make_newer",
    [newer_kafka, newer_redis, newer_index("documents"), newer_index("ledger")],
    ids=["kafka", "redis", "documents", "ledger"],
)
def test_cluster_stores(servers, make_newer):
    namespace = f"test-{secrets.token_hex(4)}"
    settings = servers | {"TRAWLINE_NAMESPACE": namespace}
    settings |= {"TRAWLINE_PARTITIONS": 1, "TRAWLINE_FRONTIER_PARTITIONS": 1}
    settings |= {f"TRAWLINE_{x}": f"127.0.0.1:{ports.spare()}" for x in ("LISTEN", "HTTP_LISTEN")}
    try:
        store = make_newer(servers, namespace)
        assert_refused(run_cli(settings, "doctor"), store)
        assert_refused(run_cli(settings, "serve", "api"), store)
    finally:
        delete_namespace(servers, namespace)
