"""Finds real Kafka, Redis and OpenSearch servers for the tests. There is no mock and no skip."""

import os
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import docker
from docker.errors import DockerException
from filelock import FileLock
from requests import RequestException
from testcontainers.core.container import DockerContainer

from deploy.stack import Stack, kafka, opensearch, ports, redis
from deploy.stack.process import START_SECONDS, wait_until
from deploy.stack.stack import SERVERS

STACK_FOLDER = Path(__file__).parents[1] / ".stack"
KAFKA_IMAGE = "apache/kafka:4.2.1"
REDIS_IMAGE = "redis:8.8.0"
OPENSEARCH_IMAGE = "opensearchproject/opensearch:3.5.0"
# In a few minutes, Java's optimising compiler costs more time than it saves.
SHORT_LIVED = {"OPENSEARCH_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"}


@contextmanager
def servers():
    """Give TRAWLINE_KAFKA, TRAWLINE_REDIS and TRAWLINE_OPENSEARCH as a dict.

    They name the servers in the environment, else containers, else the stack in `.stack`.
    """
    named = {server.variable: os.environ.get(server.variable) for server in SERVERS.values()}
    if all(named.values()):
        yield named
        return
    with _containers() if _docker_answers() else shared_stack(STACK_FOLDER) as settings:
        yield settings


@contextmanager
def shared_stack(folder):
    """Use the stack in a folder. If tests started it, the last test process out stops it."""
    stack = Stack(folder, SHORT_LIVED)
    users = folder / "test-processes"
    users.mkdir(parents=True, exist_ok=True)
    started_by_tests = folder / "started-by-tests"
    turn = FileLock(folder / "tests.lock")
    # Held for as long as this process uses the stack, and released even if it is killed.
    presence = FileLock(users / os.urandom(8).hex())
    try:
        with turn:
            presence.acquire()
            was_down = not any(stack.pid(name) for name in SERVERS)
            try:
                stack.up()
            finally:
                if was_down:
                    started_by_tests.write_text(_pids(stack))
        yield stack.settings()
    finally:
        with turn:
            presence.release()
            ours = started_by_tests.exists() and started_by_tests.read_text() == _pids(stack)
            if not _anyone_present(users) and ours:
                stack.down()


def _pids(stack):
    return str([stack.pid(name) for name in SERVERS])


def _anyone_present(users):
    for path in users.iterdir():
        try:
            with FileLock(path, blocking=False):
                path.unlink()
        except TimeoutError:
            return True
    return False


def _docker_answers():
    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (DockerException, RequestException):
        return False


@contextmanager
def _containers():
    makers = {"kafka": _kafka, "redis": _redis, "opensearch": _opensearch}
    with ExitStack() as running:
        settings = {}
        for name, server in SERVERS.items():
            # Chosen here rather than by Docker, because Kafka must advertise its port.
            port = ports.spare()
            container = makers[name](port)
            # with_bind_ports() would publish the port on every interface.
            container.ports[str(server.standard_ports[0])] = ("127.0.0.1", port)
            running.enter_context(container)
            address = settings[server.variable] = f"{server.scheme}127.0.0.1:{port}"
            if not wait_until(partial(server.is_ready, address), START_SECONDS):
                raise TimeoutError(f"The {name} container is not ready: {container.get_logs()}")
        yield settings


def _kafka(port):
    # The broker talks to itself on a listener of its own: the published port is outside.
    properties = kafka.PROPERTIES | {
        "listeners": "PLAINTEXT://:9092,CONTROLLER://:9093,INTERNAL://:9094",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port},INTERNAL://localhost:9094",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT"
        ),
        "inter.broker.listener.name": "INTERNAL",
        "controller.quorum.voters": "1@localhost:9093",
        "log.dirs": "/var/lib/kafka/data",
    }
    env = {f"KAFKA_{key.upper().replace('.', '_')}": str(properties[key]) for key in properties}
    return DockerContainer(KAFKA_IMAGE, env=env)


def _redis(_port):
    return DockerContainer(REDIS_IMAGE, command=" ".join(["redis-server", *redis.OPTIONS]))


def _opensearch(_port):
    env = opensearch.SETTINGS | {
        "DISABLE_SECURITY_PLUGIN": "true",
        "DISABLE_INSTALL_DEMO_CONFIG": "true",
        "OPENSEARCH_JAVA_OPTS": "-Xms2g -Xmx2g",
    }
    return DockerContainer(OPENSEARCH_IMAGE, env=env)
