"""Keeps the last few link reports for a while, since a reader pages through one and filters it."""

import threading
import time
from dataclasses import dataclass, field

from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Collection, JobRecord
from trawline_api.jobs.control import job_view
from trawline_api.links.building import build_report
from trawline_api.links.report import Report

_MOST_KEPT = 4
_KEPT_SECONDS = 300
# The report of a running job that takes this long to make is not made again at once.
_SLOW_SECONDS = 1
_REST_PER_SECOND = 5


@dataclass(slots=True)
class _Slot:
    making: threading.Lock = field(default_factory=threading.Lock)
    report: Report | None = None
    made_from: object = None
    rests_until: float = 0


_slots: dict[str, _Slot] = {}
_slots_lock = threading.Lock()


def report_of(stores: Stores, record: JobRecord) -> Report:
    slot = _slot_for(record.job.id)
    with slot.making:
        job = record.job if record.job.end_time else job_view(stores, record)
        collection = stores.catalog.collections.get(record.collection_id) or Collection()
        source, started = (job.state, job.counts, collection.runs), time.monotonic()
        is_resting = not job.end_time and started < slot.rests_until
        if slot.report is None or (slot.made_from != source and not is_resting):
            slot.report, slot.made_from = build_report(stores, record), source
            if (seconds := time.monotonic() - started) > _SLOW_SECONDS:
                slot.rests_until = time.monotonic() + _REST_PER_SECOND * seconds
        return slot.report


def _slot_for(job_id: str) -> _Slot:
    with _slots_lock:
        if job_id not in _slots:
            if len(_slots) >= _MOST_KEPT:
                del _slots[next(iter(_slots))]
            _slots[job_id] = _Slot()
            timer = threading.Timer(_KEPT_SECONDS, _forget, [job_id])
            timer.daemon = True
            timer.start()
        return _slots[job_id]


def _forget(job_id: str) -> None:
    with _slots_lock:
        _slots.pop(job_id, None)
