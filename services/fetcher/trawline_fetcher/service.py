"""The fetcher service."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import uvloop

from trawline.crawl.links import ticket_of
from trawline.runtime.dead_letters import decode
from trawline.runtime.open_files import allow_many_open_files
from trawline.runtime.worker import Worker
from trawline.storage.ports.log import Message, Record
from trawline.storage.ports.state import Frontier, Waiting
from trawline.v1.pipeline_pb2 import FrontierBatch
from trawline_fetcher.http.network import Network
from trawline_fetcher.scheduling.leases import Leases
from trawline_fetcher.scheduling.load import Load
from trawline_fetcher.scheduling.scheduler import Scheduler
from trawline_fetcher.scheduling.shares import WHOLE, Arrival, Share


def run(worker: Worker, share: Share = WHOLE) -> None:
    allow_many_open_files()
    network = Network(worker.settings)
    consumer = None if share.number else worker.join("fetcher")
    assigned = consumer.partitions if consumer else lambda: frozenset({0})
    leases = Leases(worker, assigned, time.monotonic, share.suffix)
    scheduler = Scheduler(worker, leases, network, time.monotonic, share)
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        loop = runner.get_loop()

        def tell(queues: set[Arrival]) -> None:
            loop.call_soon_threadsafe(scheduler.note_arrivals, queues)
            share.tell_others(queues)

        def wake_to_hand_over() -> None:
            worker.stop.wait()
            tell(set())

        def describe_browser() -> None:
            worker.browser = network.renderer.describe()

        describe_browser()
        tasks: list[Callable[[], object]] = [
            partial(worker.repeat, describe_browser, 5),
            partial(worker.repeat, leases.renew, 0.1),
            wake_to_hand_over,
            partial(_ask_for_help, worker, scheduler, share),
        ]
        if consumer:
            enqueue = partial(_enqueue, worker.stores.state, tell)
            tasks.append(partial(worker.consume, "fetcher", enqueue, consumer))
        else:
            loop.add_reader(share.inbox(), lambda: scheduler.note_arrivals(share.arrivals()))
        worker.run(*tasks, lambda: runner.run(_fetch(scheduler, network)))


def _ask_for_help(worker: Worker, scheduler: Scheduler, share: Share) -> None:
    load = Load(time.monotonic, time.process_time, lambda: scheduler.open_hosts)
    while not worker.stop.wait(1):
        if share.help_line and load.needs_help():
            with suppress(BrokenPipeError):  # Another fetcher has asked.
                share.help_line.send(None)


async def _fetch(scheduler: Scheduler, network: Network) -> None:
    try:
        await scheduler.run()
    finally:
        await network.renderer.close()


def _enqueue(
    frontier: Frontier,
    tell: Callable[[set[Arrival]], object],
    records: Sequence[Record],
) -> list[Message]:
    """Move links to per-host queues in State at once, so that a slow host holds up no other."""
    batches, dead = decode(records, FrontierBatch)
    waiting = defaultdict(list)
    for record, batch in batches:
        for link in batch.links:
            url = Waiting(ticket_of(link), link.depth, batch.host, record.partition)
            waiting[batch.job_id].append(url)
    for job_id, urls in waiting.items():
        frontier.enqueue(job_id, urls)
    tell({(batch.job_id, batch.host, record.partition) for record, batch in batches})
    return dead
