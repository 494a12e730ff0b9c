"""Finds the links that would add yet another filter or sort order to a page's own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from trawline_parser.endless.addresses import (
    Words,
    added_by,
    longer_forms,
    name_of,
    words_of,
)

# Gives the round in which each was first offered by a link, for those that have been.
FirstRounds = Callable[[list[str]], dict[str, int]]
_MAX_WORDS, _MAX_FILTER_WORDS = 30, 6


class Run(NamedTuple):
    """Some words of a URL in a row, which could be one filter."""

    start: int
    stop: int
    words: Words
    name: str


# The filters that a page has chosen, by the round in which they were first offered.
Menus = dict[int, list[Run]]


def runs_in(url: str) -> list[Run]:
    words, has_query = words_of(url)[-_MAX_WORDS:], "?" in url
    runs = [run for stop in range(len(words)) for run in _last_runs(words[: stop + 1])]
    # Bare numbers in a path are dates and ids.
    return runs if has_query else [run for run in runs if not "".join(run.words).isdigit()]


@lru_cache(maxsize=256)
def _last_runs(words: Words) -> list[Run]:
    """Those that end with the last word. The pages of a folder share most of these."""
    starts = range(max(0, len(words) - _MAX_FILTER_WORDS), len(words))
    return [Run(start, len(words), words[start:], name_of(words[start:])) for start in starts]


def menus_in(runs: Sequence[Run], first_rounds: Iterable[int | None]) -> Menus:
    """Filters are words of a URL that were first offered side by side, in one round.

    The levels of a hierarchy, such as a forum's boards and threads, are offered one after another.
    """
    by_round = defaultdict(list)
    for run, round_ in zip(runs, first_rounds, strict=True):
        if round_ is not None:
            by_round[round_].append(run)
    return {round_: own for round_, own in by_round.items() if _has_two(own)}


def refining_links(
    url: str, links: Sequence[str], menus: Menus, first_rounds: FirstRounds
) -> set[str]:
    """Those that keep two of the page's filters."""
    if "?" in url:
        return {link for link in links if any(_keeps_two(link, own) for own in menus.values())}
    # A path may be a tree, so the link must choose from the same menu, and each name only once.
    words = words_of(url)
    if any(set(words).issuperset(words_of(link)) for link in longer_forms(url, links)):
        return set()
    added = {link: added_by(link, words) for link in links}
    rounds = first_rounds(list(added.values()))
    adding = {
        link for link in links if _keeps_two(link, menus.get(rounds.get(added[link], -1), []))
    }
    # Where filters can be added, taking one away makes yet another choice.
    fewer = [link for link in links if adding and not added[link]]
    return adding | {link for link in fewer if any(_keeps_two(link, own) for own in menus.values())}


def _keeps_two(link: str, chosen: list[Run]) -> bool:
    words = set(words_of(link))
    return _has_two([run for run in chosen if words.issuperset(run.words)])


def _has_two(runs: list[Run]) -> bool:
    """Two that do not overlap."""
    return len(runs) > 1 and min(run.stop for run in runs) <= max(run.start for run in runs)
