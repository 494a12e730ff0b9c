"""Opens the adapters that the settings ask for."""

import os
import secrets
import socket
from functools import cached_property
from typing import Any

from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline.storage.catalog import Catalog
from trawline.storage.index_register import IndexLost, IndexRegister
from trawline.storage.ports.index import Index
from trawline.storage.ports.log import Log
from trawline.storage.ports.state import State
from trawline.storage.ports.vectors import Vectors


class Stores:
    """Each is imported and opened on first use, since most commands need only one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._register = IndexRegister(lambda: self.state)
        # One process at a time runs an embedded folder, so its successor inherits its leases.
        self.owner = "embedded"
        if settings.is_cluster:
            self.owner = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
            return
        self._folder = settings.data_folder()
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InvalidInput(
                f"cannot use {self._folder} as the data folder (TRAWLINE_DATA): {error.strerror}"
            ) from None

    @cached_property
    def log(self) -> Log:
        if self.settings.is_cluster:
            from trawline.storage.cluster.kafka_log import KafkaLog

            return KafkaLog(self.settings)
        from trawline.storage.embedded.log import SqliteLog

        return SqliteLog(self._folder / "log")

    @cached_property
    def state(self) -> State:
        if self.settings.is_cluster:
            from trawline.storage.cluster.redis_state import RedisState

            return RedisState(self.settings)
        from trawline.storage.embedded.state import SqliteState

        return SqliteState(self._folder / "state" / "state.db")

    @cached_property
    def index(self) -> Index:
        return self._opensearch_index() if self.settings.is_cluster else self._embedded_index()

    def _opensearch_index(self) -> Index:
        from trawline.storage.cluster.opensearch_documents import OpenSearchDocuments
        from trawline.storage.cluster.opensearch_last_seen import OpenSearchLastSeen
        from trawline.storage.cluster.opensearch_ledger import OpenSearchLedger

        return Index(
            OpenSearchDocuments(self.settings, self._register),
            OpenSearchLedger(self.settings, self._register),
            OpenSearchLastSeen(self.settings, self._register),
        )

    def _embedded_index(self) -> Index:
        from trawline.storage.embedded.documents import SqliteDocuments
        from trawline.storage.embedded.last_seen import SqliteLastSeen
        from trawline.storage.embedded.ledger import SqliteLedger
        from trawline.storage.embedded.required import required

        documents = self._folder / "index" / "documents.db"
        ledger = self._folder / "ledger" / "ledger.db"
        last_seen = self._folder / "ledger" / "last-seen.db"
        return Index(
            required(SqliteDocuments(documents.parent), documents, self._register),
            required(SqliteLedger(ledger), ledger, self._register),
            required(SqliteLastSeen(last_seen), last_seen, self._register),
        )

    @cached_property
    def vectors(self) -> Vectors:
        """Its index is made when a collection first asks for vectors."""
        if self.settings.is_cluster:
            from trawline.storage.cluster.opensearch_vectors import OpenSearchVectors

            return OpenSearchVectors(self.settings, self._register)
        from trawline.storage.embedded.vectors import SqliteVectors

        return SqliteVectors(self._folder / "vectors" / "vectors.db", self._register)

    def has_vector_index(self) -> bool:
        """Whether one was ever made. Only State is asked."""
        return self._register.was_made("vectors")

    def forget_lost_vectors(self) -> None:
        """Allow their index to be made again, empty."""
        self._register.forget("vectors")

    def check_index(self) -> str:
        """What the Index is, having checked that each of its parts answers."""
        description = self.index.documents.check()
        for table in (self.index.ledger, self.index.last_seen):
            table.get([("", "")])
        return description

    def recreate_lost_indexes(self) -> None:
        """Make them again, empty. Only for a replay of everything, which fills the documents."""
        for _ in self.index:
            try:
                self.check_index()
                return
            except IndexLost as lost:
                self._register.forget(lost.index)
        self.check_index()

    def purge_deleted(self, now: float) -> None:
        """Have OpenSearch drop deleted collections from its files. To be called regularly.

        It keeps them for up to 12 hours for replicas that are behind, so this waits a day.
        """

        def purge() -> None:
            tables: tuple[Any, ...] = (self.index.documents, self.index.last_seen, self.vectors)
            for table in tables:
                table.purge()

        self._register.after_deletions(purge, now)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.state)

    def close(self) -> None:
        if "log" in vars(self):
            self.log.close()
        if "index" in vars(self):
            self.index.documents.close()
