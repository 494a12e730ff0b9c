"""Starting and stopping the stack without Docker. tests/chaos kills all three of its servers."""

import socket
import subprocess

import pytest

from deploy.stack import Stack, StackError, program
from deploy.stack.stack import SERVERS
from tests.servers import servers, shared_stack


@pytest.fixture
def stack(tmp_path, monkeypatch):
    """Only Redis, which starts at once."""
    for module in ("deploy.stack.stack", "tests.servers"):
        monkeypatch.setattr(f"{module}.SERVERS", {"redis": SERVERS["redis"]})
    stack = Stack(tmp_path)
    try:
        stack.up()
        yield stack
    finally:
        stack.erase()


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
    assert stack.pid("redis") is None


def test_down_spares_a_process_that_reused_a_recorded_id(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        (tmp_path / "redis.pid").write_text(f"{stranger.pid}\nan-earlier-mark\n")
        Stack(tmp_path).kill("redis")
        Stack(tmp_path).down()
    assert stranger.returncode == 0


def test_servers_named_in_the_environment_come_first(monkeypatch):
    named = {f"TRAWLINE_{name.upper()}": f"{name}.invalid:1" for name in SERVERS}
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
