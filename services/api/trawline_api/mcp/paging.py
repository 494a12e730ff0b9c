"""As much of a page as fits an agent's budget, with a cursor for the rest."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trawline.errors import InvalidInput, WrongState
from trawline.v1.api_pb2 import Page

TITLE_LENGTH = 100
LABEL_LENGTH = 100
_FOOT = '\n\n[To read on, repeat this call with cursor="{}".]'
_FOOT_LENGTH = 80
# A piece that is this much smaller than the budget always fits, with its label and the cursor.
_RESERVE = TITLE_LENGTH + LABEL_LENGTH + _FOOT_LENGTH + 100
_SMALL_PIECE = 2000
_CURSOR = re.compile(r"([0-9]{1,7})-([0-9]{1,7})-([0-9]{1,6})-([0-9a-f]{8})")


class Part(NamedTuple):
    """A section. Its pieces depend on their size, while the parts themselves do not."""

    label: str
    pieces: Sequence[str]
    gap: str = "\n\n"


class Place(NamedTuple):
    part: int
    piece: int
    # The most characters in a piece.
    size: int
    version: str = ""


def place_of(cursor: str, budget: int) -> Place:
    largest = budget - _RESERVE
    size = min(largest, max(_SMALL_PIECE, largest // 3))  # Several pieces fill it better than one.
    if not cursor:
        return Place(0, 0, size)
    if not (match := _CURSOR.fullmatch(cursor)):
        raise InvalidInput("That cursor is not one that read_page gave.")
    place = Place(int(match[1]), int(match[2]), int(match[3]), match[4])
    # With a smaller budget the section is cut differently, and so starts again.
    return place if place.piece and place.size <= largest else place._replace(piece=0, size=size)


def version_of(page: Page, *asked: object) -> str:
    """Changes with whatever would move a cursor's place."""
    return f"{zlib.crc32(repr((page.url, page.change_time, asked)).encode()):08x}"


def window(head: Sequence[str], parts: Sequence[Part], at: Place, version: str, budget: int) -> str:
    """The lines of `head` are left out from the end, if the first piece needs their room."""
    if at.version not in ("", version):
        raise WrongState("The page or the arguments have changed. Call again without a cursor.")
    pieces = _pieces(parts, at._replace(version=version))
    _, text = next(pieces, (at, "\n\nThis page has no text."))
    lines, room = [line for line in head if line], budget - _FOOT_LENGTH
    while lines and len("\n".join(lines) + text) > room:
        lines.pop()
    shown = "\n".join(lines) + text
    for place, text in pieces:
        if len(shown) + len(text) > room:
            return shown.lstrip("\n") + _FOOT.format("-".join(map(str, place)))
        shown += text
    return shown.lstrip("\n")


def _pieces(parts: Sequence[Part], start: Place) -> Iterator[tuple[Place, str]]:
    for number, part in enumerate(parts[start.part :], start.part):
        first = start.piece if number == start.part else 0
        for index, piece in enumerate(part.pieces[first:], first):
            label = f"{part.label}\n" if part.label and index == first else ""
            yield start._replace(part=number, piece=index), part.gap + label + piece
