"""A plug-in that keeps the key file, which Trawline makes on first need, out of the user's home."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def config_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("config")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        yield folder
