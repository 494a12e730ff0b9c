"""The consume loop, with a stage whose second half runs beside the next batch."""

import threading

import pytest

from trawline.runtime.worker import Worker
from trawline.storage.ports.log import Message, Topic


def worker_with(stores, *values):
    stores.log.publish([Message(Topic.RESULTS, b"key", value) for value in values])
    return Worker("parser", stores, threading.Event())


def indexed(log):
    return [record.value for record in log.scan(Topic.INDEX, 0, log.bounds(Topic.INDEX)[0], b"")]


def test_the_next_batch_begins_early_and_stopping_finishes_both_in_order(own_folder):
    stores, has_begun_second = own_folder.open(), threading.Event()
    worker = worker_with(stores, b"first", b"second", b"third")

    def stage(records):
        if (value := records[0].value) == b"second":
            assert stores.log.consumed(Topic.RESULTS) == [records[0].offset - 1]
            has_begun_second.set()
            worker.stop.set()

        def rest():
            assert has_begun_second.wait(60)
            return [Message(Topic.INDEX, b"key", value)]

        return rest

    worker.consume("parser", stage, batch=1)
    assert indexed(stores.log) == [b"first", b"second"]
    assert [r.value for r in stores.log.consumer("parser").poll(9, 0)] == [b"third"]


def test_nothing_is_committed_past_a_second_half_that_fails(own_folder):
    stores = own_folder.open()

    def stage(records):
        return lambda: [Message(Topic.INDEX, b"key", b"%d" % int(records[0].value))]

    with pytest.raises(ValueError, match="two"):
        worker_with(stores, b"1", b"two", b"3").consume("parser", stage, batch=1)
    assert indexed(stores.log) == [b"1"]
    assert [r.value for r in stores.log.consumer("parser").poll(9, 0)] == [b"two", b"3"]


def test_large_records_come_in_shorter_batches(own_folder):
    worker, lengths = worker_with(own_folder.open(), *[b"x" * 999] * 200), []

    def stage(records):
        lengths.append(len(records))
        if sum(lengths) == 200:
            worker.stop.set()
        return []

    worker.consume("parser", stage, batch=100, batch_bytes=50_000)
    assert lengths == [100, 50, 50]
