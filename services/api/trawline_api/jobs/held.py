from collections.abc import Sequence

from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ListHeldChangesRequest, ListHeldChangesResponse
from trawline.v1.crawl_pb2 import Job


def list_held(stores: Stores, request: ListHeldChangesRequest) -> ListHeldChangesResponse:
    raise NotImplementedError


def decide(stores: Stores, job_id: str, match: Sequence[str], confirm: bool) -> Job:
    raise NotImplementedError
