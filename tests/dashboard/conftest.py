import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.chromium import find_or_install
from tests.dashboard.running import trawline
from trawline import Client

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_or_install(playwright))


@pytest.fixture(scope="package")
def up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    with trawline("up", folder, TRAWLINE_ALLOW_NETWORKS="127.0.0.0/8") as running:
        yield running


@pytest.fixture(scope="package")
def client(up):
    with Client(up.printed("gRPC API")) as client:
        yield client


@pytest.fixture(scope="package")
def profile(browser, up):
    """Shared, so that Streamlit's scripts are loaded once."""
    return browser.new_context(base_url=up.url)


@pytest.fixture
def tab(profile, up):
    """Fails the test if the browser asks for anything but the dashboard, or blocks anything."""
    tab, requested, blocked = profile.new_page(), [], []
    tab.on("request", lambda request: requested.append(request.url))
    tab.on("console", lambda line: "Security Policy" in line.text and blocked.append(line.text))
    yield tab
    tab.close()
    assert [url for url in requested if not url.startswith(f"{up.url}/")] == []
    assert blocked == []
