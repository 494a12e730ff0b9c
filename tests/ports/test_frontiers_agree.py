"""The Lua and SQL frontiers give the same answers to the same seeded steps."""

import random
import secrets
from collections import Counter

import pytest

from trawline.settings import Settings
from trawline.storage.ports.state import KEPT, LAST_RESORT, NO_LIMIT, STAGES, Claim, Waiting
from trawline.storage.stores import Stores

HOSTS = {"a.test": 0, "b.test": 0, "c.test:8080": 1}
DEPTHS = [1, 2, 2, 3, 4, LAST_RESORT]


@pytest.fixture
def job(servers, tmp_path):
    """A job's id, and both frontiers."""
    job = secrets.token_hex(6)
    own = {"TRAWLINE_DATA": str(tmp_path), "TRAWLINE_NAMESPACE": "test-frontiers"}
    states = [Stores(Settings.from_environment(on | own)).state for on in ({}, servers)]
    yield job, states
    for state in states:
        state.end(job)


def random_step(rng):
    """A method's name and arguments."""
    tickets = [f"t{rng.randrange(150)}" for _ in range(rng.randrange(20))]
    limit = rng.choice([0, 10, 30, 60, NO_LIMIT])
    step = rng.choice(["claim", "claim", "release", "enqueue", "enqueue", "dequeue", "close"])
    if step == "claim":
        claims = []
        for ticket in tickets:
            depth = rng.choice(DEPTHS)
            hold = depth == LAST_RESORT or rng.random() < 0.4
            claims.append(Claim(ticket, depth, hold, f"{ticket} {depth} {rng.random()}".encode()))
        return step, claims, limit, rng.choice([0, 5, 25, NO_LIMIT])
    if step == "release":
        return step, rng.choice([0, *DEPTHS]), limit, rng.choice([0, 1, 5, 1000])
    if step == "enqueue":
        numbers, places = [int(ticket[1:]) for ticket in tickets], list(HOSTS.items())
        return step, [Waiting(f"t{n}", DEPTHS[n % 5 + 1], *places[n % 3]) for n in numbers]
    if step == "dequeue":
        return step, tickets[:8]
    return step, {t: rng.choice([{}, {KEPT: 1}, {"skipped": -1, "failed": 1}]) for t in tickets[:5]}


def visible(state, job):
    return {
        "counters": {name: count for name, count in state.counters(job).items() if count},
        "held depth": state.held_depth(job),
        "hosts": [state.hosts(job, n, count) for n in (0, 1) for count in (1, 9)],
        "queues": [state.peek(job, dict.fromkeys(HOSTS, count)) for count in (0, 2, 1000)],
        "entries": [Counter(state.entries(job, [stage], "")[0]) for stage in STAGES],
    }


@pytest.mark.parametrize("seed", range(4))
def test_both_frontiers_answer_alike(job, seed):
    (job, (sql, lua)), rng = job, random.Random(seed)
    steps = [random_step(rng) for _ in range(100)]
    steps[2], steps[50], steps[95] = ["begin"], ["begin"], ["end"]
    for number, (step, *arguments) in enumerate(steps):
        answers = [getattr(state, step)(job, *arguments) for state in (sql, lua)]
        assert answers[0] == answers[1], (number, step, arguments)
        assert visible(sql, job) == visible(lua, job), (number, step, arguments)
