"""One short run of each kind. The cluster's has a stack of its own, whose servers it kills."""

import subprocess
import sys
from dataclasses import replace
from ipaddress import ip_address

import psutil
import pytest

from deploy.stack import Stack
from deploy.stack.stack import SERVERS
from tests.chaos.runs import Plan, Report, carry_out
from tests.chaos.scenarios import SCENARIOS
from tests.deployment import environment, wait_until
from tests.servers import SHORT_LIVED
from trawline.settings import Settings
from trawline.storage.cluster.kafka_log import KafkaLog
from trawline.storage.ports.log import Topic

# The first run downloads the servers.
pytestmark = pytest.mark.timeout(900)
ONE_PARTITION = {"TRAWLINE_PARTITIONS": "1", "TRAWLINE_FRONTIER_PARTITIONS": "1"}


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("closed to others")
    folder.chmod(0o700)
    stack = Stack(folder, SHORT_LIVED)
    try:
        yield stack
    finally:
        stack.erase()


@pytest.fixture
def stack(own_stack):
    own_stack.up()
    return own_stack


def short_run(name, deployment, folder, required, stack=None, **changes):
    """Only the required faults are sure to land, so the others are few."""
    scenario, report = replace(SCENARIOS[name], pages=100, most_faults=1, **changes), Report()
    carry_out(Plan(scenario, deployment, 2, folder, stack, required), report)
    assert report.urls > 80
    assert len(report.faults) >= len(required)


def test_faults_change_nothing_in_a_clusters_result(stack, tmp_path):
    before = {name: stack.pid(name) for name in SERVERS}
    services = [
        ("kill", "fetcher"),
        ("freeze", "parser"),
        ("terminate", "indexer"),
        ("kill", "api"),
    ]
    required = [*services, *(("crash", name) for name in SERVERS)]
    onlooker = KafkaLog(Settings.from_environment(stack.settings() | ONE_PARTITION))
    bounds = wait_until(lambda: onlooker.bounds(Topic.CHANGES))
    short_run("crawl", "cluster", tmp_path, required, stack, follows=True)
    assert onlooker.bounds(Topic.CHANGES) == bounds  # It learns of the new leader by itself.
    assert all(stack.pid(name) not in (None, pid) for name, pid in before.items())


def test_kills_change_nothing_in_an_embedded_result(tmp_path):
    short_run("command", "command", tmp_path, [("kill", "child"), ("kill", "command")] * 2)


@pytest.mark.parametrize("name", SERVERS)
def test_the_stack_listens_on_loopback_only(stack, name):
    sockets = psutil.Process(stack.pid(name)).net_connections()
    hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    assert hosts
    assert all(ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)


def test_up_from_another_process_changes_nothing_and_prints_the_settings(stack):
    pids = [stack.pid(name) for name in SERVERS]
    command = [sys.executable, "-m", "deploy.stack", "up", "--folder", stack.folder]
    printed = subprocess.check_output(command, text=True)
    assert dict(line.split("=") for line in printed.splitlines()) == stack.settings()
    assert (stack.folder / "env").read_text() == printed
    assert [stack.pid(name) for name in SERVERS] == pids


def test_asking_for_lag_while_kafka_is_down_is_an_outage_and_no_crash(stack):
    script = """
from trawline.storage.cluster import kafka_log
from trawline.settings import Settings

log = kafka_log.KafkaLog(Settings.from_environment())
print(log.check(), flush=True)
input()
kafka_log.TIMEOUT = 1
log.consumed(kafka_log.Topic.PAGES)
"""
    env = environment(**stack.settings(), **ONE_PARTITION)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], env=env, text=True, **pipes) as asker:
        asker.stdout.readline()
        stack.kill("kafka")
        _, errors = asker.communicate("\n")
    assert asker.returncode == 1
    assert "Unavailable: Kafka at" in errors
