"""What a job's pages have offered so far, each with the round that first had it."""

from collections.abc import Iterable
from functools import cached_property

from trawline.crawl.rounds import read_round, round_of_host
from trawline.crawl.urls import host_of
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.state import State
from trawline.v1.pipeline_pb2 import Round

# Later than any round.
_NEVER = 10**9


class Memory:
    """For one batch. It is kept in State, and a round's pages do not see what each other add."""

    def __init__(self, state: State, job_id: str) -> None:
        self._state = state
        self._job_id = job_id
        self._first_rounds: dict[str, int] = {}
        self._added: dict[str, bytes] = {}

    def round_of(self, url: str) -> int:
        return round_of_host(self._current, host_of(url))

    def load(self, keys: Iterable[str]) -> None:
        if missing := list(set(keys).difference(self._first_rounds)):
            values = self._state.get(scratch_table(self._job_id), missing)
            rounds = (_NEVER if value is None else int(value) for value in values)
            self._first_rounds.update(zip(missing, rounds, strict=True))

    def known(self, keys: list[str], round_: int) -> dict[str, int]:
        """Those that an earlier round had, with its number."""
        self.load(keys)
        rounds = self._first_rounds
        return {key: rounds[key] for key in keys if rounds[key] < round_}

    def add(self, keys: list[str], round_: int) -> int:
        """Returns how many are new in this round."""
        self.load(keys)
        rounds = self._first_rounds
        if new := [key for key in keys if rounds[key] >= round_]:
            self._added |= {key: b"%d" % round_ for key in new if rounds[key] == _NEVER}
        return len(new)

    def save(self) -> None:
        if not self._added:
            return
        table = scratch_table(self._job_id)
        self._state.put(table, self._added)
        if not self._state.counters(self._job_id):  # It has ended, and nobody else will drop them.
            self._state.drop(table)

    @cached_property
    def _current(self) -> Round:
        return read_round(self._state, self._job_id)
