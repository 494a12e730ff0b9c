"""Which workers are alive."""

import time

from trawline.storage.catalog import Catalog
from trawline.v1.api_pb2 import Worker

HEARTBEAT_SECONDS = 2.0
SILENCE_SECONDS = 3 * HEARTBEAT_SECONDS


def live_workers(catalog: Catalog) -> list[Worker]:
    cutoff = time.time() - SILENCE_SECONDS
    return [w for _, w in sorted(catalog.workers.all().items()) if w.seen_time > cutoff]
