"""Finds the links that would add yet another filter or sort order to a page's own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from trawline_parser.endless.addresses import (
    Words,
    added_by,
    longer_forms,
    words_of,
)
from trawline_parser.endless.items import Run, filter_words

# Gives the round in which each was first offered by a link, for those that have been.
FirstRounds = Callable[[list[str]], dict[str, int]]
# The filters that a page has chosen, by the round in which they were first offered.
Menus = dict[int, list[Run]]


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
    keeps_two = partial(_keeps_two, filter_words(url))
    if "?" in url:
        return {link for link in links if any(keeps_two(link, own) for own in menus.values())}
    # A path may be a tree, so the link must choose from the same menu, and each name only once.
    words = words_of(url)
    if any(set(words).issuperset(words_of(link)) for link in longer_forms(url, links)):
        return set()
    added = {link: added_by(link, words) for link in links}
    rounds = first_rounds(list(added.values()))
    adding = {link for link in links if keeps_two(link, menus.get(rounds.get(added[link], -1), []))}
    # Where filters can be added, taking one away makes yet another choice.
    fewer = [link for link in links if adding and not added[link]]
    return adding | {link for link in fewer if any(keeps_two(link, own) for own in menus.values())}


def _keeps_two(own: Words, link: str, chosen: list[Run]) -> bool:
    words = set(words_of(link))
    return _has_two([run for run in chosen if words.issuperset(own[run[0] : run[1]])])


def _has_two(runs: list[Run]) -> bool:
    """Two that do not overlap."""
    if len(runs) < 2:
        return False
    starts, stops, _ = zip(*runs, strict=True)
    return bool(min(stops) <= max(starts))
