"""Trawline as users run it: real processes, embedded or on the cluster's real servers."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from bench.cluster import delete_namespace
from deploy.stack import ports
from trawline import Client
from trawline.errors import Unavailable
from trawline.v1.crawl_pb2 import Job, Outcome

TRAWLINE = str(Path(sys.executable).with_name("trawline"))
SERVICES = ("api", "fetcher", "parser", "indexer")


def wait_until(condition, what="a condition", seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(Unavailable):
            if result := condition():
                return result
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)


def environment(**settings):
    """The machine's environment, with only these TRAWLINE_* settings and no proxy."""
    plain = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("TRAWLINE_") and not name.lower().endswith("_proxy")
    }
    return plain | {name: str(value) for name, value in settings.items()}


def run_cli(settings, *arguments, **options):
    command = [TRAWLINE, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(**settings), capture_output=True, text=True, timeout=200, **options
    )


class Crawl:
    """An ended job and its ledger, whose books have been checked."""

    def __init__(self, client, job):
        self.job, self.id, self.collection = job, job.id, job.collection
        self.state = Job.State.Name(job.state).lower()
        rows = list(client.urls(job.id))
        self.rows = {row.url: row for row in rows}
        counted = Counter(Outcome.Name(row.outcome).lower() for row in rows)
        assert len(self.rows) == len(rows) == job.counts.discovered
        for name in ("indexed", "unchanged", "skipped", "failed", "pending"):
            assert getattr(job.counts, name) == counted[name], name

    def outcomes(self, site=None):
        """By URL, or by target for one site: `indexed`, `skipped: robots` and so on."""
        origin = site.origin if site else ""
        return {
            url.removeprefix(origin): Outcome.Name(row.outcome).lower()
            + (f": {row.reason}" if row.reason else "")
            for url, row in self.rows.items()
            if url.startswith(f"{origin}/" if site else "")
        }


class Deployment:
    """Embedded (`trawline up`), or a cluster in a namespace of its own when given `servers`."""

    def __init__(self, folder, servers=None, copies=1, **settings):
        self.folder, self.servers, self.copies = Path(folder), servers, copies
        self.address = f"127.0.0.1:{ports.spare()}"
        self.http = f"127.0.0.1:{ports.spare()}"
        self.search_port = f"127.0.0.1:{ports.spare()}"
        self.settings = {
            "TRAWLINE_LISTEN": self.address,
            "TRAWLINE_HTTP_LISTEN": self.http,
            "TRAWLINE_SEARCH_LISTEN": self.search_port,
            "TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8",
            "TRAWLINE_DATA": self.folder / "data",
            "TRAWLINE_READERS": 1,
            "TRAWLINE_HOST_PATIENCE_SECONDS": 3,
            # Chromium's sandbox does not work for root, or on every CI machine.
            "TRAWLINE_RENDER_UNSANDBOXED": "true",
        }
        if servers:
            self.settings |= servers | {
                "TRAWLINE_NAMESPACE": f"test-{secrets.token_hex(4)}",
                "TRAWLINE_PARTITIONS": 4,
                "TRAWLINE_FRONTIER_PARTITIONS": 8,
                "TRAWLINE_LEASE_SECONDS": 6,
            }
        self.settings |= settings
        self.processes = {}
        self.client = Client(self.address, token=settings.get("TRAWLINE_TOKEN", ""))

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        names = ["api", *SERVICES[1:] * self.copies] if self.servers else ["up"]
        try:
            for name in names:
                self.start(name)
            wanted = Counter(names if self.servers else SERVICES)
            wait_until(lambda: self._is_ready(wanted), "the workers")
        except BaseException:
            self.__exit__()
            raise
        return self

    def _is_ready(self, wanted):
        assert all(p.poll() is None for group in self.processes.values() for p in group), self.log()
        return Counter(worker.service for worker in self.client.system().workers) >= wanted

    def start(self, name):
        """One more of a service, or `up`."""
        command = ["up", "--no-dashboard"] if name == "up" else ["serve", name]
        with (self.folder / f"{name}.log").open("a") as log:
            process = subprocess.Popen(
                [TRAWLINE, *command], env=environment(**self.settings), stdout=log, stderr=log
            )
        self.processes.setdefault(name, []).append(process)
        return process

    def stop(self, name, how=signal.SIGKILL):
        """End the oldest of a service."""
        process = self.processes[name].pop(0)
        process.send_signal(how)
        return process.wait(30)

    def __exit__(self, *_):
        self.client.calls.close()
        everything = [process for group in self.processes.values() for process in group]
        for process in everything:
            process.kill()
        for process in everything:
            process.wait()
        if self.servers:
            delete_namespace(self.servers, self.settings["TRAWLINE_NAMESPACE"])

    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def submit(self, *urls, **options):
        """At full speed with no depth limit, into a new collection, unless told otherwise."""
        defaults = {"collection": f"c{secrets.token_hex(4)}", "depth": "all", "rate": "max"}
        return self.client.submit(*urls, **(defaults | {"force": True} | options)).job

    def finish(self, job, seconds=120):
        wait_until(lambda: self.client.status(job.id).end_time, f"job {job.id}", seconds)
        return Crawl(self.client, self.client.status(job.id))

    def crawl(self, *urls, **options):
        return self.finish(self.submit(*urls, **options))

    def found(self, query, crawl, **options):
        """The URLs that a search of a crawl's collection gives, best first."""
        response = self.client.search(query, collection=crawl.collection, limit=1000, **options)
        return [hit.url for hit in response.hits]

    def cli(self, *arguments, **options):
        return run_cli({"TRAWLINE_SERVER": self.address}, *arguments, **options)

    def cli_json(self, *arguments):
        result = self.cli(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)
