"""A worker that waits says why: in its log, its heartbeat and `doctor`."""

import threading
from contextlib import closing
from functools import partial

from opensearchpy import OpenSearch

from tests.deployment import wait_until
from trawline.errors import Misconfigured, Unavailable
from trawline.runtime.troubles import OUTAGE_SECONDS, Troubles
from trawline.runtime.worker import Worker
from trawline.v1.pipeline_pb2 import SinkProgress
from trawline_api.system import describe


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def failures(stores, name):
    return [c.detail for c in describe(stores).checks if c.name == name and not c.ok]


def test_an_outage_is_reported_once_it_lasts_and_a_wrong_set_up_at_once(caplog):
    troubles = Troubles(clock := Clock())
    for clock.now in range(OUTAGE_SECONDS + 1):
        assert troubles.worst() == "" or clock.now == OUTAGE_SECONDS
        troubles.note("write", Unavailable("down"), 0)
    assert troubles.worst() == "down"
    troubles.note("read", Misconfigured("closed"), 0)
    assert troubles.worst() == "closed"
    assert [record.levelname for record in caplog.records] == ["WARNING", "ERROR"]
    troubles.clear("read")
    assert troubles.worst() == "down"


def test_a_long_step_that_has_got_past_its_trouble_stops_reporting_it():
    troubles = Troubles(clock := Clock())
    troubles.note("job", Misconfigured("closed"), attempt_seconds=30)
    clock.now = 31
    assert troubles.worst() == "closed"
    clock.now = 60
    assert troubles.worst() == ""


def test_doctor_fails_while_a_worker_waits_and_not_after(own_namespace, caplog):
    stores, index = own_namespace.open(), f"{own_namespace.name}.ledger"
    worker, read = (
        Worker("indexer", stores, threading.Event()),
        partial(stores.index.ledger.get, [("", "")]),
    )
    read()
    thread = threading.Thread(target=worker.run, args=[partial(worker.repeat, read, 0.05)])
    with closing(OpenSearch(own_namespace.servers["TRAWLINE_OPENSEARCH"], timeout=60)) as client:
        client.indices.close(index=index)
        thread.start()
        try:
            wait_until(lambda: f"{index} is closed" in str(failures(stores, "indexer")))
            assert f"{index} is closed" in caplog.text
            assert f"{index} is closed" in describe(stores).workers[0].trouble
            client.indices.open(index=index)
            wait_until(lambda: not failures(stores, "indexer"))
        finally:
            worker.stop.set()
            thread.join()


def test_doctor_lists_each_failing_sink_once(own_folder):
    stores = own_folder.open()
    for key, error in {"a:b/0": "", "a:b/1": "no route", "a:b/2": "no route", "c:d/0": ""}.items():
        stores.catalog.sink_progress.put(key, SinkProgress(error=error))
    assert failures(stores, "sink") == ["a:b: no route"]


def test_a_store_that_stops_answering_does_not_hold_up_the_report(own_folder, monkeypatch):
    stores, thawed = own_folder.open(), threading.Event()
    assert failures(stores, "log") == []
    monkeypatch.setattr("trawline_api.system._PROBE_SECONDS", 0)
    monkeypatch.setattr(stores.log, "check", lambda: thawed.wait() and "")
    found = failures(stores, "log")
    thawed.set()
    assert found == ["it has not answered in 0 s"]
