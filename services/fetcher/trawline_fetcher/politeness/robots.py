"""robots.txt as RFC 9309 reads it, with the line that decided each refusal."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import can_ada

# RFC 9309 2.5 asks for at least 500 KiB.
MAX_ROBOTS_BYTES = 512 * 1024

_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")
_RECORD = re.compile(rb"([A-Za-z][A-Za-z_-]*(?: agent| delay)?)(?:[ \t]*:|[ \t])(.*)", re.I)
_PRODUCT_TOKEN = re.compile(rb"\*(?!\S)|[A-Za-z_-]*")
# An owner who misspells Disallow still means it.
_DISALLOW = frozenset({b"disallow", b"dissallow", b"dissalow", b"disalow", b"diasllow"})
_UNRESERVED = re.compile(rb"[\w.~-]")
# "*" and "$" are escaped because rules can only name them so; "'" because URL parsers escape it.
_RESPELT = re.compile(rb"%[0-9A-Fa-f]{2}|[^\w.~:/?\[\]@!&()+,;=-]")


class _Record(NamedTuple):
    number: int
    key: bytes
    value: bytes


@dataclass(frozen=True, slots=True)
class _Rule:
    """A pattern cut at its wildcards: `head*middle*middle*tail$`."""

    head: bytes
    middle: tuple[bytes, ...]
    tail: bytes | None
    exact: bool
    # The longest pattern wins, then Allow, then the earliest line.
    rank: tuple[int, bool, int]
    refusal: str | None

    @classmethod
    def compile(cls, record: _Record) -> Self:
        anchored = record.value.endswith(b"$")
        pieces = [_comparable(piece) for piece in record.value.removesuffix(b"$").split(b"*")]
        head, *middle = pieces
        tail = middle.pop() if anchored and middle else None
        allows = record.key == b"allow"
        rank = (len(b"*".join(pieces)) + anchored, allows, -record.number)
        line = f"line {record.number}: Disallow: {record.value.decode(errors='replace')}"
        exact = anchored and tail is None
        return cls(head, tuple(filter(None, middle)), tail, exact, rank, None if allows else line)

    def matches_after_head(self, target: bytes) -> bool:
        # The leftmost place for each piece leaves most room for the rest, so nothing backtracks.
        position = len(self.head)
        if self.exact:
            return position == len(target)
        for piece in self.middle:
            position = target.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return self.tail is None or target.endswith(self.tail, position)


@dataclass(slots=True)
class _Group:
    rules: list[_Record] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)


class Robots:
    """What one robots.txt asks of one crawler. `Robots()` allows everything."""

    def __init__(
        self,
        rules: Iterable[_Rule] = (),
        crawl_delay: float | None = None,
        sitemaps: Iterable[str] = (),
    ) -> None:
        self.crawl_delay = crawl_delay
        self.sitemaps = list(dict.fromkeys(sitemaps))
        self._rules_by_head: dict[bytes, list[_Rule]] = {}
        for rule in sorted(rules, key=lambda rule: rule.rank, reverse=True):
            self._rules_by_head.setdefault(rule.head, []).append(rule)
        self._head_lengths = sorted({len(head) for head in self._rules_by_head})

    @classmethod
    def parse(cls, body: bytes, agent_token: str, robots_url: str) -> Self:
        """Read any bytes without raising. Lines past MAX_ROBOTS_BYTES are ignored.

        A product token holds only letters, "_" and "-" (RFC 9309 2.2.1). No group can name
        any other `agent_token`, which therefore gets the rules for `*`.
        """
        records = list(_records(body))
        group = _group_for(agent_token.lower().encode(), records)
        return cls(
            (_Rule.compile(record) for record in group.rules if record.value),
            max(group.delays, default=None),
            _sitemaps(records, robots_url),
        )

    def forbidding_rule(self, url: str) -> str | None:
        """The line that forbids a WHATWG-serialised URL, or None when it may be fetched."""
        if not self._rules_by_head:
            return None
        path_and_query = "/" + url.partition("#")[0].partition("://")[2].partition("/")[2]
        target = _comparable(path_and_query.encode())
        if target == b"/robots.txt":
            return None
        best = max(self._matches(target), key=lambda rule: rule.rank, default=None)
        return best.refusal if best else None

    def _matches(self, target: bytes) -> Iterator[_Rule]:
        """The best matching rule of each head that the target starts with."""
        for length in self._head_lengths:
            if length > len(target):
                return
            for rule in self._rules_by_head.get(target[:length], ()):
                if rule.matches_after_head(target):
                    yield rule
                    break


def _records(body: bytes) -> Iterator[_Record]:
    lines = _BOM.sub(b"", body[: MAX_ROBOTS_BYTES + 1]).splitlines()
    if len(body) > MAX_ROBOTS_BYTES:
        lines.pop()  # Half a rule would match more than its author wrote.
    for number, line in enumerate(lines, 1):
        if match := _RECORD.match(line.partition(b"#")[0].strip()):
            yield _Record(number, match[1].lower().translate(None, b" _-"), match[2].strip())


def _product_token(agent: bytes) -> bytes:
    match = _PRODUCT_TOKEN.match(agent)
    return match[0].lower() if match else b""


def _group_for(token: bytes, records: Iterable[_Record]) -> _Group:
    """Merge the groups that name the token or, when none does, those for `*`."""
    groups: dict[bytes, _Group] = {}
    # Crawl-delay may not end a group (RFC 9309 2.2.4), yet is meant only for the agents above it.
    ruled: set[bytes] = set()
    delayed: set[bytes] = set()
    seen_rule = seen_delay = False
    for record in records:
        if record.key == b"useragent":
            if seen_rule:
                ruled.clear()
            if seen_rule or seen_delay:
                delayed.clear()
            seen_rule = seen_delay = False
            agent = _product_token(record.value)
            if agent and agent in (token, b"*"):
                groups.setdefault(agent, _Group())
                ruled.add(agent)
                delayed.add(agent)
        elif record.key == b"allow" or record.key in _DISALLOW:
            seen_rule = True
            for agent in ruled:
                groups[agent].rules.append(record)
        elif record.key == b"crawldelay":
            seen_delay = True
            if (seconds := _seconds(record.value)) is not None:
                for agent in delayed:
                    groups[agent].delays.append(seconds)
    return groups.get(token) or groups.get(b"*") or _Group()


def _seconds(value: bytes) -> float | None:
    try:
        seconds = float(value)
    except ValueError:
        return None
    return seconds if 0 <= seconds < math.inf else None


def _sitemaps(records: Iterable[_Record], robots_url: str) -> Iterator[str]:
    base = can_ada.parse(robots_url)
    for record in records:
        if record.key == b"sitemap":
            with suppress(ValueError):
                url = base + record.value.decode(errors="replace")
                if url.protocol in ("http:", "https:") and url.href != base.href:
                    yield url.href


def _comparable(path: bytes) -> bytes:
    """One spelling for equivalent paths. Escapes of reserved characters stay escapes."""
    return _RESPELT.sub(_respell, path)


def _respell(match: re.Match[bytes]) -> bytes:
    octet = match[0] if len(match[0]) == 1 else bytes([int(match[0][1:], 16)])
    return octet if _UNRESERVED.match(octet) else b"%%%02X" % octet[0]
