"""Which fetcher may send requests, on a clock that the test moves."""

import threading

import pytest

from trawline.runtime.worker import Worker
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_fetcher.scheduling.leases import Leases


class Holder:
    def __init__(self, folder, name, assigned):
        stores = Stores(Settings(data=str(folder), lease_seconds=1000))
        stores.owner = name
        self.now, self.assigned, self.stop = 5000, frozenset(assigned), threading.Event()
        worker = Worker("fetcher", stores, self.stop)
        self.leases = Leases(worker, lambda: self.assigned, lambda: self.now)
        self.leases.renew()


@pytest.fixture
def first(tmp_path):
    return Holder(tmp_path, "first", {0, 1})


def test_a_partition_is_usable_only_once_its_last_owner_lets_go(tmp_path, first):
    first.assigned = frozenset({0})
    second = Holder(tmp_path, "second", {1, 2})
    assert (first.leases.usable(), second.leases.usable()) == ({0}, {2})
    assert first.leases.leaving() == {1}
    assert first.leases.holds(1)  # Its requests in flight may finish.
    first.leases.release({1})
    second.now += 7
    second.leases.renew()
    assert second.leases.usable() == {1, 2}
    assert second.leases.since(1) == second.now


def test_a_lease_is_doubted_before_it_runs_out_unless_it_is_renewed(first):
    first.now += 700
    first.leases.renew()
    first.now += 799
    assert first.leases.holds(0)
    first.now += 2
    assert not first.leases.holds(0)
    assert not first.leases.usable()


def test_a_lease_that_lapsed_counts_as_new(first):
    first.now += 900
    first.leases.renew()
    assert first.leases.since(0) == first.now


def test_a_stopping_fetcher_leaves_every_partition(first):
    first.stop.set()
    assert (first.leases.usable(), first.leases.leaving()) == (set(), {0, 1})
