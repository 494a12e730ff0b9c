"""A throwaway Trawline cluster, in a namespace of its own on running servers."""

import json
import secrets
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import psutil
from confluent_kafka.admin import AdminClient
from opensearchpy import OpenSearch
from redis import Redis

from bench.tools import TRAWLINE, BenchError, Server, Settings, environment, scratch
from deploy.stack import ports

READY_SECONDS = 90
# Workers announce themselves before Kafka has shared out the partitions.
SETTLE_SECONDS = 2


@dataclass(frozen=True)
class Cluster:
    namespace: str
    settings: dict[str, str]  # Sends `trawline` commands to this cluster.
    services: dict[str, list[psutil.Process]]

    @property
    def processes(self) -> list[psutil.Process]:
        return [process for group in self.services.values() for process in group]


@contextmanager
def cluster(
    servers: Settings,
    *,
    api: int = 1,
    fetcher: int = 1,
    parser: int = 1,
    indexer: int = 1,
    embedder: int = 0,
    extra: Settings | None = None,
) -> Iterator[Cluster]:
    """Run so many of each service, with `extra` in their environment; then delete their data.

    `servers` holds TRAWLINE_KAFKA, TRAWLINE_REDIS and TRAWLINE_OPENSEARCH.
    """
    counts = +Counter(api=api, fetcher=fetcher, parser=parser, indexer=indexer, embedder=embedder)
    namespace = f"bench-{secrets.token_hex(4)}"
    shared = {**servers, **(extra or {}), "TRAWLINE_NAMESPACE": namespace}
    address = _free_address()
    with scratch() as logs, ExitStack() as running:
        running.callback(delete_namespace, servers, namespace)
        started = []
        services: dict[str, list[psutil.Process]] = {service: [] for service in counts}
        for number, service in enumerate(counts.elements()):
            # Commands go to the first API.
            own = {**shared, "TRAWLINE_LISTEN": _free_address() if number else address}
            server = Server([TRAWLINE, "serve", service], logs / f"{service}-{number}.log", own)
            started.append(running.enter_context(server))
            services[service].append(server.process)
        settings = {**shared, "TRAWLINE_SERVER": address}
        _await_workers(counts, started, settings)
        time.sleep(SETTLE_SECONDS)
        yield Cluster(namespace, settings, services)


def delete_namespace(servers: Settings, namespace: str) -> None:
    admin = AdminClient({"bootstrap.servers": servers["TRAWLINE_KAFKA"]})
    topics = admin.list_topics(timeout=30).topics
    if ours := [topic for topic in topics if topic.startswith(f"{namespace}.")]:
        for deletion in admin.delete_topics(ours, operation_timeout=30).values():
            deletion.result()
    with Redis.from_url(servers["TRAWLINE_REDIS"]) as redis:
        if keys := list(redis.scan_iter(f"{namespace}:*", count=10_000)):
            redis.delete(*keys)
    with closing(OpenSearch(servers["TRAWLINE_OPENSEARCH"], timeout=120)) as search:
        search.indices.delete(index=f"{namespace}.*")
        search.indices.delete_index_template(name=f"{namespace}.*", ignore=404)


def _free_address() -> str:
    return f"127.0.0.1:{ports.spare()}"


def _await_workers(wanted: Counter[str], started: list[Server], settings: Settings) -> None:
    deadline = time.monotonic() + READY_SECONDS
    while missing := wanted - _workers(settings):
        for server in started:
            server.check()
        if time.monotonic() > deadline:
            raise BenchError(f"After {READY_SECONDS} s, `trawline doctor` lacks {dict(missing)}.")
        time.sleep(0.2)


def _workers(settings: Settings) -> Counter[str]:
    # Its exit status is ignored: `doctor` has faults to report until every service is up.
    command = [str(TRAWLINE), "doctor", "--json"]
    report = subprocess.run(command, env=environment(settings), capture_output=True).stdout
    return Counter(worker["service"] for worker in json.loads(report or "{}").get("workers", []))
