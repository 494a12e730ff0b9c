import json
import socket

import pytest

from tests.deploy.tools import compose_config, write_secrets


@pytest.fixture(scope="session")
def compose(tmp_path_factory):
    """The services of compose.yaml, as Compose reads them."""
    folder = tmp_path_factory.mktemp("compose")
    write_secrets(folder)
    result = compose_config(folder)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="session")
def closed():
    """A loopback address that refuses connections, held so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
