import signal

import pytest

from tests import servers as real_servers
from tests.dashboard.chromium import install_if_missing
from tests.deployment import Deployment
from tests.site import Site

# These start first, so that no process is left working alone at the end.
SLOWEST_FOLDERS = ("operations", "chaos", "migration", "refresh", "dashboard")


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and the commands that tests interrupt would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Before the test processes start, so that none of their fetchers meets half a browser.
    if config.getoption("numprocesses", None) and not hasattr(config, "workerinput"):
        install_if_missing()


@pytest.fixture(scope="session")
def chromium():
    """For tests that render. Fetchers that are already running find it once it is installed."""
    install_if_missing()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests for one deployment go to one process, which starts their fixtures once."""
    for item in items:
        on_cluster = "[cluster" in item.name or "servers" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{on_cluster:d}"))
    items.sort(key=lambda item: item.path.parent.name not in SLOWEST_FOLDERS)


@pytest.fixture(scope="session")
def servers():
    """Settings for real Kafka, Redis and OpenSearch servers."""
    with real_servers.servers() as settings:
        yield settings


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("embedded")) as running:
        yield running


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, servers):
    """Two each of the fetcher, parser and indexer."""
    with Deployment(tmp_path_factory.mktemp("cluster"), servers, copies=2) as running:
        yield running


@pytest.fixture(scope="session", params=["embedded", "cluster"])
def deployment(request):
    """Shared by all tests, so each keeps to collections of its own and breaks nothing."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["embedded", "cluster"])
def own_deployment(request, tmp_path):
    """Makes a deployment for a test that needs other settings, or kills things."""
    on = request.getfixturevalue("servers") if request.param == "cluster" else None
    return lambda **options: Deployment(tmp_path / "deployment", on, **options)


@pytest.fixture
def serve():
    """Starts a `Site`, and stops it after the test."""
    sites = []

    def start(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session", autouse=True)
def config_folder(tmp_path_factory):
    """Keeps the key file, which Trawline makes on first need, out of the user's home."""
    folder = tmp_path_factory.mktemp("config")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        yield folder
