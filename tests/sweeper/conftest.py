from contextlib import closing

import pytest

from trawline.settings import Settings
from trawline.storage.stores import Stores


class Clock:
    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def stores(tmp_path):
    """Embedded stores on which no service runs."""
    settings = {"TRAWLINE_DATA": str(tmp_path), "TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8"}
    with closing(Stores(Settings.from_environment(settings))) as opened:
        yield opened
