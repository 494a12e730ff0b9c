"""Settings, read once from TRAWLINE_* variables. docs/settings.md describes each."""

import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from trawline.errors import InvalidInput, quoted

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True, slots=True)
class Settings:
    data: str = ""
    server: str = ""
    kafka: str = ""
    redis: str = field(default="", repr=False)
    opensearch: str = field(default="", repr=False)
    namespace: str = "trawline"

    listen: str = "127.0.0.1:50051"
    http_listen: str = ""
    search_listen: str = ""
    ui_listen: str = ""
    metrics_listen: str = "127.0.0.1:0"
    token: str = field(default="", repr=False)
    ui_password: str = field(default="", repr=False)
    tls_cert: str = ""
    tls_key: str = ""
    tls_ca: str = ""
    tls: bool = False
    mcp_crawl: bool = False

    kafka_options: str = field(default="", repr=False)
    opensearch_ca: str = ""
    partitions: int = 8
    frontier_partitions: int = 48
    replicas: int = 1
    shards: int = 1
    lease_seconds: float = 10

    allow_networks: str = ""
    own_hosts: str = ""
    ca_file: str = ""
    proxy: str = field(default="", repr=False)
    concurrency: int = 512
    fetchers: int = 0
    host_patience_seconds: float = 180
    chromium: str = ""
    render_tabs: int = 4
    render_unsandboxed: bool = False
    readers: int = 0
    parse_seconds: float = 30
    processors: str = ""
    sinks: str = ""
    embedding_model: str = ""
    embedder_threads: int = 0
    webhook_secret: str = field(default="", repr=False)
    secret_key: str = field(default="", repr=False)
    schedule_variables: str = ""

    max_rate: float = 0
    max_connections: int = 0
    max_pages: int = 0
    max_jobs: int = 0

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        values = {}
        for setting in fields(cls):
            name = f"TRAWLINE_{setting.name.upper()}"
            if text := environment.get(name, "").strip():
                values[setting.name] = _convert(name, text, setting.type)
        return cls(**values)

    def __post_init__(self) -> None:
        servers = {"KAFKA": self.kafka, "REDIS": self.redis, "OPENSEARCH": self.opensearch}
        missing = [f"TRAWLINE_{name}" for name, value in servers.items() if not value]
        if 0 < len(missing) < len(servers):
            raise InvalidInput(f"a cluster needs all three servers: set {' and '.join(missing)}")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", self.namespace):
            raise InvalidInput("TRAWLINE_NAMESPACE takes lower-case letters, digits, - and _")
        for name in _POSITIVE:
            if getattr(self, name) <= 0:
                raise InvalidInput(f"TRAWLINE_{name.upper()} must be above 0")
        if self.embedder_threads < 0:
            raise InvalidInput("TRAWLINE_EMBEDDER_THREADS must be 0 or more")
        if not 0 <= self.fetchers <= 16:
            raise InvalidInput("TRAWLINE_FETCHERS must be from 0 to 16")
        for name in ("tls_cert", "tls_key", "tls_ca", "opensearch_ca", "ca_file"):
            if (path := getattr(self, name)) and not Path(path).is_file():
                raise InvalidInput(f"TRAWLINE_{name.upper()}: there is no file {quoted(path)}")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InvalidInput("set both TRAWLINE_TLS_CERT and TRAWLINE_TLS_KEY, or neither")
        if 0 < len(self.secret_key) < 32:
            raise InvalidInput(
                "TRAWLINE_SECRET_KEY needs 32 characters or more; `openssl rand -hex 32` makes one"
            )
        self.allowed_networks()
        self._check_urls()

    def _check_urls(self) -> None:
        """Libraries quote the part of a URL that they cannot read, which may be the password."""
        urls = {"REDIS": [self.redis], "PROXY": [self.proxy]}
        for name, own in (urls | {"OPENSEARCH": split_list(self.opensearch)}).items():
            if not all(map(_SERVER_URL.fullmatch, own)):
                raise InvalidInput(
                    f"TRAWLINE_{name} must be like scheme://user:password@host:port, "
                    "with any punctuation in the password percent-encoded"
                )

    @property
    def is_cluster(self) -> bool:
        return bool(self.kafka)

    def data_folder(self) -> Path:
        if self.data:
            return Path(self.data).expanduser().absolute()
        import platformdirs

        return platformdirs.user_data_path("trawline")

    def allowed_networks(self) -> list[Network]:
        try:
            return [ipaddress.ip_network(n, strict=False) for n in split_list(self.allow_networks)]
        except ValueError as error:
            raise InvalidInput(f"TRAWLINE_ALLOW_NETWORKS takes CIDRs: {error}") from None


_POSITIVE = (
    *("partitions", "frontier_partitions", "replicas", "shards"),
    "render_tabs",
    *("lease_seconds", "concurrency", "host_patience_seconds", "parse_seconds"),
)
_SERVER_URL = re.compile(r"(\w+://)?([^/?#\[\]]*@)?([\w.-]*|\[[\w:.]+\])(:\d{1,5})?([/?][^@]*)?")
_BOOLEANS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def _convert(name: str, text: str, kind: Any) -> Any:
    try:
        return _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InvalidInput(f"{name} must be {wanted}, not {quoted(text)}") from None


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()
