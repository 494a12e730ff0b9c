"""One OpenSearch index that holds protobuf messages, for the documents and the ledger."""

import logging
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from opensearchpy import OpenSearch, OpenSearchException

from trawline.crawl.urls import fingerprint
from trawline.errors import Unavailable, one_line
from trawline.settings import Settings, split_list
from trawline.storage.version import FORMAT_VERSION, check_format

KEYWORD = {"type": "keyword"}
FILTER_ONLY = {"type": "keyword", "doc_values": False}
_BULK_BYTES = 20 << 20

logging.getLogger("opensearch").setLevel(logging.ERROR)  # Outages are reported by the caller.


class Item(NamedTuple):
    id: str
    version: int
    message: bytes
    fields: dict[str, Any]


class OpenSearchIndex:
    def __init__(self, settings: Settings, name: str, properties: dict[str, Any]) -> None:
        urls = split_list(settings.opensearch)
        self._client = OpenSearch(
            urls,
            ca_certs=settings.opensearch_ca or None,
            timeout=60,
            max_retries=len(urls),
            pool_maxsize=32,
        )
        self.address = urls[0].rpartition("://")[2].rpartition("@")[2]
        self._name = f"{settings.namespace}.{name}"
        self._template = _template(settings, self._name, properties)
        self._prepared = False

    def request(self, method: str, path: str, body: Any = None, **parameters: str) -> Any:
        """Call an endpoint; `{index}` in the path stands for this index."""
        try:
            if not self._prepared:
                self._prepare()
            return self._client.transport.perform_request(
                method, path.replace("{index}", self._name), parameters, body
            )
        except OpenSearchException as error:
            cause = error.args[1] if len(error.args) > 1 else error
            raise Unavailable(f"OpenSearch at {self.address}: {one_line(cause)}") from error

    def _prepare(self) -> None:
        indices = self._client.indices
        for found in indices.get_mapping(index=self._name, ignore_unavailable=True).values():
            version = found["mappings"].get("_meta", {}).get("format", 0)
            check_format(version, f"the OpenSearch index {self._name}")
        # A template, so that an index that was lost comes back right with the next write.
        if not indices.exists_index_template(name=self._name):
            indices.put_index_template(name=self._name, body=self._template)
        indices.create(index=self._name, ignore=400)
        self._prepared = True

    def bulk(self, items: Iterable[Item]) -> dict[int, dict[str, Any]]:
        """Write the items. Returns the answers to those that were refused, by position.

        Raises `Unavailable` if any was refused through no fault of its own.
        """
        answers: dict[int, dict[str, Any]] = {}
        for first, body in _bodies(items):
            response = self.request(
                "POST", "/{index}/_bulk", body, filter_path="errors,items.*.status,items.*.error"
            )
            if response["errors"]:
                statuses = enumerate((item["index"] for item in response["items"]), first)
                answers |= {number: answer for number, answer in statuses if "error" in answer}
        for answer in answers.values():
            if answer["status"] not in (400, 409):
                raise Unavailable(f"OpenSearch at {self.address}: {answer['error'].get('reason')}")
        return answers

    def write(self, items: Iterable[Item]) -> dict[int, str]:
        """As `bulk`, where finding the same or a higher version is no refusal."""
        refused = self.bulk(items).items()
        return {n: str(a["error"].get("reason")) for n, a in refused if a["status"] != 409}

    def get(self, ids: Sequence[str]) -> list[bytes | None]:
        if not ids:
            return []
        response = self.request("POST", "/{index}/_mget", {"ids": ids}, stored_fields="message")
        for error in (found["error"] for found in response["docs"] if "error" in found):
            if error["type"] != "index_not_found_exception":
                raise Unavailable(f"OpenSearch at {self.address}: {error['reason']}")
        return [message_of(found) if found.get("found") else None for found in response["docs"]]

    def search(self, body: dict[str, Any]) -> dict[str, Any]:
        response: dict[str, Any] = self.request(
            "POST",
            "/{index}/_search",
            {"stored_fields": ["message"], "track_total_hits": False} | body,
            ignore_unavailable="true",
            allow_partial_search_results="false",
        )
        return response

    def page(self, filters: list[Any], cursor: str, limit: int) -> tuple[list[bytes], str]:
        """Messages in the order of their `url` field."""
        body = {"query": {"bool": {"filter": filters}}, "size": limit, "sort": ["url"]}
        hits = self.search(body | ({"search_after": [cursor]} if cursor else {}))["hits"]["hits"]
        return [message_of(hit) for hit in hits], hits[-1]["sort"][0] if len(hits) == limit else ""

    def refresh(self) -> None:
        response = self.request("POST", "/{index}/_refresh", ignore_unavailable="true")
        shards = response["_shards"]
        if shards["failed"] or (shards["total"] and not shards["successful"]):
            raise Unavailable(f"OpenSearch at {self.address}: {self._name} has shards down")

    def delete_where(self, field: str, value: str) -> None:
        self.refresh()
        options = {"conflicts": "proceed", "refresh": "true", "ignore_unavailable": "true"}
        query = {"query": {"term": {field: value}}}
        self.request("POST", "/{index}/_delete_by_query", query, **options)


def id_of(owner: str, url: str) -> str:
    """`owner` is a collection's or a job's id."""
    return owner + fingerprint(url)


def message_of(hit: dict[str, Any]) -> bytes:
    return b64decode(hit["fields"]["message"][0])


def _bodies(items: Iterable[Item]) -> Iterator[tuple[int, bytes]]:
    """Bulk requests of a bounded size, each with the position of its first item."""
    body, first = bytearray(), 0
    for number, (id_, version, message, fields) in enumerate(items):
        if len(body) > _BULK_BYTES:
            yield first, bytes(body)
            body, first = bytearray(), number
        action = {"index": {"_id": id_, "version": version, "version_type": "external"}}
        fields["message"] = b64encode(message).decode()
        body += orjson.dumps(action, option=orjson.OPT_APPEND_NEWLINE)
        body += orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)
    if body:
        yield first, bytes(body)


def _template(settings: Settings, name: str, properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "index_patterns": [name],
        "priority": 500,
        "template": {
            "settings": {
                "number_of_shards": settings.shards,
                "number_of_replicas": settings.replicas - 1,
                "refresh_interval": "5s",
                "max_result_window": 100_000_000,
                "analysis": {
                    "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": 5000}},
                    "analyzer": {"spaces": {"tokenizer": "spaces"}},
                },
            },
            "mappings": {
                "_meta": {"format": FORMAT_VERSION},
                # The message holds everything, already compressed.
                "_source": {"enabled": False},
                "dynamic": "strict",
                "properties": properties | {"message": {"type": "binary", "store": True}},
            },
        },
    }
