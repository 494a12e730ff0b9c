"""One OpenSearch index that holds protobuf messages."""

import logging
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import orjson
from opensearchpy import OpenSearch, OpenSearchException, TransportError

from trawline.crawl.urls import fingerprint
from trawline.errors import Misconfigured, Unavailable
from trawline.settings import Settings, split_list
from trawline.storage.cluster.opensearch_errors import (
    INDEX_MISSING,
    TOO_LARGE,
    Failure,
    failure_of,
    translate,
)
from trawline.storage.cluster.opensearch_setup import IndexSetup
from trawline.storage.index_register import IndexRegister

# A full batch of pages is several requests. A lower limit is learnt from a server's refusals.
_BULK_BYTES = 2 << 20
_CONFLICT = 409

logging.getLogger("opensearch").setLevel(logging.ERROR)  # Outages are reported by the caller.


class Item(NamedTuple):
    id: str
    version: int
    message: bytes
    fields: dict[str, Any]
    # By field, further pieces of the message, which are read only when asked for.
    pieces: Mapping[str, bytes] = {}


class OpenSearchIndex:
    def __init__(
        self,
        settings: Settings,
        register: IndexRegister,
        role: str,
        properties: dict[str, Any],
        needs_knn: bool = False,
    ) -> None:
        urls = split_list(settings.opensearch)
        self._client = OpenSearch(
            urls,
            ca_certs=settings.opensearch_ca or None,
            timeout=60,
            max_retries=len(urls),
            pool_maxsize=32,
        )
        self.address = urls[0].rpartition("://")[2].rpartition("@")[2]
        self._setup = IndexSetup(settings, register, role, properties, needs_knn)
        self._name = self._setup.name
        self._prepared = False
        self._bulk_bytes = _BULK_BYTES

    @contextmanager
    def _server(self) -> Iterator[Any]:
        try:
            if not self._prepared:
                self._prepare()
            yield self._client.transport
        except OpenSearchException as error:
            if isinstance(error, TransportError) and failure_of(error).type == INDEX_MISSING:
                raise self._error_for(failure_of(error)) from error
            raise translate(error, self.address) from error

    def _prepare(self) -> dict[str, Any]:
        self._prepared = False
        try:
            settings = self._setup.prepare(self._client)
        except OpenSearchException as error:
            raise translate(error, self.address) from error
        self._prepared = True
        return settings

    def _error_for(self, failure: Failure) -> Unavailable:
        if failure.type != INDEX_MISSING:
            return failure.as_error(self.address)
        self._prepare()  # Raises IndexLost, unless the index may be made again.
        return Unavailable(f"OpenSearch at {self.address}: {self._name} was missing; try again")

    def request(self, method: str, path: str, body: Any = None, **parameters: str) -> Any:
        """Call an endpoint; `{index}` in the path stands for this index."""
        with self._server() as server:
            path = path.replace("{index}", self._name)
            return server.perform_request(method, path, parameters, body)

    def exists(self) -> bool:
        """Unlike the other methods, it does not create the index."""
        try:
            return bool(self._client.indices.exists(index=self._name))
        except OpenSearchException as error:
            raise translate(error, self.address) from error

    def check(self) -> None:
        """Raise unless the index is there, open and writable."""
        blocks = [name for name, on in self._prepare().get("blocks", {}).items() if on == "true"]
        if blocks:
            raise Misconfigured(
                f"OpenSearch at {self.address}: {self._name} is blocked by index.blocks.{blocks[0]}"
            )
        self.get(["none"])

    def bulk(self, items: Iterable[Item]) -> dict[int, Failure]:
        """Write the items. Returns the failures that are their own fault, by position."""
        failures: dict[int, Failure] = {}
        with ThreadPoolExecutor(1) as thread:  # Each request is made ready during the one before.
            answer: Callable[[], dict[int, Failure]] = dict
            for first, lines in _bulks(map(_lines, items), self._bulk_bytes):
                failures |= answer()
                answer = thread.submit(self._send, first, lines).result
            failures |= answer()
        for failure in failures.values():
            if not failure.is_the_items_fault:
                raise self._error_for(failure)
        return failures

    def _send(self, first: int, lines: list[bytes]) -> dict[int, Failure]:
        body = b"".join(lines)
        if (response := self._post_bulk(body)) is not None:
            answers = enumerate((item["index"] for item in response["items"]), first)
            return {n: Failure(a["status"], a["error"]) for n, a in answers if "error" in a}
        if len(lines) == 1:
            reason = (
                f"{len(body):,} bytes is over the request limit of OpenSearch at {self.address}"
            )
            return {first: Failure(TOO_LARGE, {"reason": reason})}
        self._bulk_bytes = min(self._bulk_bytes, len(body) // 2)
        half = len(lines) // 2
        return self._send(first, lines[:half]) | self._send(first + half, lines[half:])

    def _post_bulk(self, body: bytes) -> Any:
        """None if the request is too large."""
        options = {"require_alias": "true", "filter_path": "items.*.status,items.*.error"}
        with self._server() as server:
            try:
                path = f"/{self._setup.write_alias}/_bulk"
                return server.perform_request("POST", path, options, body)
            except TransportError as error:
                if error.status_code == TOO_LARGE:
                    return None
                raise

    def write(self, items: Iterable[Item]) -> dict[int, str]:
        """As `bulk`, where finding the same or a higher version is no refusal."""
        return {n: f.reason for n, f in self.bulk(items).items() if f.status != _CONFLICT}

    def get(self, ids: Sequence[str], pieces: Sequence[str] = ()) -> list[bytes | None]:
        if not ids:
            return []
        fields = ",".join(["message", *pieces])
        response = self.request("POST", "/{index}/_mget", {"ids": ids}, stored_fields=fields)
        for error in (found["error"] for found in response["docs"] if "error" in found):
            raise self._error_for(Failure(None, error))
        return [message_of(found) if found.get("found") else None for found in response["docs"]]

    def search(self, body: dict[str, Any], preference: str = "all") -> dict[str, Any]:
        """Searches with one `preference` go to the same replicas."""
        response: dict[str, Any] = self.request(
            "POST",
            "/{index}/_search",
            {"stored_fields": ["message"], "track_total_hits": False} | body,
            allow_partial_search_results="false",
            preference=preference,
        )
        return response

    def page(
        self, filters: list[Any], cursor: str, limit: int, pieces: Sequence[str] = ()
    ) -> tuple[list[bytes], str]:
        """Messages in the order of their `url` field."""
        body = {"query": {"bool": {"filter": filters}}, "size": limit, "sort": ["url"]}
        body["stored_fields"] = ["message", *pieces]
        hits = self.search(body | ({"search_after": [cursor]} if cursor else {}))["hits"]["hits"]
        return [message_of(hit) for hit in hits], hits[-1]["sort"][0] if len(hits) == limit else ""

    def refresh(self) -> None:
        shards = self.request("POST", "/{index}/_refresh")["_shards"]
        if shards["failed"] or not shards["successful"]:
            raise Unavailable(f"OpenSearch at {self.address}: {self._name} has shards down")

    def delete_where(self, field: str, value: str) -> None:
        self.refresh()
        query = {"query": {"term": {field: value}}}
        self.request(
            "POST", "/{index}/_delete_by_query", query, conflicts="proceed", refresh="true"
        )

    def purge(self) -> None:
        """Start to rewrite the files that hold deleted documents."""
        # By default, a file is left alone until a tenth of it is deleted.
        self.request("PUT", "/{index}/_settings", {"merge.policy.expunge_deletes_allowed": 0})
        self.request("POST", "/{index}/_flush")
        options = {"only_expunge_deletes": "true", "wait_for_completion": "false"}
        self.request("POST", "/{index}/_forcemerge", **options)


def id_of(owner: str, url: str) -> str:
    """`owner` is a collection's or a job's id."""
    return owner + fingerprint(url)


def message_of(hit: dict[str, Any]) -> bytes:
    """Protobuf reads pieces that follow one another as one message."""
    fields = hit["fields"]
    return b"".join([b64decode(fields[name][0]) for name in fields])


def _lines(item: Item) -> bytes:
    """An item's two lines in a bulk request."""
    action = {"index": {"_id": item.id, "version": item.version, "version_type": "external"}}
    stored = {"message": item.message, **item.pieces}
    fields = item.fields | {name: b64encode(data).decode() for name, data in stored.items()}
    return b"%b\n%b\n" % (orjson.dumps(action), orjson.dumps(fields))


def _bulks(items: Iterable[bytes], limit: int) -> Iterator[tuple[int, list[bytes]]]:
    """Groups within the limit, each with its first item's position. A larger item goes alone."""
    group: list[bytes] = []
    first = size = 0
    for number, item in enumerate(items):
        if group and size + len(item) > limit:
            yield first, group
            group, first, size = [], number, 0
        group.append(item)
        size += len(item)
    if group:
        yield first, group
