"""Finds the links that would add yet another filter or sort order to a page's own."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from trawline_parser.endless.addresses import (
    Words,
    added_by,
    longer_forms,
    name_of,
    runs_in,
    words_of,
)

# Gives the round in which each was first offered by a link, for those that have been.
FirstRounds = Callable[[list[str]], dict[str, int]]
Choice = tuple[range, Words]


def refining_links(url: str, links: Sequence[str], first_rounds: FirstRounds) -> set[str]:
    """Those that keep two of the page's filters.

    Filters are words of its URL that were first offered side by side, in one round. The levels of a
    hierarchy, such as a forum's boards and threads, are offered one after another.
    """
    menus = {n: own for n, own in _choices(url, first_rounds).items() if _has_two(own)}
    if not menus:
        return set()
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


def _choices(url: str, first_rounds: FirstRounds) -> dict[int, list[Choice]]:
    # Bare numbers in a path are dates and ids.
    runs = [run for run in runs_in(url) if "?" in url or not "".join(run[1]).isdigit()]
    names = [name_of(words) for _, words in runs]
    rounds, by_round = first_rounds(names), defaultdict(list)
    for run, name in zip(runs, names, strict=True):
        if name in rounds:
            by_round[rounds[name]].append(run)
    return by_round


def _keeps_two(link: str, choices: list[Choice]) -> bool:
    words = set(words_of(link))
    return _has_two([choice for choice in choices if words.issuperset(choice[1])])


def _has_two(choices: list[Choice]) -> bool:
    """Two that do not overlap."""
    places = [place for place, _ in choices]
    return bool(places) and min(p.stop for p in places) <= max(p.start for p in places)
