"""Times the first use of data that the release of format 1 wrote."""

import shutil
from collections.abc import Iterator
from functools import partial

import psutil

from bench.cluster import cluster
from bench.contestants import CRAWL_OPTIONS
from bench.features import seconds
from bench.running import has_workers
from bench.tools import TRAWLINE, Server, output, scratch
from tests.migration.releases import unpack_format_1
from tests.servers import servers
from trawline import Client


def migration_times(deployment: str, seed: str) -> Iterator[tuple[str, float]]:
    """By interface."""
    times = _on_cluster if deployment == "cluster" else _embedded
    with scratch() as folder:
        yield from times(seed, unpack_format_1(folder))


def _embedded(seed: str, old_code: dict[str, str]) -> Iterator[tuple[str, float]]:
    with scratch() as folder:
        settings = {"TRAWLINE_DATA": str(folder / "data")}
        output([TRAWLINE, "crawl", seed, *CRAWL_OPTIONS.split()], settings | old_code)
        copy = shutil.copytree(folder / "data", folder / "copy")

        def through_python() -> None:
            with Client.local(copy) as client:
                client.jobs()

        yield "Command", seconds(partial(output, [TRAWLINE, "jobs"], settings))
        yield "Python", seconds(through_python)


def _on_cluster(seed: str, old_code: dict[str, str]) -> Iterator[tuple[str, float]]:
    """From the start of the new API to its first answer."""
    allowed = {"TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8"}
    with servers() as stack, cluster(stack, extra=old_code | allowed) as old, scratch() as folder:
        output([TRAWLINE, "crawl", seed, *CRAWL_OPTIONS.split()], old.settings)
        for process in old.processes:
            process.terminate()
        psutil.wait_procs(old.processes)
        settings = {name: value for name, value in old.settings.items() if name not in old_code}
        settings["TRAWLINE_LISTEN"] = address = settings.pop("TRAWLINE_SERVER")
        with Server([TRAWLINE, "serve", "api"], folder / "api.log", settings) as api:
            yield (
                "Command",
                seconds(partial(api.wait_for, partial(has_workers, Client(address), 1))),
            )
