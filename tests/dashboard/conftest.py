import secrets
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.chromium import find_or_install
from tests.dashboard.relay import Relay
from tests.dashboard.running import trawline
from trawline import Client

expect.set_options(timeout=30_000)
_GO = "to => { history.pushState(null, '', to); dispatchEvent(new PopStateEvent('popstate')) }"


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


@pytest.fixture(scope="package")
def slow_profile(browser, up):
    with Relay(urlsplit(up.url).netloc, round_trip_seconds=0.4) as relay:
        url = f"http://{relay.address}"
        yield browser.new_context(base_url=url), url


@pytest.fixture
def tab(profile, up):
    yield from _watched_tab(profile, up.url)


@pytest.fixture(scope="package")
def loaded_tab(profile, up):
    with contextmanager(_watched_tab)(profile, up.url) as tab:
        tab.goto("/")
        expect(tab.get_by_label("Search", exact=True)).to_be_visible()
        yield tab


@pytest.fixture
def visit(loaded_tab):
    """Opens an address in a tab that has the app already, which saves seconds of CPU."""

    def visit(address):
        blank = secrets.token_hex(4)  # Once this shows, nothing is left of the last view.
        loaded_tab.evaluate(_GO, f"/?host={blank}")
        expect(loaded_tab.get_by_label("Active filters")).to_contain_text(blank)
        expect(loaded_tab.locator(".empty")).to_contain_text("to search")
        loaded_tab.evaluate(_GO, address)
        return loaded_tab

    return visit


@pytest.fixture
def slow_tab(slow_profile):
    """Every answer comes 400 ms late, on the WebSocket too."""
    yield from _watched_tab(*slow_profile)


@pytest.fixture
def phone(tab):
    tab.set_viewport_size({"width": 375, "height": 667})
    return tab


def _watched_tab(profile, own_url):
    """Fails the test if the browser asks for anything but the dashboard, or blocks anything."""
    tab, requested, faults = profile.new_page(), [], []
    tab.on("request", lambda request: requested.append(request.url))
    tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    tab.on("pageerror", lambda error: "/trawline/" in error.stack and faults.append(error.stack))
    yield tab
    tab.close()
    assert [url for url in requested if not url.startswith(f"{own_url}/")] == []
    assert faults == []
