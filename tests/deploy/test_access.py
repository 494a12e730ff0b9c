"""Tokens, TLS, the servers' passwords and the operator's caps."""

import json
import secrets
import signal
import socket
import ssl

import pytest

from bench.cluster import delete_namespace
from deploy.stack import ports
from tests.deploy.secured import IN_URL, certify, secured_opensearch, secured_redis
from tests.deploy.tools import checks, get
from tests.deployment import Deployment, run_cli, wait_until
from tests.site import page
from trawline import Client
from trawline.errors import OverLimit, Unauthenticated, Unavailable

TOKEN = "s3cret-token"


@pytest.fixture(scope="module")
def locked(tmp_path_factory, servers):
    """A cluster with every lock and cap on, but Kafka's."""
    folder = tmp_path_factory.mktemp("locked")
    certify(folder)
    with (
        secured_redis(folder) as redis,
        secured_opensearch(folder, servers["TRAWLINE_OPENSEARCH"]) as opensearch,
    ):
        deployment = Deployment(
            folder / "cluster",
            servers,
            TRAWLINE_REDIS=redis,
            TRAWLINE_OPENSEARCH=opensearch,
            TRAWLINE_OPENSEARCH_CA=folder / "ca.pem",
            TRAWLINE_TOKEN=TOKEN,
            TRAWLINE_TLS_CERT=folder / "server.pem",
            TRAWLINE_TLS_KEY=folder / "server.pem",
            TRAWLINE_MAX_RATE=3,
            TRAWLINE_MAX_CONNECTIONS=1,
            TRAWLINE_MAX_PAGES=2,
            TRAWLINE_MAX_JOBS=1,
        )
        deployment.ca = str(folder / "ca.pem")
        deployment.client.calls.close()
        deployment.client = Client(deployment.address, token=TOKEN, ca_file=deployment.ca)
        with deployment:
            yield deployment


@pytest.mark.parametrize(
    ("setting", "command", "needed"),
    [
        ("TRAWLINE_LISTEN", "up --no-dashboard", "TRAWLINE_TOKEN"),
        ("TRAWLINE_HTTP_LISTEN", "up --no-dashboard", "TRAWLINE_TOKEN"),
        ("TRAWLINE_UI_LISTEN", "serve ui", "TRAWLINE_UI_PASSWORD"),
    ],
)
def test_nothing_listens_beyond_loopback_without_a_secret(setting, command, needed, tmp_path):
    settings = {
        "TRAWLINE_DATA": tmp_path,
        "TRAWLINE_LISTEN": f"127.0.0.1:{ports.spare()}",
        "TRAWLINE_HTTP_LISTEN": f"127.0.0.1:{ports.spare()}",
    }
    # The port is taken, so that nothing would be exposed even if the refusal were broken.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings[setting] = f"0.0.0.0:{taken.getsockname()[1]}"
        result = run_cli(settings, *command.split())
    assert result.returncode == 2
    assert f"beyond loopback, set {needed}" in result.stderr


@pytest.mark.parametrize("token", ["", "wrong", TOKEN[:-1]])
def test_calls_need_the_token(locked, token):
    with Client(locked.address, token=token, ca_file=locked.ca) as client:
        with pytest.raises(Unauthenticated, match="TRAWLINE_TOKEN"):
            client.jobs()
        with pytest.raises(Unauthenticated):
            next(client.watch("a-stream"))
    tls, url = ssl.create_default_context(cafile=locked.ca), f"https://{locked.http}/v1/ListJobs"
    assert get(url, {"Authorization": f"Bearer {token}"}, tls)[0] == 401
    assert get(url, {"Authorization": f"Bearer {TOKEN}"}, tls)[0] == 200


def test_calls_need_tls_and_a_trusted_certificate(locked):
    with Client(locked.address, token=TOKEN) as without_tls, pytest.raises(Unavailable):
        without_tls.jobs()
    assert get(f"http://{locked.http}/v1/ListJobs")[0] == 0
    client = {"TRAWLINE_SERVER": locked.address, "TRAWLINE_TOKEN": TOKEN}
    assert run_cli(client | {"TRAWLINE_TLS_CA": locked.ca}, "jobs").returncode == 0
    untrusted = run_cli(client | {"TRAWLINE_TLS": "true"}, "jobs")
    assert untrusted.returncode == 1
    assert "certificate" in untrusted.stderr.lower()


@pytest.mark.parametrize(
    ("option", "setting"),
    [
        ({"rate": 3.5}, "TRAWLINE_MAX_RATE"),
        ({"rate": "max"}, "TRAWLINE_MAX_RATE"),
        ({"connections": 2}, "TRAWLINE_MAX_CONNECTIONS"),
        ({"max_pages": 3}, "TRAWLINE_MAX_PAGES"),
    ],
)
def test_asking_for_more_than_a_cap_is_refused(locked, serve, option, setting):
    with pytest.raises(OverLimit, match=setting):
        locked.client.submit(serve().url(), **option)


def test_a_crawl_over_locked_servers_keeps_to_the_caps(locked, serve):
    site = serve(default=lambda request: page(f"herring {request.target}", "/a", "/b", "/c"))
    crawl = locked.crawl(site.url(), rate=None)
    options = crawl.job.options
    assert (options.rate, options.connections, options.max_pages) == (3, 1, 2)
    assert site.hits().total() == len(locked.found("herring", crawl)) == 2
    assert "s3cret" not in locked.log()


def test_the_number_of_jobs_is_capped(locked, serve):
    def submit_when_there_is_room(**options):
        try:
            return locked.submit(site.url(), **options)
        except OverLimit:
            return None

    site = serve(default=page("herring", "/next"))
    slow = wait_until(lambda: submit_when_there_is_room(rate=0.001), "room for a job")
    with pytest.raises(OverLimit, match="TRAWLINE_MAX_JOBS"):
        locked.submit(site.url(), rate=1)
    locked.client.cancel(slow.id)
    site = serve(default=page("herring"))
    job = wait_until(lambda: submit_when_there_is_room(rate=3), "room for the next")
    assert locked.finish(job).state == "finished"


def test_doctor_reports_wrong_passwords_without_showing_them(locked):
    wrong = {k: str(v).replace(IN_URL, "s3cret-but-wrong") for k, v in locked.settings.items()}
    result = run_cli(wrong, "doctor", "--json")
    assert "password" in checks(result)["state"]["detail"]
    assert "401" in checks(result)["index"]["detail"]
    assert "s3cret" not in result.stdout + result.stderr


def test_the_servers_certificates_are_verified(locked):
    redis = locked.settings["TRAWLINE_REDIS"].partition("?")[0]
    trusting_nobody = locked.settings | {"TRAWLINE_OPENSEARCH_CA": "", "TRAWLINE_REDIS": redis}
    result = run_cli(trusting_nobody, "doctor", "--json")
    for store in ("state", "index"):
        assert "CERTIFICATE_VERIFY_FAILED" in checks(result)[store]["detail"]
    assert "s3cret" not in result.stdout + result.stderr


@pytest.mark.parametrize("setting", ["TRAWLINE_REDIS", "TRAWLINE_OPENSEARCH"])
def test_a_password_that_breaks_its_url_is_not_shown(locked, setting):
    url = locked.settings[setting].replace(IN_URL, "s3cret/unescaped")
    # With a host before the colon, a URL that is read wrongly still leads nowhere else.
    url = url.replace("//:", "//127.0.0.1:").replace("//trawline:", "//127.0.0.1:")
    result = run_cli(locked.settings | {setting: url}, "doctor")
    assert result.returncode != 0
    assert setting in result.stdout + result.stderr
    assert "s3cret" not in result.stdout + result.stderr


def test_doctor_names_a_missing_service(locked):
    assert locked.stop("indexer", signal.SIGTERM) == 0
    result = run_cli(locked.settings, "doctor", "--json")
    locked.start("indexer")
    assert result.returncode == 1
    assert "trawline serve indexer" in checks(result)["indexer"]["detail"]
    assert all(checks(result)[store]["ok"] for store in ("log", "state", "index"))
    assert "s3cret" not in result.stdout + result.stderr


def test_replicas_and_shards_reach_the_servers(servers):
    namespace = f"test-{secrets.token_hex(4)}"
    settings = {"TRAWLINE_NAMESPACE": namespace, "TRAWLINE_REPLICAS": 2, "TRAWLINE_SHARDS": 3}
    try:
        result = run_cli(servers | settings, "doctor", "--json")
        _, body = get(f"{servers['TRAWLINE_OPENSEARCH']}/{namespace}.documents/_settings")
    finally:
        delete_namespace(servers, namespace)
    index = json.loads(body)[f"{namespace}.documents"]["settings"]["index"]
    assert (index["number_of_shards"], index["number_of_replicas"]) == ("3", "1")
    # One broker cannot hold two copies, and says so.
    assert "replication factor of 2" in checks(result)["log"]["detail"]
