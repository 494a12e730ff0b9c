"""Times the first use of data that the release of format 1 wrote."""

import compileall
import os
import shutil
from collections.abc import Iterator
from functools import partial

import psutil

from bench.cluster import cluster
from bench.features import seconds
from bench.running import has_workers
from bench.tools import SOURCES, TRAWLINE, WORK, Server, output, scratch
from tests.migration.conftest import FORMAT_1
from tests.servers import servers
from trawline import Client

_CRAWL = ["--depth", "all", "--rate", "max", "--connections", "16", "--max-pages", "10000000"]


def migration_times(deployment: str, seed: str) -> Iterator[tuple[str, float]]:
    """By interface."""
    return (_on_cluster if deployment == "cluster" else _embedded)(seed, _old_code())


def _old_code() -> dict[str, str]:
    folder = WORK / "format-1"
    if not folder.exists():
        with scratch() as new:
            output(["git", "-C", SOURCES.parent, "archive", "-o", new / "code.tar", FORMAT_1])
            shutil.unpack_archive(new / "code.tar", new / "code")
            (new / "code").rename(folder)
        compileall.compile_dir(folder, quiet=1)
    packages = [folder / "core", folder / "cli", *folder.glob("services/*")]
    return {"PYTHONPATH": os.pathsep.join(map(str, packages))}


def _embedded(seed: str, old_code: dict[str, str]) -> Iterator[tuple[str, float]]:
    with scratch() as folder:
        settings = {"TRAWLINE_DATA": str(folder / "data")}
        output([TRAWLINE, "crawl", seed, *_CRAWL], settings | old_code)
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
        output([TRAWLINE, "crawl", seed, *_CRAWL], old.settings)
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
