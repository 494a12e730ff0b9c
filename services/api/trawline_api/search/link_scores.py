"""Raises the pages that others link to, by a small share of their score.

A link counts most when it comes from another good hit, as it does when its text has the query's
words. Links from the whole collection count a little, and tell a page that the hits have chosen
from one that is in every menu.
"""

import math
import threading
from bisect import bisect_left
from collections import defaultdict

from cachetools import LRUCache, cached

from trawline.crawl.link_targets import counted_targets, targets_for
from trawline.storage.catalog import Catalog
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import LinkCounts
from trawline_api.search.ranked import Ranked

# The most that each kind of link adds to a score.
_FROM_HITS, _FROM_ANYWHERE = 0.06, 0.03
# A link from a page with half the best score counts a sixteenth.
_MATCH_POWER = 4
# More links than this add nothing, so that a popular page cannot bury the right one.
_ENOUGH_LINKS = 100
_KEPT_BYTES = 32 << 20


def weigh_links(stores: Stores, text: str, ranked: list[Ranked]) -> list[Ranked]:
    """Both lists are best first."""
    if not ranked or ranked[0].score <= 0:
        return ranked
    targets = [targets_for(hit.document.url) for hit in ranked]
    counts = _link_counts(stores.catalog, ranked, targets)
    votes = _votes(ranked, targets)
    votes = [vote / math.sqrt(count + 2) for vote, count in zip(votes, counts, strict=True)]
    most = max(votes) or 1
    for hit, vote, count in zip(ranked, votes, counts, strict=True):
        popularity = math.log1p(min(count, _ENOUGH_LINKS)) / math.log1p(_ENOUGH_LINKS)
        hit.score *= 1 + _FROM_HITS * vote / most + _FROM_ANYWHERE * popularity
    return sorted(ranked, key=lambda hit: -hit.score)


def _votes(ranked: list[Ranked], targets: list[set[int]]) -> list[float]:
    """For each hit, the links to it from the others, weighted by how well those match."""
    wanted, votes = set[int]().union(*targets), defaultdict[int, float](float)
    for hit in ranked:
        weight = (hit.score / ranked[0].score) ** _MATCH_POWER
        for target in wanted.intersection(counted_targets(hit.document.link_targets)):
            votes[target] += weight
    return [sum(votes[target] for target in own) for own in targets]


def _link_counts(catalog: Catalog, ranked: list[Ranked], targets: list[set[int]]) -> list[int]:
    ids = [hit.document.collection_id for hit in ranked]
    versions = catalog.statistics_stored.get_many(set(ids))
    records = {id_: _load(catalog, id_, version.id) for id_, version in versions.items()}
    return [
        sum(_count(records[id_], target) for target in own) if id_ in records else 0
        for id_, own in zip(ids, targets, strict=True)
    ]


@cached(LRUCache(_KEPT_BYTES, lambda counts: 1000 + counts.ByteSize()), lock=threading.Lock())
def _load(catalog: Catalog, collection_id: str, version: str) -> LinkCounts:
    """`version` is only the cache's key."""
    return catalog.link_counts.get(collection_id) or LinkCounts()


def _count(record: LinkCounts, target: int) -> int:
    at = bisect_left(record.targets, target)
    return record.counts[at] if record.targets[at : at + 1] == [target] else 0
