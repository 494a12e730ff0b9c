"""How an OpenSearch index is made, and checked before it is used."""

from typing import Any

from opensearchpy import OpenSearch, RequestError

from trawline.errors import Misconfigured
from trawline.settings import Settings
from trawline.storage.index_register import IndexRegister
from trawline.storage.version import FORMAT_VERSION, check_format

KEYWORD = {"type": "keyword"}
FILTER_ONLY = {"type": "keyword", "doc_values": False}
STORED = {"type": "binary", "store": True}
# There is no source for the plugin to take the vectors out of.
KNN_SETTINGS = {"knn": True, "knn.derived_source.enabled": False}


class IndexSetup:
    def __init__(
        self,
        settings: Settings,
        register: IndexRegister,
        role: str,
        properties: dict[str, Any],
        needs_knn: bool = False,
    ) -> None:
        self.name = f"{settings.namespace}.{role}"
        # A write to a missing index would create it, but one that requires an alias fails.
        self.write_alias = f"{self.name}.writes"
        self._role = role
        self._register = register
        self._body: dict[str, Any] = _definition(settings, properties) | {
            "aliases": {self.write_alias: {}}
        }
        self._needs_knn = needs_knn
        if needs_knn:
            self._body["settings"] |= KNN_SETTINGS

    def prepare(self, client: OpenSearch) -> dict[str, Any]:
        """Create the index if it is new. Returns its settings."""
        place = f"the OpenSearch index {self.name}"
        self._register.require(
            self._role,
            place,
            exists=lambda: client.indices.exists(index=self.name),
            create=lambda: self._create(client),
        )
        [found] = client.indices.get(index=self.name).values()
        version = found["mappings"].get("_meta", {}).get("format", 0)
        check_format(version, place)
        if not version:
            raise Misconfigured(f"Trawline did not make {place}; delete it, and `trawline replay`")
        properties = self._body["mappings"]["properties"]
        if added := properties.keys() - found["mappings"].get("properties", {}).keys():
            new_fields = {name: properties[name] for name in added}
            client.indices.put_mapping(index=self.name, body={"properties": new_fields})
        if self.write_alias not in found["aliases"]:
            client.indices.put_alias(index=self.name, name=self.write_alias)
        return dict(found["settings"]["index"])

    def _create(self, client: OpenSearch) -> None:
        try:
            client.indices.create(index=self.name, body=self._body)
        except RequestError as error:
            if self._needs_knn and error.error == "settings_exception":
                raise Misconfigured(
                    "search by meaning needs OpenSearch 3 with its k-NN plugin; run "
                    "`opensearch-plugin install opensearch-knn` on each node, and restart it"
                ) from error
            if error.error != "resource_already_exists_exception":
                raise


def _definition(settings: Settings, properties: dict[str, Any]) -> dict[str, Any]:
    return {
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
            "properties": properties | {"message": STORED},
        },
    }
