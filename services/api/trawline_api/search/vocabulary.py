"""The words of a collection's own content, and on how many pages each is.

It is sorted text, so that a search can use it as it is read. Each line has a key, which is a word
without accents, then its pages, its spellings and the names that it is a part of:

    timeout<tab>12<tab>timeout 9<tab>readtimeouterror 3 timeout_ms 1
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from heapq import nlargest
from typing import NamedTuple

import orjson

from trawline.search.analysis import fold
from trawline.storage.compression import compress, decompress
from trawline_api.search.forms import name_parts, unaccented

_NAMES_PER_PART = 200
_KEY_AND_PAGES = re.compile(r"^([^\t]+)\t(\d+)", re.MULTILINE)


class Entry(NamedTuple):
    key: str
    # Pages, by term.
    spellings: dict[str, int]
    names: dict[str, int]


@dataclass(frozen=True, slots=True)
class Vocabulary:
    # Pages, by language.
    languages: Mapping[str, int] = field(default_factory=dict)
    # Of all the pages' own content.
    characters: int = 0
    lines: bytes = b""
    # The keys again, by their length and with spaces between, for correction.
    keys_by_length: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, words: Iterable[tuple[str, int]], languages: Mapping[str, int], characters: int
    ) -> "Vocabulary":
        """Each word with its pages. Its case, as they have it, shows a name's parts."""
        lines = sorted(_lines(*_by_key(words)))  # A tab sorts before any part of a word.
        by_length = defaultdict(list)
        for line in lines:
            key = line[: line.index(b"\t")].decode()
            by_length[len(key)].append(key)
        joined = {str(length): " ".join(by_length.pop(length)) for length in sorted(by_length)}
        return cls(dict(languages), characters, b"".join(lines), joined)

    @classmethod
    def unpack(cls, packed: bytes) -> "Vocabulary":
        head, _, lines = decompress(packed).partition(b"\n")
        languages, characters, keys_by_length = orjson.loads(head)
        return cls(languages, characters, lines, keys_by_length)

    def pack(self) -> bytes:
        head = orjson.dumps([self.languages, self.characters, self.keys_by_length])
        return compress(head + b"\n" + self.lines)

    def entry(self, key: str) -> Entry | None:
        if not (line := self._starting_with(key + "\t")):
            return None
        _, _, spellings, names = line[:-1].split("\t")
        return Entry(key, _read_counts(spellings), _read_counts(names))

    def keys_starting_with(self, prefix: str) -> list[tuple[str, str]]:
        """Each with its number of pages."""
        return _KEY_AND_PAGES.findall(self._starting_with(prefix))

    def keys_of_length(self, lengths: Iterable[int]) -> list[str]:
        return " ".join(self.keys_by_length.get(str(length), "") for length in lengths).split()

    def _starting_with(self, prefix: str) -> str:
        start = prefix.encode()
        return self.lines[self._place_of(start) : self._place_of(start + b"\xff")].decode()

    def _place_of(self, text: bytes) -> int:
        """The start of the first line that does not sort before it."""
        lines, low, high = self.lines, 0, len(self.lines)
        while low < high:
            start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
            if lines[start : start + len(text)] < text:
                low = lines.index(b"\n", start) + 1
            else:
                high = start
        return low


_Terms = dict[str, dict[str, int]]


def _by_key(words: Iterable[tuple[str, int]]) -> tuple[dict[str, int], _Terms, _Terms]:
    """The terms that are their own keys, as nearly all are; the other terms; and the names."""
    plain: dict[str, int] = defaultdict(int)
    accented: _Terms = defaultdict(lambda: defaultdict(int))
    names: _Terms = defaultdict(lambda: defaultdict(int))
    for word, pages in words:
        if word.isascii():
            term = key = word.lower()
        else:
            term = word if word[-1] in "+#" else fold(word)
            key = unaccented(term).lower()
        (plain if key == term else accented[key])[term] += pages
        for part in name_parts(word):
            names[part][term] += pages
    return plain, accented, names


def _lines(plain: dict[str, int], accented: _Terms, names: _Terms) -> Iterator[bytes]:
    """Empties the three, to save memory."""
    for key in accented.keys() | names.keys():
        spellings = accented.pop(key, {}) | ({key: plain.pop(key)} if key in plain else {})
        yield _line(key, spellings, names.pop(key, {})).encode()
    while plain:
        key, pages = plain.popitem()
        yield f"{key}\t{pages}\t{key} {pages}\t\n".encode()


def _line(key: str, spellings: dict[str, int], names: dict[str, int]) -> str:
    if len(names) > _NAMES_PER_PART:
        commonest = nlargest(_NAMES_PER_PART, zip(names.values(), names, strict=True))
        names = {name: pages for pages, name in commonest}
    pages = sum(spellings.values()) or max(names.values())
    return f"{key}\t{pages}\t{_write_counts(spellings)}\t{_write_counts(names)}\n"


def _write_counts(counts: Mapping[str, int]) -> str:
    return " ".join(sorted([f"{term} {pages}" for term, pages in counts.items()]))


def _read_counts(text: str) -> dict[str, int]:
    fields = text.split()
    return dict(zip(fields[::2], map(int, fields[1::2]), strict=True))


def _added(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total = Counter[str]()
    for each in counts:
        total.update(each)
    return total


class Vocabularies:
    """Those of the collections that a search covers, as one."""

    def __init__(self, each: list[Vocabulary]) -> None:
        self._each = each
        self.languages = _added(one.languages for one in each)
        self.pages = self.languages.total()
        self.characters = sum(one.characters for one in each)

    def entry(self, key: str) -> Entry:
        found = [entry for one in self._each if (entry := one.entry(key))]
        if len(found) == 1:
            return found[0]
        spellings = _added(entry.spellings for entry in found)
        names = _added(entry.names for entry in found)
        return Entry(key, spellings, names)

    def keys_starting_with(self, prefix: str) -> dict[str, int]:
        """Each with its number of pages."""
        keys: dict[str, int] = {}
        for one in self._each:
            for key, pages in one.keys_starting_with(prefix):
                keys[key] = keys.get(key, 0) + int(pages)
        return keys

    def keys_of_length(self, lengths: range) -> list[str]:
        return [key for one in self._each for key in one.keys_of_length(lengths)]
