"""The fetcher service."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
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
from trawline_fetcher.scheduling.scheduler import Scheduler


def run(worker: Worker) -> None:
    allow_many_open_files()
    network = Network(worker.settings)
    consumer = worker.join("fetcher")
    leases = Leases(worker, consumer.partitions, time.monotonic)
    scheduler = Scheduler(worker, leases, network, time.monotonic)
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        loop = runner.get_loop()

        def tell(queues: set[tuple[str, str, int]]) -> None:
            loop.call_soon_threadsafe(scheduler.note_arrivals, queues)

        def wake_to_hand_over() -> None:
            worker.stop.wait()
            tell(set())

        def describe_browser() -> None:
            worker.browser = network.renderer.describe()

        describe_browser()
        worker.run(
            partial(worker.repeat, describe_browser, 5),
            partial(
                worker.consume, "fetcher", partial(_enqueue, worker.stores.state, tell), consumer
            ),
            partial(worker.repeat, leases.renew, 0.1),
            wake_to_hand_over,
            lambda: runner.run(_fetch(scheduler, network)),
        )


async def _fetch(scheduler: Scheduler, network: Network) -> None:
    try:
        await scheduler.run()
    finally:
        await network.renderer.close()


def _enqueue(
    frontier: Frontier,
    tell: Callable[[set[tuple[str, str, int]]], object],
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
