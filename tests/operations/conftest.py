import threading

import pytest

from tests.deployment import Deployment
from tests.operations.helpers import WEBHOOK_SECRET, HeldSite


def _operated(folder, servers=None):
    return Deployment(
        folder,
        servers,
        # Longer than any test waits, so work that moves has been handed over.
        TRAWLINE_LEASE_SECONDS=200,
        TRAWLINE_ALLOW_NETWORKS="127.0.0.1/32",
        TRAWLINE_WEBHOOK_SECRET=WEBHOOK_SECRET,
        TRAWLINE_PROCESSORS="tests.operations.hooks:poison",
        TRAWLINE_PARSE_SECONDS=3,
        POISON=folder / "poison",
    )


@pytest.fixture(scope="package")
def own_embedded(tmp_path_factory):
    with _operated(tmp_path_factory.mktemp("operated")) as running:
        yield running


@pytest.fixture(scope="package")
def own_cluster(tmp_path_factory, servers):
    with _operated(tmp_path_factory.mktemp("operated"), servers) as running:
        yield running


@pytest.fixture(params=["embedded", "cluster"])
def operated(request):
    """A deployment that these tests may restart and damage, if they leave it working."""
    return request.getfixturevalue(f"own_{request.param}")


@pytest.fixture
def held():
    site = HeldSite(threading.Event())
    yield site
    site.gate.set()
    site.close()
