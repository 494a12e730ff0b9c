"""The three ways to run Trawline that faults are aimed at."""

import subprocess
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property

import psutil
from confluent_kafka import KafkaException
from opensearchpy import OpenSearchException
from redis import RedisError

from tests.deployment import SERVICES, TRAWLINE, Deployment, environment, wait_until
from tests.operations.helpers import stores_of
from trawline import Client
from trawline.runtime.heartbeats import live_workers
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores
from trawline_cli.wiring import handlers_for

LEASE_SECONDS = 2
PATIENCE = 240


def patiently(condition, what):
    """Runs share their servers, so any call may meet an outage."""
    return wait_until(condition, what, PATIENCE)


class Embedded(Deployment):
    """`trawline up`."""

    # URLs that close between one burst of faults and the next.
    stride = 24

    def __init__(self, folder, servers=None, copies=1, **settings):
        usual = {"TRAWLINE_LEASE_SECONDS": LEASE_SECONDS, "PYTHONFAULTHANDLER": 1}
        super().__init__(folder, servers, copies, **usual, **settings)

    @cached_property
    def stores(self):
        """Shows progress while the API is down."""
        return stores_of(self)

    def has_started(self, process):
        """Whether its workers have announced themselves."""
        with suppress(psutil.NoSuchProcess):
            since = psutil.Process(process.pid).create_time()
            workers = live_workers(self.stores.catalog)
            return any(
                self._is_of(worker, process) and worker.start_time > since for worker in workers
            )
        return False

    def _is_of(self, worker, process):
        return worker.service == "indexer"

    def may_exit(self, process):
        return False

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            if "stores" in vars(self):
                self.stores.close()


class Cluster(Embedded):
    """One API, and two of each other service."""

    stride = 8

    def __init__(self, folder, servers, services=SERVICES, **settings):
        super().__init__(folder, servers, copies=2, **settings)
        self._more = [name for name in services if name not in SERVICES]

    def __enter__(self):
        super().__enter__()
        for name in self._more * self.copies:
            self.start(name)
        return self

    def _is_of(self, worker, process):
        return f"-{process.pid}-" in worker.id

    def check_new_namespace(self):
        """That its topics can be made, written and read with the brokers that are left."""
        settings = self.stores.settings
        with closing(Stores(replace(settings, namespace=f"{settings.namespace}-new"))) as stores:
            log, message = stores.log, Message(Topic.PAGES, b"key", b"value")
            [(partition, offset)] = patiently(lambda: log.publish([message]), "new topics")
            read = patiently(lambda: list(log.read(Topic.PAGES, partition, [offset])), "a record")
            assert [record.value for record in read] == [message.value]
            assert "2 of 3 replica(s) in sync" in patiently(log.check, "Kafka")

    def __exit__(self, *_):
        # If another run has crashed a server, the namespace goes when the stack does.
        with suppress(KafkaException, OpenSearchException, RedisError):
            super().__exit__()


class Command(Embedded):
    """`trawline crawl`, which is run again whenever it is killed."""

    def __enter__(self):
        self.folder.mkdir(parents=True)
        self.client.close()
        self.client = Client(handlers_for(self.stores))
        return self

    def submit(self, *urls, timeout_seconds, **options):
        flags = [f"--{name}={value}" for name, value in options.items() if value]
        self._line = [TRAWLINE, "crawl", *urls, f"--timeout={timeout_seconds}", *flags]
        self.start("command")
        return patiently(self.client.jobs, "the command's job")[0]

    def start(self, name):
        with (self.folder / f"{name}.log").open("a") as log:
            env = environment(**self.settings)
            process = subprocess.Popen(self._line, env=env, stdout=log, stderr=log)
        self.processes.setdefault(name, []).append(process)
        return process

    def may_exit(self, process):
        return process.returncode == 0

    def finish(self, job, seconds=PATIENCE):
        assert all(process.wait(seconds) == 0 for process in self.processes["command"]), self.log()
        return super().finish(job, seconds)

    def __exit__(self, *_):
        self.client = Client(self.address)  # The handlers have nothing to close.
        super().__exit__()
