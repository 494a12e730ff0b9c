"""Lets a caller name a job by the start of its id."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar

from google.protobuf.message import Message

from trawline.errors import InvalidInput, quoted
from trawline.storage.catalog import Catalog
from trawline.storage.stores import Stores
from trawline_api.schedules.pruned_jobs import pruned_starting_with

_NAMED_AT_MOST = 10


class _HasStores(Protocol):
    _stores: Stores


H = TypeVar("H", bound=_HasStores)
R = TypeVar("R", bound=Message)
T = TypeVar("T")


def takes_job_prefix(handler: Callable[[H, R], T]) -> Callable[[H, R], T]:
    """The handler gets its request with the whole id in `job_id` or `since_job_id`."""

    @wraps(handler)
    def with_whole_id(self: H, request: R) -> T:
        own: Any = type(request)()
        own.CopyFrom(request)
        for field, value in request.ListFields():
            if field.name in ("job_id", "since_job_id"):
                setattr(own, field.name, whole_id(self._stores.catalog, value))
        return handler(self, own)

    return with_whole_id


def whole_id(catalog: Catalog, start: str) -> str:
    """`start` itself if no job fits, so that the caller reports it as it was typed."""
    if catalog.find_job(start):
        return start
    jobs = catalog.live_jobs.all() | catalog.ended_jobs.starting_with(start)
    # `--since` still takes the jobs that a schedule has pruned.
    fitting = dict.fromkeys(pruned_starting_with(catalog, start), "pruned")
    fitting |= {id_: record.job.collection for id_, record in jobs.items() if id_.startswith(start)}
    if len(fitting) > 1:
        names = [f"{id_} ({about})" for id_, about in sorted(fitting.items())[:_NAMED_AT_MOST]]
        more = " and more" * (len(fitting) > _NAMED_AT_MOST)
        raise InvalidInput(f"{quoted(start)} starts several jobs' ids: {', '.join(names)}{more}")
    return next(iter(fitting), start)
