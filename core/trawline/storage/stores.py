"""Opens the adapters that the settings ask for."""

import os
import secrets
import socket
from functools import cached_property

from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline.storage.catalog import Catalog
from trawline.storage.ports.index import Index
from trawline.storage.ports.log import Log
from trawline.storage.ports.state import State


class Stores:
    """Each is imported and opened on first use, since most commands need only one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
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
        if self.settings.is_cluster:
            from trawline.storage.cluster.opensearch_documents import OpenSearchDocuments
            from trawline.storage.cluster.opensearch_last_seen import OpenSearchLastSeen
            from trawline.storage.cluster.opensearch_ledger import OpenSearchLedger

            return Index(
                OpenSearchDocuments(self.settings),
                OpenSearchLedger(self.settings),
                OpenSearchLastSeen(self.settings),
            )
        from trawline.storage.embedded.documents import SqliteDocuments
        from trawline.storage.embedded.last_seen import SqliteLastSeen
        from trawline.storage.embedded.ledger import SqliteLedger

        return Index(
            SqliteDocuments(self._folder / "index"),
            SqliteLedger(self._folder / "ledger" / "ledger.db"),
            SqliteLastSeen(self._folder / "ledger" / "last-seen.db"),
        )

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.state)

    def close(self) -> None:
        if "log" in vars(self):
            self.log.close()
        if "index" in vars(self):
            self.index.documents.close()
