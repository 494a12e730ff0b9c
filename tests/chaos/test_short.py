"""One short run of each kind. The cluster's has a stack of its own, whose servers it kills."""

import subprocess
import sys
from ipaddress import ip_address

import psutil
import pytest

from deploy.stack import Stack
from deploy.stack.stack import SERVERS
from tests.chaos.faults import SERVER_FAULTS
from tests.chaos.runs import cluster_run, embedded_run
from tests.deployment import environment
from tests.servers import SHORT_LIVED

# The first run downloads the servers.
pytestmark = pytest.mark.timeout(900)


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


def test_faults_change_nothing_in_a_clusters_result(stack, embedded, tmp_path):
    before = {name: stack.pid(name) for name in SERVERS}
    report = cluster_run(2, tmp_path, embedded, stack, pages=200, servers=SERVER_FAULTS, services=5)
    assert report.urls > 150
    assert all(stack.pid(name) not in (None, pid) for name, pid in before.items())


def test_kills_change_nothing_in_an_embedded_result(embedded, tmp_path):
    assert embedded_run(1, tmp_path, embedded, pages=200, kills=5).urls > 100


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
    env = environment(**stack.settings(), TRAWLINE_PARTITIONS=1, TRAWLINE_FRONTIER_PARTITIONS=1)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], env=env, text=True, **pipes) as asker:
        asker.stdout.readline()
        stack.kill("kafka")
        _, errors = asker.communicate("\n")
    assert asker.returncode == 1
    assert "Unavailable: Kafka at" in errors
