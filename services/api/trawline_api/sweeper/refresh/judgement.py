"""What is to become of a job's proposals. It is stored before any of them is touched.

Holding and dropping proposals changes the evidence, so a step that is taken again after a crash
would judge differently.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from trawline.storage.catalog import scratch_table
from trawline.storage.compression import compress, decompress
from trawline.storage.ports.state import Records
from trawline.v1.pipeline_pb2 import JobRecord, StoredJudgement
from trawline_api.sweeper.refresh.doubts import Doubt


class Judgement(NamedTuple):
    """The first six are by URL, as in `Findings`."""

    doubted: dict[str, Doubt]
    failed: dict[str, Doubt]
    targets: dict[str, Doubt]
    void: set[str]
    moved: set[str]
    losing: set[str]
    # Those that the collection knew, and those that it has now met.
    notices: set[bytes]
    holds_removals: bool


def first_judgement(state: Records, record: JobRecord, judge: Callable[[], Judgement]) -> Judgement:
    """The stored one. If there is none, the one that `judge` makes is stored."""
    # An ended job is judged again when its dead letters are retried.
    table, key = scratch_table(record.job.id), f"judgement {record.phase}"
    while (stored := state.get(table, [key])[0]) is None:
        if state.swap(table, key, None, _pack(judgement := judge())):
            return judgement
    return _unpack(stored)


def _pack(judgement: Judgement) -> bytes:
    stored = StoredJudgement(
        doubted=_grouped(judgement.doubted),
        failed=_grouped(judgement.failed),
        targets=_grouped(judgement.targets),
        void=judgement.void,
        moved=judgement.moved,
        losing=judgement.losing,
        notices=judgement.notices,
        holds_removals=judgement.holds_removals,
    )
    return compress(stored.SerializeToString())


def _unpack(packed: bytes) -> Judgement:
    stored = StoredJudgement.FromString(decompress(packed))
    return Judgement(
        doubted=_by_url(stored.doubted),
        failed=_by_url(stored.failed),
        targets=_by_url(stored.targets),
        void=set(stored.void),
        moved=set(stored.moved),
        losing=set(stored.losing),
        notices=set(stored.notices),
        holds_removals=stored.holds_removals,
    )


def _grouped(doubts: Mapping[str, Doubt]) -> list[StoredJudgement.Doubt]:
    urls = defaultdict(list)
    for url, doubt in doubts.items():
        urls[doubt].append(url)
    return [StoredJudgement.Doubt(urls=own, **doubt._asdict()) for doubt, own in urls.items()]


def _by_url(groups: Iterable[StoredJudgement.Doubt]) -> dict[str, Doubt]:
    doubts: dict[str, Doubt] = {}
    for group in groups:
        doubt = Doubt(group.reason, group.detail, frozenset(group.notice))
        doubts |= dict.fromkeys(group.urls, doubt)
    return doubts
