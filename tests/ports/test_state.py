import random
from collections import Counter

import pytest

from tests.deployment import wait_until
from trawline.storage.ports.state import KEPT, OVERFLOW, STAGES, Claim, Waiting

MANY = 10**9


@pytest.fixture
def state(stores):
    return stores.state


@pytest.fixture
def job(state, name):
    state.begin(name)
    return name


def claims(*tickets, depth=1, hold=False):
    return [Claim(ticket, depth, hold, f"{ticket}@{depth}".encode()) for ticket in tickets]


def counts(state, job):
    return {name: value for name, value in state.counters(job).items() if value}


def test_each_of_many_swaps_succeeds_or_fails_alone(state, name):
    state.put(name, dict.fromkeys("abcd", b"1"))
    swaps = {"a": (b"1", b"2"), "b": (b"0", b"2"), "c": (b"1", None), "d": (b"0", b"1")}
    assert state.swap_many(name, swaps | {"e": (None, b"")}) == [True, False, True, True, True]
    assert state.scan(name) == {"a": b"2", "b": b"1", "d": b"1", "e": b""}
    state.drop(name)


def test_records_are_stored_swapped_and_dropped(state, name):
    state.put(name, {"a": b"1", "é": b""})
    assert state.get(name, ["é", "x", "a"]) == [b"", None, b"1"]
    assert not state.swap(name, "é", None, b"2")
    assert not state.swap(name, "a", b"0", b"2")
    assert state.swap(name, "a", b"1", b"2")
    assert state.swap(name, "a", b"1", b"2"), "a resent swap reports the same result"
    assert state.swap(name, "b", None, b"3")
    assert state.swap(name, "é", b"", None)
    state.delete(name, ["b", "x"])
    assert state.scan(name) == {"a": b"2"}
    state.drop(name)
    assert state.scan(name) == {}


def test_a_lease_has_one_holder_until_it_is_given_up_or_expires(state, name):
    other = f"{name}-other"
    assert state.lease([name], "first", 60) == [True]
    assert state.lease([name, other], "second", 60) == [False, True]
    assert state.lease([name], "second", 0) == [False]
    assert state.lease([name], "first", 0) == [True]
    assert state.lease([name], "second", 0.05) == [True]
    wait_until(lambda: state.lease([name], "first", 60) == [True])


def test_a_claim_is_returned_again_only_until_it_is_queued(state, job):
    assert state.claim(job, claims("a", "b"), MANY, MANY) == [b"a@1", b"b@1"]
    state.enqueue(job, [Waiting("a", 1, "h", 0)])
    assert state.claim(job, claims("a", "b", depth=2), MANY, MANY) == [b"b@1"]
    state.close(job, {"a": {"indexed": 1}, "b": {"failed": 1}})
    assert state.claim(job, claims("a", "b"), MANY, MANY) == []
    assert counts(state, job) == {"indexed": 1, "failed": 1}


def test_a_held_url_takes_a_shorter_route(state, job):
    state.claim(job, claims("a", "b", depth=3, hold=True), MANY, MANY)
    assert state.claim(job, claims("a", depth=3), MANY, MANY) == []
    assert state.claim(job, claims("a", depth=2), MANY, MANY) == [b"a@2"]
    assert state.held_depth(job) == 3
    assert state.release(job, 2, MANY, 10) == []
    assert state.release(job, 3, MANY, 10) == [b"b@3"]
    assert state.held_depth(job) is None


def test_the_page_limit_holds_urls_until_there_is_room(state, job):
    assert state.claim(job, claims(*"abcde"), 2, 2) == [b"a@1", b"b@1"]
    assert counts(state, job) == {"claimed": 2, "held": 2, OVERFLOW: 1}
    state.close(job, {"a": {KEPT: 1}, "b": {}})
    assert state.release(job, 1, 2, 10) == [b"c@1"]


def test_a_queue_is_shallowest_first_and_keeps_entries_until_dequeued(state, job):
    state.claim(job, claims("deep", depth=2) + claims("x", "y", "far"), MANY, MANY)
    waiting = [("deep", 2, "h", 0), ("x", 1, "h", 0), ("y", 1, "h", 0), ("far", 1, "g", 1)]
    state.enqueue(job, [Waiting(*url) for url in waiting])
    assert (state.hosts(job, 0, 10), state.hosts(job, 1, 10)) == (["h"], ["g"])
    assert state.peek(job, {"h": 2, "none": 5, "g": 5}) == [[b"x@1", b"y@1"], [], [b"far@1"]]
    state.dequeue(job, ["x", "far"])
    state.close(job, {"y": {}})
    assert state.peek(job, {"h": 5}) == [[b"deep@2"]]
    assert state.hosts(job, 1, 10) == []
    assert (state.entry(job, "x"), state.entry(job, "y")) == (b"x@1", None)


def test_open_entries_are_listed_to_the_end(state, job):
    tickets = [f"t{n}" for n in range(2500)]
    state.claim(job, claims(*tickets) + claims("held", hold=True), MANY, MANY)
    listed, cursor = state.entries(job, ["claimed"], "")
    while cursor:
        more, cursor = state.entries(job, ["claimed"], cursor)
        listed += more
    assert set(listed) == {f"{ticket}@1".encode() for ticket in tickets}


def test_writes_are_refused_before_begin_and_after_end(state, name):
    assert state.claim(name, claims("a"), MANY, MANY) == []
    state.begin(name)
    state.claim(name, claims("a", "b"), MANY, MANY)
    state.enqueue(name, [Waiting("a", 1, "h", 0)])
    state.end(name)
    assert state.claim(name, claims("c"), MANY, MANY) == []
    state.enqueue(name, [Waiting("b", 1, "h", 0)])
    state.dequeue(name, ["a"])
    state.close(name, {"a": {"indexed": 1}})
    assert (state.counters(name), state.peek(name, {"h": 1})) == ({}, [[]])


@pytest.mark.parametrize("seed", range(3))
def test_steps_in_any_order_and_repeated_only_move_urls_forward(state, job, seed):
    rng, model = random.Random(seed), {}
    moves = {"claim": (None, "claimed"), "enqueue": ("claimed", "queued")}
    moves |= {"dequeue": ("queued", "fetched")}
    steps = {
        "claim": lambda tickets: state.claim(job, claims(*tickets), MANY, MANY),
        "enqueue": lambda tickets: state.enqueue(job, [Waiting(t, 1, t[-1], 0) for t in tickets]),
        "dequeue": lambda tickets: state.dequeue(job, tickets),
        "close": lambda tickets: state.close(job, {t: {"closed": 1} for t in tickets}),
    }
    for _ in range(80):
        step, tickets = rng.choice(list(steps)), [f"t{rng.randrange(80)}" for _ in range(8)]
        for _ in range(rng.randint(1, 2)):
            steps[step](tickets)
        for ticket in tickets:
            if step == "close" and model.get(ticket) in STAGES:
                model[ticket] = "closed"
            elif step != "close" and model.get(ticket) == moves[step][0]:
                model[ticket] = moves[step][1]
        assert counts(state, job) == Counter(model.values())
