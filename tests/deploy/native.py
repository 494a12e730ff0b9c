"""Runs the services of compose.yaml without Docker: its commands, settings and health checks."""

import re
import secrets
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack

from bench.cluster import delete_namespace
from deploy.stack import ports
from tests.deploy.tools import running
from tests.deployment import TRAWLINE, wait_until
from trawline import Client


class Native(ExitStack):
    """Each container's ports become spare ones on loopback, and the servers the given ones."""

    def __init__(self, services, servers, folder):
        super().__init__()
        self._services, self._folder = services, folder
        self._ports = defaultdict(ports.spare)
        self._servers = {
            "kafka:9092": servers["TRAWLINE_KAFKA"],
            "redis://redis:6379": servers["TRAWLINE_REDIS"],
            "http://opensearch:9200": servers["TRAWLINE_OPENSEARCH"],
        }
        # What an operator would put in settings.env.
        self._extra = {
            "TRAWLINE_NAMESPACE": f"test-{secrets.token_hex(4)}",
            "TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8",
            "TRAWLINE_READERS": 1,
        }
        self.callback(delete_namespace, servers, self._extra["TRAWLINE_NAMESPACE"])
        self.token = services["api"]["environment"]["TRAWLINE_TOKEN"]
        self.client = self.enter_context(Client(self.address("api", 50051), token=self.token))

    def address(self, service, port):
        return f"127.0.0.1:{self._ports[service, int(port)]}"

    def _mapped(self, service, value):
        if value in self._servers:
            return self._servers[value]
        if found := re.fullmatch(r"(0\.0\.0\.0|127\.0\.0\.1|api):(\d+)", value):
            return self.address("api" if found[1] == "api" else service, found[2])
        assert not re.search(r":\d+$", value), f"{value} has no stand-in on loopback"
        return value

    def start(self, *names):
        for name in names:
            service = self._services[name]
            settings = {k: self._mapped(name, v) for k, v in service["environment"].items()}
            command = [TRAWLINE, *service["command"]]
            self.enter_context(running(command, self.log(name), self._extra | settings))
        for name in names:
            wait_until(lambda name=name: self.is_healthy(name), f"{name}: see {self.log(name)}")

    def is_healthy(self, name):
        form, python, *arguments = self._services[name]["healthcheck"]["test"]
        assert (form, python) == ("CMD", "python")
        command = [sys.executable, *(self._mapped(name, word) for word in arguments)]
        return subprocess.run(command, capture_output=True).returncode == 0

    def log(self, name):
        return self._folder / f"{name}.log"
