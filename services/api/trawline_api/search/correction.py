"""Finds the word of a collection that a misspelt one stands for."""

import re

from trawline_api.search.forms import unaccented
from trawline_api.search.vocabulary import Vocabularies

# The shortest words that may have one mistake, and two.
_ONE_MISTAKE, _TWO_MISTAKES = 4, 9
_WRONG_LETTERS = 10
_NUMBERS = re.compile(r"\d+")


def corrected(vocabularies: Vocabularies, term: str, most_mistakes: int) -> str:
    """The nearest word, and of those the likeliest. Empty if none is near."""
    key = unaccented(term)
    mistakes = min(most_mistakes, (len(key) >= _ONE_MISTAKE) + (len(key) >= _TWO_MISTAKES))
    lengths = range(len(key) - mistakes, len(key) + mistakes + 1)
    near = _nearest(key, vocabularies.keys_of_length(lengths), mistakes)
    entries = [vocabularies.entry(other) for other in near]
    choices = [
        (pages * _likelihood(key, entry.key), word)
        for entry in entries
        for word, pages in entry.spellings.items()
    ]
    return max(choices)[1] if choices else min(near, default="")


def _likelihood(typed: str, meant: str) -> int:
    """There is one way to drop or swap a given letter, and many to type a wrong one."""
    return _WRONG_LETTERS if len(meant) > len(typed) or sorted(meant) == sorted(typed) else 1


def corrected_start(vocabularies: Vocabularies, term: str) -> str:
    """For an unfinished word: the commonest word whose start is one mistake away."""
    if len(key := unaccented(term)) < _ONE_MISTAKE:
        return ""
    keys = vocabularies.keys_starting_with(key[0])
    near = set(_nearest(key, list({other[: len(key)] for other in keys}), 1))
    return max(
        (other for other in keys if other[: len(key)] in near), key=keys.__getitem__, default=""
    )


def _nearest(key: str, keys: list[str], mistakes: int) -> list[str]:
    """A mistake adds, drops or changes a letter, or swaps two. Another number is no mistake."""
    if not mistakes or not keys:
        return []
    from rapidfuzz import distance, process  # Slow to import, and few searches need it.

    found = process.extract(
        key, keys, scorer=distance.OSA.distance, score_cutoff=mistakes, limit=None
    )
    numbers = _NUMBERS.findall(key)
    near = {other: edits for other, edits, _ in found if _NUMBERS.findall(other) == numbers}
    fewest = min(near.values(), default=0)
    return [other for other, edits in near.items() if edits == fewest]
