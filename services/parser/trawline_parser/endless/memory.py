"""What a job's pages have offered so far, each with the round that first had it."""

from collections.abc import Iterable
from functools import cached_property

from trawline.crawl.rounds import read_round
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.state import State


class Memory:
    """For one batch. It is kept in State, and a round's pages do not see what each other add."""

    def __init__(self, state: State, job_id: str) -> None:
        self._state = state
        self._job_id = job_id
        self._first_rounds: dict[str, int | None] = {}
        self._added: set[str] = set()

    @cached_property
    def round(self) -> int:
        return read_round(self._state, self._job_id).number

    def load(self, keys: Iterable[str]) -> None:
        if missing := list(set(keys).difference(self._first_rounds)):
            values = self._state.get(scratch_table(self._job_id), missing)
            rounds = (None if value is None else int(value) for value in values)
            self._first_rounds.update(zip(missing, rounds, strict=True))

    def known(self, keys: list[str]) -> dict[str, int]:
        """Those that an earlier round had, with its number."""
        self.load(keys)
        rounds = self._first_rounds
        return {key: n for key in keys if (n := rounds[key]) is not None and n < self.round}

    def add(self, keys: list[str]) -> bool:
        """True if any is new in this round."""
        known = self.known(keys)
        self._added.update(key for key in keys if self._first_rounds[key] is None)
        return any(key not in known for key in keys)

    def save(self) -> None:
        if not self._added:
            return
        table = scratch_table(self._job_id)
        self._state.put(table, dict.fromkeys(self._added, b"%d" % self.round))
        if not self._state.counters(self._job_id):  # It has ended, and nobody else will drop them.
            self._state.drop(table)
