"""The Python client."""

import os
from types import TracebackType
from typing import Self

from trawline.client.collections import CollectionMethods
from trawline.client.jobs import JobMethods
from trawline.client.pages import PageMethods
from trawline.client.search import SearchMethods
from trawline.rpc.service import Calls
from trawline.settings import Settings
from trawline.v1 import api_pb2 as api


class Client(JobMethods, CollectionMethods, SearchMethods, PageMethods):
    """Talks to an API: `trawline up`, or `trawline serve api` on a cluster.

    Results are the messages of `trawline.v1`, and failures are `trawline.errors.TrawlineError`.
    `calls` has every RPC with its own request message, for what the methods leave out.
    """

    def __init__(self, server: str | Calls = "", *, token: str = "", ca_file: str = "") -> None:
        """`server` is `host:port`. What is left out comes from the TRAWLINE_* settings."""
        if isinstance(server, str):
            from trawline.rpc.grpc_client import connect  # gRPC is slow to import.

            self.calls = connect(Settings.from_environment(), server, token, ca_file)
        else:
            self.calls = server

    @classmethod
    def local(cls, data: str | os.PathLike[str] | None = None, **settings: object) -> Self:
        """The embedded pipeline on a data folder, with no server to start.

        `settings` stand in for TRAWLINE_* variables, as in `processors="clean:page"`.
        """
        from trawline.rpc.local_client import start_local

        return cls(start_local({"data": data, **settings}))

    def close(self) -> None:
        self.calls.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def system(self) -> api.GetSystemResponse:
        return self.calls.GetSystem(api.GetSystemRequest())
