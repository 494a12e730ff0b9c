"""Meilisearch with its typo tolerance, ranking the title above the headings and the text."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from bench.search_peers.pages import HITS, Page, SiteSearch, without_stop_words
from bench.tools import BenchError, Command, Server, scratch
from deploy.stack import ports, program
from deploy.stack.process import wait_until

SETTINGS = {
    "searchableAttributes": ["title", "headings", "text"],
    "displayedAttributes": ["path"],
}
_INDEXING_SECONDS = 600
_DIRECT = build_opener(ProxyHandler({}))


@contextmanager
def running(pages: Sequence[Page]) -> Iterator[SiteSearch]:
    address = f"127.0.0.1:{ports.spare()}"
    with scratch() as home, Server(_command(address, home), home / "log") as server:
        server.wait_for(lambda: _is_up(address))
        _run_task(address, "PATCH", "/indexes/site/settings", SETTINGS)
        _run_task(address, "POST", "/indexes/site/documents?primaryKey=id", _records(pages))
        yield partial(_search, address)


def _command(address: str, home: Path) -> Command:
    folders = ["--db-path", home / "data", "--dump-dir", home / "dumps"]
    return [program("meilisearch"), "--no-analytics", "--http-addr", address, *folders]


def _records(pages: Sequence[Page]) -> list[dict[str, object]]:
    """One for each page, which scored better on the tuning half than one for each section."""
    return [
        {
            **{"id": number, "path": page.path, "title": page.title, "headings": page.headings()},
            "text": "\n".join(section.text for section in page.sections),
        }
        for number, page in enumerate(pages)
    ]


def _search(address: str, query: str) -> list[str]:
    # It reads only a query's first ten words, so stop words must not use them up.
    request = {"q": without_stop_words(query), "limit": HITS}
    return [hit["path"] for hit in _call(address, "POST", "/indexes/site/search", request)["hits"]]


def _run_task(address: str, method: str, path: str, body: object) -> None:
    task = partial(_call, address, "GET", f"/tasks/{_call(address, method, path, body)['taskUid']}")
    wait_until(lambda: task()["finishedAt"], _INDEXING_SECONDS)
    if (ended := task())["status"] != "succeeded":
        raise BenchError(f"Meilisearch did not finish {path}: {ended['error'] or ended['status']}")


def _is_up(address: str) -> bool:
    try:
        return bool(_call(address, "GET", "/health"))
    except OSError:
        return False


def _call(address: str, method: str, path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = Request(f"http://{address}{path}", data, {"Content-Type": "application/json"})
    request.method = method
    with _DIRECT.open(request, timeout=60) as response:
        return json.load(response)
