"""The places where Markdown can be cut, and what makes it valid on each side of a cut."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from trawline.page.chunks.prose import as_plain_text, split_prose

_FENCE = re.compile(r"`{3,}+(?=[^`\n]*\n)")
_ITEM = re.compile(r"(?:[-+*]|\d{1,9}[.)])[ ]")
# In a list item, one block may follow another with no blank line between them.
_BLOCK = re.compile(
    rf"""(?P<gap>\n*)(?P<block>
        (?P<fence>{_FENCE.pattern}).*\n(?:.*\n)*?(?P=fence)$
        | (?P<sign>[|>]).*(?:\n(?P=sign).*)*
        | \#+\ .*
        | .+(?:\n+[ ].*|\n(?![|>]|\#+\ |{_FENCE.pattern}|{_ITEM.pattern}).+)*
    )""",
    re.MULTILINE | re.VERBOSE,
)
_TABLE_HEAD = re.compile(r"\|.*\n\|[-:| ]+\n")
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_STARTS_A_BLOCK = re.compile(r"[-+=#>|:]|[*_~]+(?: |$)|\[[^\]]*\]:")
_LEAST_ROOM = 20


class Piece(NamedTuple):
    """Markdown that is never cut."""

    # Goes between the piece before and this one, where they share a chunk.
    joint: str
    text: str
    # What a chunk needs before its first piece and after its last, such as a fence.
    opening: str = ""
    closing: str = ""


def pieces_of(block: str, size: int, joint: str = "\n\n") -> list[Piece]:
    """Each fits in `size` characters with its opening and closing. A block that fits is one."""
    if len(block) <= size:
        return [Piece(joint, block)]
    first, *rest = _split(block, size)
    return [first._replace(joint=joint), *rest]


def _split(block: str, size: int) -> list[Piece]:
    if (blocks := list(_blocks(block))) and blocks[0][1] != block:
        return _pieces_of_each(blocks, size)
    if _FENCE.match(block):
        return _code(block, size)
    if head := _TABLE_HEAD.match(block):
        return _table(head[0], block[head.end() :].split("\n"), size)
    if block.startswith(">"):
        return pieces_of(_QUOTE_MARK.sub("", block), size)
    if marker := _ITEM.match(block):
        return _item(marker[0], block[marker.end() :], size)
    return _prose(block, size)


def _pieces_of_each(blocks: list[tuple[str, str]], size: int) -> list[Piece]:
    """An item that has been taken apart is no longer in its list, so a blank line follows it."""
    pieces, follows_whole = list[Piece](), False
    for joint, block in blocks:
        pieces += pieces_of(block, size, joint if follows_whole else "\n\n")
        follows_whole = len(block) <= size
    return pieces


def _blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """The outermost blocks and list items, each with the line breaks before it."""
    for match in _BLOCK.finditer(markdown):
        yield "\n" if match["gap"] == "\n" else "\n\n", match["block"]


def _item(marker: str, content: str, size: int) -> list[Piece]:
    """Its blocks lose their indent, which would make code of them in a later chunk."""
    (_, first), *rest = _blocks(content.replace("\n" + " " * len(marker), "\n"))
    if first.startswith(("```", "|", ">")) or _ITEM.match(first):
        pieces = [Piece("\n\n", marker.strip()), *pieces_of(first, size)]
    else:
        pieces = _prose(marker + first, size)
    return pieces + _pieces_of_each(rest, size)


def _prose(text: str, size: int) -> list[Piece]:
    return [
        Piece(joint, part, "\\" if number and _STARTS_A_BLOCK.match(part) else "")
        for number, (joint, part) in enumerate(split_prose(text, size - 1))
    ]


def _code(block: str, size: int) -> list[Piece]:
    fence, *lines, end = block.split("\n")
    opening, closing = f"{fence}\n", f"\n{end}"
    room = size - len(opening) - len(closing)
    if room < _LEAST_ROOM or not lines:
        return _prose(as_plain_text(" ".join(block.split())), size)
    slices = re.compile(rf".{{1,{room}}}$|.{{1,{room - 1}}} |.{{{room}}}")
    pieces = [
        Piece("" if number else "\n", part, opening, closing)
        for line in lines
        for number, part in enumerate(slices.findall(line) or [""])
    ]
    pieces[0] = pieces[0]._replace(text=opening + pieces[0].text, opening="")
    pieces[-1] = pieces[-1]._replace(text=pieces[-1].text + closing, closing="")
    return pieces


def _table(head: str, rows: list[str], size: int) -> list[Piece]:
    fitting = [_fitting_rows(row, size - len(head)) for row in rows]
    if not all(fitting):  # The header leaves no room, so each row becomes a paragraph.
        lines = (line.strip("| ") for line in [head.partition("\n")[0], *rows])
        return [piece for line in lines if line for piece in _paragraph(line, size)]
    first, *rest = (row for parts in fitting for row in parts)
    return [Piece("", head + first), *(Piece("\n", row, head) for row in rest)]


def _paragraph(text: str, size: int) -> list[Piece]:
    first, *rest = _prose(f"\\{text}" if _STARTS_A_BLOCK.match(text) else text, size)
    return [first._replace(joint="\n\n"), *rest]


def _fitting_rows(row: str, room: int) -> list[str]:
    """A row that is too long goes on in further rows, each cell in its own column."""
    if len(row) <= room:
        return [row]
    cells = [cell.strip() for cell in _CELL_BORDER.split(row)[1:-1]]
    share = _share([len(cell) for cell in cells], room - len("|") - len("  |") * len(cells))
    if share < _LEAST_ROOM:
        return []
    columns = [_packed(cell, share) for cell in cells]
    return [f"| {' | '.join(parts)} |" for parts in zip_longest(*columns, fillvalue="")]


def _share(lengths: list[int], room: int) -> int:
    """What each long cell may take, once the short ones have what they need."""
    for left, length in zip(range(len(lengths), 0, -1), sorted(lengths), strict=True):
        if length > room // left:
            return room // left
        room -= length
    return max(lengths, default=0)


def _packed(text: str, size: int) -> list[str]:
    parts = [""]
    for joint, part in split_prose(text, size):
        if len(parts[-1]) + len(joint) + len(part) <= size:
            parts[-1] += joint + part
        else:
            parts.append(part)
    return parts
