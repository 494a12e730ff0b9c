import os

import pytest

from tests.fetcher.simulation import Simulation


@pytest.fixture
def sim(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return Simulation()
