"""The stack without Docker, tested on a private copy so that its servers can be killed."""

import socket
import subprocess
import sys
from ipaddress import ip_address

import psutil
import pytest
from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic
from opensearchpy import OpenSearch
from redis import Redis

from deploy.stack import Stack, StackError, program
from tests.servers import servers, shared_stack

NAMES = ["kafka", "redis", "opensearch"]

# The first run downloads the servers.
pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("closed to others")
    folder.chmod(0o700)
    stack = Stack(folder)
    try:
        stack.up()
        yield stack
    finally:
        stack.erase()


def crash_and_restart(stack, name):
    pid, settings = stack.pid(name), stack.settings()
    stack.kill(name)
    assert stack.pid(name) is None
    stack.start(name)
    assert stack.pid(name) not in (None, pid)
    assert stack.settings() == settings


def test_kafka_keeps_a_large_message_through_a_crash(stack):
    client = {"bootstrap.servers": stack.settings()["TRAWLINE_KAFKA"], "log_level": 0}
    page = b"x" * 20_000_000
    admin = AdminClient(client)
    admin.create_topics([NewTopic("pages", 1)])["pages"].result()
    producer = Producer(client | {"message.max.bytes": 2 * len(page)})
    producer.produce("pages", page)
    assert producer.flush(60) == 0

    crash_and_restart(stack, "kafka")

    group = {"group.id": "readers", "auto.offset.reset": "earliest"}
    quick = {"session.timeout.ms": 2000, "heartbeat.interval.ms": 300}
    with Consumer(client | group | quick) as consumer:
        consumer.subscribe(["pages"])
        assert consumer.poll(60).value() == page


def test_redis_keeps_a_write_through_a_crash(stack):
    with Redis.from_url(stack.settings()["TRAWLINE_REDIS"]) as client:
        client.set("depth", 3)
    crash_and_restart(stack, "redis")
    with Redis.from_url(stack.settings()["TRAWLINE_REDIS"]) as client:
        assert client.get("depth") == b"3"


def test_opensearch_keeps_a_document_through_a_crash(stack):
    with OpenSearch(stack.settings()["TRAWLINE_OPENSEARCH"], timeout=60) as client:
        client.index(index="pages", id="1", body={"text": "herring and mackerel"})
        crash_and_restart(stack, "opensearch")
        found = client.search(index="pages", body={"query": {"match": {"text": "herring"}}})
    assert [hit["_id"] for hit in found["hits"]["hits"]] == ["1"]


@pytest.mark.parametrize("name", NAMES)
def test_servers_listen_on_loopback_only(stack, name):
    sockets = psutil.Process(stack.pid(name)).net_connections()
    hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    assert hosts
    assert all(ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)


def test_up_from_another_process_changes_nothing_and_prints_the_settings(stack):
    pids = [stack.pid(name) for name in NAMES]
    command = [sys.executable, "-m", "deploy.stack", "up", "--folder", stack.folder]
    printed = subprocess.check_output(command, text=True)
    assert dict(line.split("=") for line in printed.splitlines()) == stack.settings()
    assert (stack.folder / "env").read_text() == printed
    assert [stack.pid(name) for name in NAMES] == pids


def test_a_taken_port_stops_a_restart_but_not_up(stack):
    port = int(stack.settings()["TRAWLINE_REDIS"].rpartition(":")[2])
    stack.kill("redis")
    with socket.create_server(("127.0.0.1", port)):
        with pytest.raises(StackError, match=f"port {port} is in use"):
            stack.start("redis")
        stack.up()
    assert stack.is_up()
    assert stack.settings()["TRAWLINE_REDIS"] != f"redis://127.0.0.1:{port}"


def test_tests_leave_a_running_stack_up(stack):
    with shared_stack(stack.folder) as settings:
        assert settings == stack.settings()
    assert stack.is_up()


def test_the_last_user_stops_a_stack_that_tests_started(stack):
    stack.down()
    first = shared_stack(stack.folder)
    first.__enter__()
    with shared_stack(stack.folder):
        first.__exit__(None, None, None)
        assert stack.is_up()
    assert [stack.pid(name) for name in NAMES] == [None, None, None]


def test_down_spares_a_process_that_reused_a_recorded_id(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        (tmp_path / "redis.pid").write_text(f"{stranger.pid}\nan-earlier-mark\n")
        Stack(tmp_path).kill("redis")
        Stack(tmp_path).down()
    assert stranger.returncode == 0


def test_servers_named_in_the_environment_come_first(monkeypatch):
    named = {f"TRAWLINE_{name.upper()}": f"{name}.invalid:1" for name in NAMES}
    for variable, value in named.items():
        monkeypatch.setenv(variable, value)
    with servers() as settings:
        assert settings == named


def test_a_program_is_the_pinned_version():
    assert "v=8.8.0" in subprocess.check_output([program("redis-server"), "--version"], text=True)


def test_unknown_names_are_refused_with_the_choices(tmp_path):
    with pytest.raises(StackError, match="nginx"):
        program("apache")
    with pytest.raises(StackError, match="kafka, redis, opensearch"):
        Stack(tmp_path).kill("zookeeper")
