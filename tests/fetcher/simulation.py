"""Real fetchers on real embedded stores, with the test in place of the other services."""

import asyncio
import threading
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import wraps
from tempfile import TemporaryDirectory

from tests.fetcher.loop_site import LoopSite
from tests.fetcher.virtual_time import VirtualTimeLoop, now, until
from trawline.crawl.links import ticket_of
from trawline.crawl.urls import host_of
from trawline.runtime.worker import Worker
from trawline.settings import Settings
from trawline.storage.ports.log import Topic
from trawline.storage.ports.state import NO_LIMIT, Claim, Waiting
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2
from trawline.v1.crawl_pb2 import CrawlOptions, Job
from trawline.v1.pipeline_pb2 import Fetched, JobRecord, Link
from trawline_api.jobs.waiting import why_waiting
from trawline_fetcher.http.network import Network
from trawline_fetcher.scheduling.leases import Leases
from trawline_fetcher.scheduling.scheduler import Scheduler

OPTIONS = {"rate": float("inf"), "connections": 2, "timeout_seconds": 30, "max_page_bytes": 1 << 25}


def simulated(test, loop_factory=VirtualTimeLoop):
    """Runs an async test, whose `sim` argument is the fixture of that name."""

    async def run(sim, **others):
        async with sim:
            await test(sim, **others)

    @wraps(test)
    def wrapper(**arguments):
        with asyncio.Runner(loop_factory=loop_factory) as runner:
            runner.run(run(**arguments))

    return wrapper


class Fetcher:
    def __init__(self, stores, partitions, settings):
        self.partitions = frozenset(partitions)
        self.worker = Worker("fetcher", stores, threading.Event())
        self.worker.settings = settings
        self.id = f"fetcher-{stores.owner}"
        self.leases = Leases(self.worker, lambda: self.partitions, now)
        self.scheduler = Scheduler(self.worker, self.leases, Network(settings), now)
        self.renewing = asyncio.create_task(self._renew())
        self._running = asyncio.create_task(self.scheduler.run())

    async def _renew(self):
        while not self.worker.stop.is_set():
            self.leases.renew()
            await asyncio.sleep(0.5)

    async def stop(self):
        """As on SIGTERM."""
        self.worker.stop.set()
        await self._running


class Simulation(AsyncExitStack):
    def __init__(self):
        super().__init__()
        folder = self.enter_context(TemporaryDirectory())
        self.settings = Settings(data=folder, allow_networks="127.0.0.1/32", partitions=1)
        self.stores = Stores(self.settings)
        self.callback(self.stores.close)
        self.fetchers = []

    async def site(self, routes=None):
        site = await LoopSite(routes).start()
        self.callback(site.stop)
        return site

    def start_fetcher(self, partitions=(0,), **settings):
        stores = Stores(self.settings)
        stores.owner = f"number-{len(self.fetchers)}"
        stores.log, stores.state = self.stores.log, self.stores.state
        self.fetchers.append(Fetcher(stores, partitions, replace(self.settings, **settings)))
        self.push_async_callback(self.fetchers[-1].stop)
        return self.fetchers[-1]

    def crawl(self, urls, name="job", record=None, **options):
        """Start a job, and a fetcher if there is none."""
        if not self.fetchers:
            self.start_fetcher()
        options = CrawlOptions(user_agent="Trawline", **OPTIONS | options)
        job = Job(id=name, state=Job.RUNNING, options=options)
        self.stores.state.begin(name)
        self.stores.catalog.live_jobs.put(
            name, JobRecord(job=job, collection_id=name, **record or {})
        )
        crawl = Crawl(self, name)
        crawl.add(urls)
        return crawl


class Crawl:
    def __init__(self, sim, job_id):
        self._sim, self._stores, self.id = sim, sim.stores, job_id
        self.started = now()

    def add(self, urls, partition=0):
        links, state = [Link(url=url, depth=1) for url in urls], self._stores.state
        claims = [Claim(ticket_of(link), 1, False, link.SerializeToString()) for link in links]
        state.claim(self.id, claims, NO_LIMIT, NO_LIMIT)
        state.enqueue(self.id, [Waiting(ticket_of(x), 1, host_of(x.url), partition) for x in links])
        for fetcher in self._sim.fetchers:
            fetcher.scheduler.note_arrivals({(self.id, host_of(url), partition) for url in urls})

    def set_state(self, state):
        self._stores.catalog.live_jobs.update(self.id, lambda r: setattr(r.job, "state", state))

    def count(self, stage):
        return self._stores.state.counters(self.id).get(stage, 0)

    async def finish(self):
        """How many URLs ended with each reason; `ok` is none."""
        await until(lambda: not self.count("queued"))
        self.seconds = now() - self.started
        return Counter(fetched.reason or "ok" for fetched in self.results())

    def results(self):
        log = self._stores.log
        published = [
            Fetched.FromString(record.value)
            for topic in (Topic.PAGES, Topic.RESULTS)
            for partition, offsets in enumerate(log.bounds(topic))
            for record in log.read(topic, partition, offsets)
        ]
        return [fetched for fetched in published if fetched.job_id == self.id]

    def waiting(self):
        catalog = self._stores.catalog
        for fetcher in self._sim.fetchers:
            beat = api_pb2.Worker(id=fetcher.id, service="fetcher", seen_time=time.time())
            catalog.workers.put(fetcher.id, beat)
        return why_waiting(self._stores, catalog.job(self.id))
