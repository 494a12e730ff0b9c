"""Redis servers of the tests' own, which fail over, fill up and refuse."""

import socket
import threading
from contextlib import ExitStack, suppress

import pytest
from redis import Redis, ResponseError

from deploy.stack import ports, program, redis
from tests.deploy.tools import running
from tests.deployment import wait_until
from trawline.errors import Misconfigured, Unavailable
from trawline.settings import Settings
from trawline.storage.cluster.redis_state import RedisState


@pytest.fixture
def start(tmp_path):
    """Starts a server. Gives its port and a client."""
    with ExitStack() as servers:

        def start(*options):
            folder = tmp_path / str(port := ports.spare())
            folder.mkdir()
            listen = ["--bind", "127.0.0.1", "--port", str(port)]
            command = [program("redis-server"), *redis.OPTIONS, *listen, *options]
            ready = {"ready": lambda: redis.is_ready(f"redis://127.0.0.1:{port}?protocol=2")}
            servers.enter_context(running(command, folder / "redis.log", **ready))
            return port, servers.enter_context(Redis("127.0.0.1", port, protocol=2))

        yield start


def state_at(port, login=""):
    others = {"TRAWLINE_KAFKA": "unused", "TRAWLINE_OPENSEARCH": "http://unused"}
    url = f"redis://{login}127.0.0.1:{port}"
    return RedisState(Settings.from_environment(others | {"TRAWLINE_REDIS": url}))


class Endpoint:
    """Like a host name: new connections go to `target`, and old ones stay where they are."""

    def __init__(self, target):
        self.target, self.listener = target, socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", self.target))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError), source:
            while data := source.recv(65536):
                sink.sendall(data)


@pytest.mark.parametrize("by_script", [False, True])
def test_writes_follow_a_failover_though_the_old_primary_stays_up(start, by_script):
    (old_port, old), (new_port, new) = start(), start()
    endpoint = Endpoint(old_port)
    state = state_at(endpoint.port)

    def write():
        return state.swap("t", "k", None, b"v") if by_script else state.put("t", {"k": b"v"})

    with endpoint.listener:
        assert state.check()
        old.replicaof("127.0.0.1", ports.spare())  # A real primary would wait for it to stop.
        for use in (write, state.check):
            with pytest.raises(Unavailable, match="read only") as raised:
                use()
            assert not isinstance(raised.value, Misconfigured)
        state.scan("t")  # Leaves a connection to the old primary in the pool.
        endpoint.target = new_port
        wait_until(lambda: write() or True, "a write", 5)
    assert new.hget("trawline:table:t", "k") == b"v"


@pytest.mark.parametrize(
    ("damage", "mend", "cause"),
    [
        ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0", "raise its maxmemory"),
        ("ACL SETUSER app -@scripting", "ACL SETUSER app +@all", "allow this user"),
        ("ACL SETUSER app resetpass >other", "ACL SETUSER app >s3cret", "user and password"),
    ],
)
def test_a_wrong_set_up_is_named_until_it_is_mended(start, damage, mend, cause):
    port, server = start()
    server.execute_command("ACL", "SETUSER", "app", "on", ">s3cret", "~*", "+@all")
    server.execute_command(*damage.split())
    state = state_at(port, "app:s3cret@")
    for use in (state.check, lambda: state.swap("t", "k", None, b"v")):
        with pytest.raises(Misconfigured, match=cause) as raised:
            use()
        assert "s3cret" not in str(raised.value)
    server.execute_command(*mend.split())
    assert state.check()


def test_a_server_that_cannot_save_is_named(start, tmp_path):
    port, server = start()
    server.config_set("save", "3600 1")
    (tmp_path / str(port) / "dump.rdb").mkdir()
    server.bgsave()
    wait_until(lambda: server.info()["rdb_last_bgsave_status"] == "err")
    with pytest.raises(Misconfigured, match="cannot write to its disk"):
        state_at(port).check()
    server.config_set("save", "")


def test_cluster_mode_is_named(start):
    port, _ = start("--cluster-enabled", "yes", "--cluster-port", str(ports.spare()))
    with pytest.raises(Misconfigured, match="Redis Cluster is not supported"):
        state_at(port).check()


def test_a_busy_or_stopped_server_is_an_outage(start):
    port, server = start("--lua-time-limit", "1")

    def outage(port):
        try:
            state_at(port).scan("t")
        except Unavailable as error:
            assert not isinstance(error, Misconfigured)
            return str(error)

    def spin():
        with suppress(ResponseError):
            server.eval("while true do end", 0)

    (spinning := threading.Thread(target=spin, daemon=True)).start()
    try:
        assert "BUSY" in wait_until(lambda: outage(port))
    finally:
        server.script_kill()
        spinning.join()
    assert "refused" in outage(ports.spare())


def test_an_unknown_error_is_not_taken_for_an_outage(start):
    port, server = start()
    server.set("trawline:table:t", "not a hash")
    with pytest.raises(Misconfigured, match="WRONGTYPE"):
        state_at(port).scan("t")
