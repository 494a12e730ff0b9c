"""The same tasks through each of Trawline's interfaces. Each returns once the user has it all."""

import json
import subprocess
import time
import urllib.request
from collections import deque
from typing import Any
from urllib.parse import urlencode

from bench.running import Running
from bench.tools import TRAWLINE, BenchError, environment, failure, scratch
from trawline.v1.api_pb2 import PageParts

_FAST = {"depth": "all", "rate": "max", "connections": 16}
_FAST_FLAGS = [f"--{name}={value}" for name, value in _FAST.items()]


class Commands:
    name = "Command"

    def __init__(self, up: Running) -> None:
        self._up = up

    def _run(self, *arguments: str, status: int = 0) -> bytes:
        command = [str(TRAWLINE), *arguments]
        done = subprocess.run(command, env=environment(self._up.settings), capture_output=True)
        if done.returncode != status:
            raise failure(command, f"exited with {done.returncode}", done.stderr.decode())
        return done.stdout

    def crawl(self, url: str, collection: str, semantic: bool = False) -> None:
        flags = [*_FAST_FLAGS, *["--semantic"] * semantic]
        self._run("crawl", url, "--collection", collection, *flags)

    def check(self, url: str) -> None:
        self._run("check", url, "--no-external", "--json", *_FAST_FLAGS, status=1)

    def search(self, query: str, collection: str) -> None:
        self._run("search", query, "--collection", collection)

    def export_chunks(self, collection: str) -> None:
        self._run("export", "--collection", collection, "--format", "chunks", "-o", "-")

    def changes(self, collection: str, chunks: bool, after: str = "") -> None:
        self._run("changes", "--collection", collection, "--after", after, *["--chunks"] * chunks)

    def read(self, url: str, collection: str) -> None:
        """No command prints one page, but the collection has no other."""
        self._run("export", "--collection", collection, "--format", "jsonl", "-o", "-")


class Python:
    name = "Python"

    def __init__(self, up: Running) -> None:
        self._client = up.client

    def crawl(self, url: str, collection: str, semantic: bool = False) -> None:
        job = self._client.crawl(url, collection=collection, semantic=semantic, **_FAST)
        if not job.counts.indexed:
            raise BenchError(f"Nothing was indexed from {url}.")

    def check(self, url: str) -> None:
        job = self._client.check(url, skip_external=True, **dict[str, Any](_FAST))
        deque(self._client.link_problems(job.id), 0)

    def search(self, query: str, collection: str) -> None:
        self._client.search(query, collection=collection)

    def export_chunks(self, collection: str) -> None:
        with scratch() as folder:
            self._client.export(collection, "chunks", folder / "chunks.jsonl")

    def changes(self, collection: str, chunks: bool, after: str = "") -> None:
        parts = PageParts(markdown=True)  # As the other interfaces give it.
        deque(self._client.changes(collection, chunks=chunks, after=after, parts=parts), 0)

    def read(self, url: str, collection: str) -> None:
        self._client.page(url, collection)


class Http:
    name = "HTTP"

    def __init__(self, up: Running) -> None:
        self._root = f"http://{up.http}/v1/"

    def _get(self, call: str, **fields: str) -> bytes:
        with urllib.request.urlopen(f"{self._root}{call}?{urlencode(fields)}") as reply:
            return bytes(reply.read())

    def _run_job(self, call: str, **body: object) -> str:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self._root + call, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as reply:
            job_id: str = json.load(reply)["job"]["id"]
        while not json.loads(self._get("CheckStatus", job_id=job_id))["job"]["end_time"]:
            time.sleep(0.02)
        return job_id

    def crawl(self, url: str, collection: str, semantic: bool = False) -> None:
        options = _FAST | {"semantic": semantic}
        self._run_job("SubmitUrl", url=url, collection=collection, options=options)

    def check(self, url: str) -> None:
        job_id = self._run_job("CheckLinks", url=url, check={"skip_external": True}, options=_FAST)
        self._get("ExportLinkProblems", job_id=job_id)

    def search(self, query: str, collection: str) -> None:
        self._get("Search", query=query, collection=collection)

    def export_chunks(self, collection: str) -> None:
        self._get("Export", collection=collection, format="chunks")

    def changes(self, collection: str, chunks: bool, after: str = "") -> None:
        self._get("ListChanges", collection=collection, chunks=json.dumps(chunks), after=after)

    def read(self, url: str, collection: str) -> None:
        self._get("GetPage", url=url, collection=collection)


class Mcp:
    """`agent` has the SDK's client."""

    def __init__(self, name: str, agent: Any) -> None:
        self.name = name
        self._agent = agent

    def search(self, query: str, collection: str) -> None:
        self._agent.call("search", query=query, collection=collection)

    def read(self, url: str, collection: str, **arguments: object) -> None:
        self._agent.call("read_page", url=url, collection=collection, **arguments)
