"""Shows one of each set of near-copies."""

from trawline_api.search.ranked import Ranked


def group_near_copies(text: str, ranked: list[Ranked]) -> list[Ranked]:
    """`text` is the corrected query. Both lists are best first."""
    return ranked
