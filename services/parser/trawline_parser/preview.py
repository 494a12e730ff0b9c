"""One page parsed outside any job, for `trawline try`."""

from contextlib import closing

from trawline.crawl.reasons import Reason
from trawline.hooks import load_hooks
from trawline.settings import Settings
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.pipeline_pb2 import Collection, Entry, Fetched, Position
from trawline_parser.pool import ReaderPool, Result, Task
from trawline_parser.rows import refused_entry


def parse_one(settings: Settings, fetched: Fetched, collection: Collection) -> Entry:
    load_hooks(settings.processors, "TRAWLINE_PROCESSORS")
    with closing(ReaderPool(1, settings.processors, settings.parse_seconds)) as pool:
        task = Task(fetched.SerializeToString(), 0, 0, collection.SerializeToString())
        [result] = pool.read([task])
    if isinstance(result, Result):
        return Entry.FromString(result.entry)
    return refused_entry(
        fetched, Position(), FAILED, Reason.UNREADABLE, result.why if result else ""
    )
