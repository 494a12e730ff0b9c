import pytest
from playwright.sync_api import sync_playwright

from tests.dashboard.chromium import find_or_install
from trawline.errors import WrongState
from trawline.runtime.chromium import find_chromium
from trawline.settings import Settings


@pytest.fixture(scope="session", autouse=True)
def chromium():
    """Fetchers that are already running find it as soon as it is installed."""
    try:
        return find_chromium(Settings(render_unsandboxed=True))
    except WrongState:
        with sync_playwright() as playwright:
            return find_or_install(playwright)
