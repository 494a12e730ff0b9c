"""A stack that an earlier version left running."""

from dataclasses import replace

from deploy.stack import Stack
from deploy.stack.stack import SERVERS


def test_a_server_is_started_again_only_if_it_is_outdated(tmp_path, monkeypatch):
    servers = {"redis": SERVERS["redis"]}
    monkeypatch.setattr("deploy.stack.stack.SERVERS", servers)
    stack = Stack(tmp_path)
    try:
        stack.up()
        first = stack.pid("redis")
        stack.up()
        assert stack.pid("redis") == first
        servers["redis"] = replace(servers["redis"], is_outdated=lambda _: True)
        stack.up()
        assert stack.pid("redis") not in (first, None)
    finally:
        stack.erase()
