"""What is to become of a job's proposals. It is stored before any of them is touched.

Holding and dropping proposals changes the evidence, so a step that is taken again after a crash
would judge differently.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from trawline.storage.catalog import Catalog, scratch_table
from trawline.storage.compression import compress, decompress
from trawline.v1.pipeline_pb2 import LastSeen, StoredJudgement
from trawline_api.sweeper.refresh.doubts import Doubt, proposal_hash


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
    # Sorted hashes.
    covered: Sequence[int]

    def covers(self, seen: LastSeen) -> bool:
        """False for a proposal that another retry has brought."""
        at = bisect_left(self.covered, wanted := proposal_hash(seen))
        return at < len(self.covered) and self.covered[at] == wanted


def stored_judgement(catalog: Catalog, job_id: str, occasion: str) -> Judgement | None:
    """A job is judged in its last step, and again for each retry of its dead letters."""
    stored = catalog.records.get(scratch_table(job_id), [_key(occasion)])[0]
    return None if stored is None else _unpack(stored)


def first_judgement(
    catalog: Catalog, job_id: str, occasion: str, judge: Callable[[], Judgement]
) -> Judgement:
    """The stored one. If there is none, the one that `judge` makes is stored."""
    table = scratch_table(job_id)
    while (judgement := stored_judgement(catalog, job_id, occasion)) is None:
        if catalog.records.swap(table, _key(occasion), None, _pack(judgement := judge())):
            if not catalog.find_job(job_id):  # It was deleted while this sweeper was frozen.
                catalog.records.drop(table)
            break
    return judgement


def _key(occasion: str) -> str:
    return f"judgement {occasion}"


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
        covered=judgement.covered,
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
        covered=stored.covered,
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
