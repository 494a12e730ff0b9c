"""What a reader process does: read the pages that the pool sends it, each under an alarm."""

import os
import signal
from collections.abc import Callable, Mapping
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any

from trawline.hooks import Processor, load_hooks
from trawline.page.rules import Extractor
from trawline.runtime.allocation import tune_for_pages
from trawline.v1.pipeline_pb2 import Collection, Fetched, Position
from trawline_parser.check.interpret import interpret_for_check
from trawline_parser.interpret import interpret
from trawline_parser.outlinks import packed_rules
from trawline_parser.pool import NOT_STARTED
from trawline_parser.processing import ReadingSetup


def serve(pipe: Connection, current: Any, processors: str, seconds: float) -> None:
    """`current` is shared with the pool, and tells it which page was the reader's last."""
    setup_for = _setups(load_hooks(processors, "TRAWLINE_PROCESSORS"))
    tune_for_pages()
    try:
        while True:
            results = []
            for current.value, (fetched, partition, offset, collection) in enumerate(pipe.recv()):
                setup = setup_for(collection)  # It may import a library, which is no page's time.
                # Left unhandled, the alarm ends the process even inside a C library.
                signal.setitimer(signal.ITIMER_REAL, seconds)
                position = Position(partition=partition, offset=offset)
                page = Fetched.FromString(fetched)
                read = interpret_for_check if page.is_check else interpret
                entry, outlinks = read(page, position, setup)
                signal.setitimer(signal.ITIMER_REAL, 0)
                results.append((entry.SerializeToString(), tuple(outlinks)))
            current.value = NOT_STARTED
            pipe.send(results)
    except (EOFError, OSError):
        os._exit(0)


def _setups(processors: Mapping[str, Processor]) -> Callable[[bytes], ReadingSetup]:
    @lru_cache(maxsize=64)
    def setup_for(packed: bytes) -> ReadingSetup:
        collection = Collection.FromString(packed)
        extractor = Extractor(collection.rules)
        return ReadingSetup(collection.name, extractor, processors, packed_rules(collection))

    return setup_for
