"""Refuses a small file that repeats a cell or a text until it is a huge one."""

from typing import Any

from trawline.page.readers.office.marks import attribute
from trawline.page.readers.office.package import Package, over_limit

MAX_CELLS = 600_000
MAX_CELL_CHARACTERS = 50_000_000


def check_repeats(package: Package) -> None:
    if "content.xml" in package:
        _check_repeated_cells(package)
    for name in package.xml_names():
        if name.lower().endswith("sharedstrings.xml"):
            _check_shared_strings(package, name)


def _check_repeated_cells(package: Package) -> None:
    cells = characters = 0
    for row in package.xml("content.xml").iter("{*}table-row"):
        rows = _count(attribute(row, "number-rows-repeated"))
        # Programs pad a sheet to its full size with repeated empty cells.
        for cell in (cell for cell in row if len(cell) or attribute(cell, "value-type")):
            copies = rows * _count(attribute(cell, "number-columns-repeated"))
            cells += copies
            characters += copies * _length(cell) if copies > 1 else 0
    if cells > MAX_CELLS:
        raise over_limit(f"has {cells:,} cells; the limit is {MAX_CELLS:,}")
    _check_characters(characters)


def _check_shared_strings(package: Package, name: str) -> None:
    lengths = [_length(item) for item in package.xml(name)]
    if max(lengths, default=0) * package.tags // 4 <= MAX_CELL_CHARACTERS:  # 4 tags to a cell.
        return
    cells = (
        cell
        for part in package.xml_names()
        if b"sheetData" in package.read(part)
        for cell in package.xml(part).iter("{*}c")
    )
    indexes = (_count(cell.findtext("{*}v"), 0) for cell in cells if cell.get("t") == "s")
    _check_characters(sum(lengths[index] for index in indexes if index < len(lengths)))


def _check_characters(count: int) -> None:
    if count > MAX_CELL_CHARACTERS:
        raise over_limit(f"has {count:,} characters in cells; the limit is {MAX_CELL_CHARACTERS:,}")


def _length(element: Any) -> int:
    return sum(map(len, element.itertext()))


def _count(written: str | None, least: int = 1) -> int:
    digits = (written or "").strip().lstrip("+0")[:18]
    return max(int(digits) if digits.isdecimal() else 0, least)
