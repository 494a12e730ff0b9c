"""Whether the pages topic still has a page's body, going by offsets alone."""

from functools import lru_cache

from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Fetched


class StoredBodies:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        # Asked once a job, before what it stores can fill a topic that has begun anew.
        self._trusted_offsets = lru_cache(maxsize=64)(self._ask)

    def may_be_lost(self, fetched: Fetched) -> bool:
        """For a page that has not changed. If so, only loading its body can tell."""
        trusted, position = self._trusted_offsets(fetched.job_id), fetched.prior.position
        return position.offset not in trusted.get(position.partition, ())

    def _ask(self, job_id: str) -> dict[int, range]:
        """By partition. A full refresh trusts none."""
        record = self._stores.catalog.live_jobs.get(job_id)
        if record and record.full:
            return {}
        return dict(enumerate(self._stores.log.bounds(Topic.PAGES)))
