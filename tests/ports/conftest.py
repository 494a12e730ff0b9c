import secrets

import pytest

from bench.cluster import delete_namespace
from trawline.settings import Settings
from trawline.storage.stores import Stores


@pytest.fixture(scope="package", params=["embedded", "cluster"])
def stores(request, tmp_path_factory):
    """Both adapters of every port face the same tests."""
    namespace = f"test-{secrets.token_hex(4)}"
    servers = request.getfixturevalue("servers") if request.param == "cluster" else {}
    own = {
        "TRAWLINE_DATA": str(tmp_path_factory.mktemp("ports")),
        "TRAWLINE_NAMESPACE": namespace,
        "TRAWLINE_PARTITIONS": "3",
        "TRAWLINE_FRONTIER_PARTITIONS": "3",
    }
    opened = Stores(Settings.from_environment(servers | own))
    yield opened
    opened.close()
    if servers:
        delete_namespace(servers, namespace)


@pytest.fixture
def name():
    return secrets.token_hex(6)
