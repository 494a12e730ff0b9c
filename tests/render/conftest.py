import pytest


@pytest.fixture(scope="session", autouse=True)
def _browser(chromium):
    """Every test here needs it installed."""
