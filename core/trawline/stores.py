"""Opens the adapters that the settings ask for."""

import os
import secrets
import socket
from functools import cached_property

from trawline.catalog import Catalog
from trawline.errors import InvalidInput
from trawline.ports.index import Index
from trawline.ports.log import Log
from trawline.ports.state import State
from trawline.settings import Settings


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
            from trawline.cluster.kafka_log import KafkaLog

            return KafkaLog(self.settings)
        from trawline.embedded.log import SqliteLog

        return SqliteLog(self._folder / "log")

    @cached_property
    def state(self) -> State:
        if self.settings.is_cluster:
            from trawline.cluster.redis_state import RedisState

            return RedisState(self.settings)
        from trawline.embedded.state import SqliteState

        return SqliteState(self._folder / "state" / "state.db")

    @cached_property
    def index(self) -> Index:
        if self.settings.is_cluster:
            from trawline.cluster.opensearch_documents import OpenSearchDocuments
            from trawline.cluster.opensearch_ledger import OpenSearchLedger

            return Index(OpenSearchDocuments(self.settings), OpenSearchLedger(self.settings))
        from trawline.embedded.documents import SqliteDocuments
        from trawline.embedded.ledger import SqliteLedger

        documents = SqliteDocuments(self._folder / "index")
        return Index(documents, SqliteLedger(self._folder / "ledger" / "ledger.db"))

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.state)

    def close(self) -> None:
        if "log" in vars(self):
            self.log.close()
        if "index" in vars(self):
            self.index.documents.close()
