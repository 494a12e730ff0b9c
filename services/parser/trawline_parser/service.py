"""The parser service."""

import sys
from contextlib import ExitStack, closing
from functools import partial

from trawline.hooks import load_hooks
from trawline.runtime.processes import CORES
from trawline.runtime.worker import Worker
from trawline_parser.batch_reader import BatchReader
from trawline_parser.pool import ReaderPool
from trawline_parser.replay import Replayer
from trawline_parser.stage import Parse

# How long one page may hold up other collections' pages before it moves to the slow topic.
_QUICK_SECONDS = 2.0
# Of compressed pages. The fetcher and the indexer get nothing until a whole batch is read.
_BATCH_BYTES_PER_READER = 2 << 20


def run(worker: Worker) -> None:
    settings, stores = worker.settings, worker.stores
    load_hooks(settings.processors, "TRAWLINE_PROCESSORS")  # A wrong name stops the service now.
    readers = settings.readers or CORES

    # Readers wait for their next pages while the other half of the stage holds the GIL.
    sys.setswitchinterval(0.001)

    def count(pages: int) -> None:
        worker.handled += pages

    with ExitStack() as pools:
        quick, slow, replaying = (
            pools.enter_context(closing(ReaderPool(readers, settings.processors, seconds)))
            for seconds in (
                min(_QUICK_SECONDS, settings.parse_seconds),
                settings.parse_seconds,
                settings.parse_seconds,
            )
        )
        jobs = worker.patiently(stores.catalog.live_jobs.all).values()
        if not jobs or not all(record.refresh for record in jobs):  # A refresh may need no reader.
            quick.warm_up()
        worker.run(
            partial(
                worker.consume,
                "parser",
                Parse(stores, BatchReader(stores, quick, False), count),
                batch_bytes=readers * _BATCH_BYTES_PER_READER,
            ),
            partial(
                worker.consume,
                "slow-parser",
                Parse(stores, BatchReader(stores, slow, True), count),
                batch=readers,
            ),
            Replayer(worker, BatchReader(stores, replaying, True)).run,
        )
