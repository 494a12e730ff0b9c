import secrets

import pytest

from bench.cluster import delete_namespace
from trawline.settings import Settings
from trawline.storage.stores import Stores


class Namespace:
    """A data folder, or a namespace on the servers, that several `Stores` can open."""

    def __init__(self, folder, servers, partitions):
        self.name, self.folder, self.servers = f"test-{secrets.token_hex(4)}", folder, servers
        self.settings = servers | {
            "TRAWLINE_DATA": str(folder),
            "TRAWLINE_NAMESPACE": self.name,
            "TRAWLINE_PARTITIONS": str(partitions),
            "TRAWLINE_FRONTIER_PARTITIONS": str(partitions),
        }
        self._opened = []

    def open(self, **settings):
        """As a new process would."""
        self._opened.append(Stores(Settings.from_environment(self.settings | settings)))
        return self._opened[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while self._opened:
            self._opened.pop().close()
        if self.servers:
            delete_namespace(self.servers, self.name)


@pytest.fixture(scope="package", params=["embedded", "cluster"])
def stores(request, tmp_path_factory):
    """Both adapters of every port face the same tests."""
    servers = request.getfixturevalue("servers") if request.param == "cluster" else {}
    with Namespace(tmp_path_factory.mktemp("ports"), servers, partitions=3) as namespace:
        yield namespace.open()


@pytest.fixture
def own_folder(tmp_path):
    with Namespace(tmp_path / "data", {}, partitions=1) as namespace:
        yield namespace


@pytest.fixture
def own_namespace(tmp_path, servers):
    """For a test that damages topics or indexes."""
    with Namespace(tmp_path / "data", servers, partitions=1) as namespace:
        yield namespace


@pytest.fixture(params=["embedded", "cluster"])
def own(request):
    return request.getfixturevalue("own_folder" if request.param == "embedded" else "own_namespace")


@pytest.fixture
def name():
    return secrets.token_hex(6)
