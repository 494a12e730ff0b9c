"""A long-running Trawline of either kind, for the benchmarks that call its API."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from bench.cluster import cluster
from bench.tools import TRAWLINE, Server, Settings, scratch
from deploy.stack import ports
from tests.servers import servers
from trawline import Client
from trawline.errors import Unavailable
from trawline.v1.crawl_pb2 import Job

DEPLOYMENTS = ["embedded", "cluster"]


class Running(NamedTuple):
    client: Client
    # For commands: embedded ones open the data folder themselves.
    settings: dict[str, str]
    address: str
    http: str
    roots: list[psutil.Process]

    def crawl(self, seeds: list[str], collection: str, **options: object) -> Job:
        return self.client.wait(self.submit(seeds, collection, **options).id)

    def submit(self, seeds: list[str], collection: str, **options: object) -> Job:
        fast = {"depth": "all", "rate": "max", "connections": 16, "max_pages": 10**7, "force": True}
        return self.client.submit(*seeds, collection=collection, **(fast | options)).job

    def processes(self) -> list[psutil.Process]:
        return [p for root in self.roots for p in (root, *root.children(recursive=True))]


def add_deployment_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--deployment", nargs="+", choices=DEPLOYMENTS, default=DEPLOYMENTS)


@contextmanager
def running(
    deployment: str, extra: Settings | None = None, embedders: int = 0
) -> Iterator[Running]:
    http = f"127.0.0.1:{ports.spare()}"
    own = {"TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8", "TRAWLINE_HTTP_LISTEN": http, **(extra or {})}
    if deployment == "cluster":
        with servers() as stack, cluster(stack, embedder=embedders, extra=own) as up:
            address = up.settings["TRAWLINE_SERVER"]
            yield Running(Client(address), up.settings, address, http, up.processes)
        return
    with scratch() as folder:
        address = f"127.0.0.1:{ports.spare()}"
        own = {"TRAWLINE_DATA": str(folder / "data"), "TRAWLINE_LISTEN": address} | own
        with Server([TRAWLINE, "up", "--no-dashboard"], folder / "up.log", own) as server:
            client = Client(address)
            server.wait_for(lambda: has_workers(client, 4))
            yield Running(client, own, address, http, [server.process])


def has_workers(client: Client, count: int) -> bool:
    try:
        return len(client.system().workers) >= count
    except Unavailable:
        return False
