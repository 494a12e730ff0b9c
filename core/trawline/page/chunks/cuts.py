"""Chooses where a long section is cut, by its content and not by counting from its start.

Whether a cut follows a piece depends on that piece alone, so an edit moves no such cut. Only
a stretch that is too long without one gets further cuts, which an edit inside it can move.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from trawline.page.chunks.pieces import Piece

# A piece is known by its start, so that most edits leave it the same piece.
OPENING_LENGTH = 40
# On average. With fewer, more stretches are too long; with more, chunks are small.
_CUTS_IN_A_SIZE = 3


def cut_section(pieces: Sequence[Piece], size: int, has_heading: bool) -> Iterator[tuple[str, str]]:
    """Each chunk's name within the section, and its Markdown."""
    names = distinct_names([(piece.text[:OPENING_LENGTH], piece.text) for piece in pieces])
    ranks = [_rank(name, piece) for name, piece in zip(names, pieces, strict=True)]
    if has_heading:
        ranks[0] = math.inf
    for start, end in _spans(pieces, ranks, size):
        first, *rest = pieces[start:end]
        body = "".join(piece.joint + piece.text for piece in rest)
        markdown = first.opening + first.text + body + pieces[end - 1].closing
        yield names[start] if start else "", markdown


def distinct_names(choices: Sequence[Sequence[str]]) -> list[str]:
    """For each thing, the first of its names that no other has. Only equal things get numbers."""
    uses = Counter(name for names in choices for name in set(names))
    seen, chosen = Counter[str](), []
    for names in choices:
        name = next((name for name in names if uses[name] == 1), names[-1])
        chosen.append(f"{name}\0{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return chosen


def number_of(name: str) -> int:
    """32 bits that look random."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=4).digest())


def _rank(name: str, piece: Piece) -> float:
    """Low where a cut should follow. It is below 1/N about once in N characters."""
    return number_of(name) / 2**32 / (len(piece.text) + 1)


def _spans(pieces: Sequence[Piece], ranks: list[float], size: int) -> Iterator[tuple[int, int]]:
    """Cut after each piece of low rank, then at the lowest rank of any span that is too long."""
    ends = list(accumulate((len(piece.joint) + len(piece.text) for piece in pieces), initial=0))
    cuts = [number for number, rank in enumerate(ranks[:-1], 1) if rank < _CUTS_IN_A_SIZE / size]
    waiting = list(pairwise([0, *cuts, len(pieces)]))[::-1]
    while waiting:
        start, end = waiting.pop()
        wrapping = len(pieces[start].opening) + len(pieces[end - 1].closing)
        if ends[end] - ends[start] - len(pieces[start].joint) + wrapping <= size:
            yield start, end
        else:
            cut = min(range(start, end - 1), key=ranks.__getitem__) + 1
            waiting += (cut, end), (start, cut)
