"""Compares a stored page with what stands in its place now. No signal needs a vocabulary."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Set
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from trawline.crawl.urls import target_of
from trawline.page.model import own_text
from trawline.search.analysis import terms_of
from trawline.v1.page_pb2 import Content
from trawline_api.sweeper.refresh.wording import Wording, phrases_only_in

# A page has collapsed when it goes from at least the first size to under the second, in
# characters, and keeps under this share of its size.
_SUBSTANTIAL, SHORT, _COLLAPSED_SHARE = 150, 1000, 1 / 3
_FEWEST_FOR_A_FRAME = 3
# In characters, what a breadcrumb adds to a page's name; in words, more than a price or a date.
_AROUND_A_NAME, _SENTENCE = 80, 6
_FEW_IDS, _MOST_IDS = 5, 20
# The characters of a page whose wording is compared.
_COMPARED = 20_000
_TITLE_PARTS = re.compile(r" [|·:–—-] ")
# Each of these says as much as three letters do.
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]+")
_TOKEN = re.compile(r"[A-Za-z\d](?:[A-Za-z\d:._/+=-]*[A-Za-z\d])?")
# `chapter12` is a word; `12:30:05`, `8f3a77` and `kXqTzRwLmNpB` are times and ids.
_NUMBERED_WORD = re.compile(r"(?=[a-z]*[g-z])[a-z]{4,}\d{1,4}[a-z]*", re.IGNORECASE)
_ID = re.compile(r".*\d.*|[a-f-]{6,}|(?=.{10})(?:[a-z]*[A-Z]){4}.*")
_NUMBER = re.compile(r"\d+")


class Loss(NamedTuple):
    """A page whose own content is mostly gone."""

    # Equal for pages that said the same, and shared by pages that now do.
    before: bytes
    after: frozenset[bytes]
    size: int
    has_collapsed: bool
    # The ids and numbers in what it gained, and those of them that it had before.
    ids: frozenset[str] = frozenset()
    own_ids: frozenset[str] = frozenset()
    wording: Wording | None = None


def repeated_lines(pages: Collection[Content]) -> set[str]:
    """The lines that most of a site's pages have: its frame, whatever the markup says."""
    if len(pages) < _FEWEST_FOR_A_FRAME:
        return set()
    counts = Counter(line for page in pages for line in set(_lines(page.text)))
    return {line for line, count in counts.items() if count > len(pages) / 2}


def loss_between(url: str, old: Content, new: Content, frame: Set[str]) -> Loss | None:
    """None for an edit, which leaves most of the page's own words in place."""
    had = _own_lines(old, frame) or _lines(old.text)
    names = _kept_names(old, had, set(_lines(new.text)))
    had = [line for line in had if line not in names]
    if not had or _is_mostly_in(had, _lines(new.text)):
        return None
    has = [line for line in _own_lines(new, frame) if line not in names]
    known = set(_lines(old.text))
    gained = _without_echo("\n".join(line for line in has if line not in known), url, old.text)
    fingerprint, ids = _without_ids(gained)
    numbers = set(_NUMBER.findall(f"{old.title} {old.text}"))
    own_ids = {id_ for id_ in ids if len(runs := _NUMBER.findall(id_)) == 1 and runs[0] in numbers}
    has_collapsed = (
        not new.text.strip()
        or _has_shrunk(_size(had), _size(has))
        or _has_shrunk(_size([old.text]), _size([new.text]))
    )
    after = frozenset({fingerprint, whole_fingerprint(url, new, old.text)})
    if _without_ids(_without_echo("\n".join(had), url, old.text))[0] == fingerprint:
        after = frozenset()  # Only its numbers have changed, as on a page of prices.
    elif has and not gained:
        after -= {fingerprint}  # Pages that were only cut short have nothing new in common.
    wording = Wording(
        lost=phrases_only_in(_words("\n".join(had)), _words(new.text)),
        gained=phrases_only_in(_words(gained), _words(f"{old.title}\n{old.text}")),
    )
    before = digest("\n".join(had))
    return Loss(before, after, _size(has), has_collapsed, ids, frozenset(own_ids), wording)


def whole_fingerprint(url: str, content: Content, old_text: str = "") -> bytes:
    return _without_ids(_without_echo(content.text, url, old_text))[0]


def say_the_same(losses: Collection[Loss]) -> bool:
    """Whether pages that now share a fingerprint have lost what told them apart."""
    if len({loss.before for loss in losses}) < 2:
        return False
    if len(losses) == 2 and all(loss.size > 3 * SHORT for loss in losses):
        return False  # Two pages were merged.
    shared = frozenset.intersection(*(loss.ids for loss in losses))
    return sum(bool(loss.own_ids - shared) for loss in losses) < 0.9 * len(losses)


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


def _own_lines(content: Content, frame: Set[str]) -> list[str]:
    return [line for line in _lines(own_text(content)) if line not in frame]


def _kept_names(old: Content, had: list[str], kept: Set[str]) -> set[str]:
    """The heading and breadcrumb that a template keeps around a notice. They hide no loss."""
    names = {*filter(None, [*old.headings[:1], *_TITLE_PARTS.split(old.title)[:4]])}
    lines = {
        line
        for line in kept & set(had)
        if any(name in line and len(line) <= len(name) + _AROUND_A_NAME for name in names)
    }
    gone = "\n".join(line for line in had if line not in kept)
    return lines if lines and len(_words(gone[:SHORT])) >= _SENTENCE else set()


def _size(lines: Iterable[str]) -> int:
    text = "".join(lines)
    return len(text) + (0 if text.isascii() else 2 * sum(map(len, _DENSE.findall(text))))


def _has_shrunk(before: int, after: int) -> bool:
    if after < min(3 * SHORT, before / 10):  # A stack trace in place of a long page.
        return before >= _SUBSTANTIAL
    return before >= _SUBSTANTIAL and after < min(SHORT, before * _COLLAPSED_SHARE)


def _is_mostly_in(old: list[str], new: list[str]) -> bool:
    # Whole lines settle most edits, and cost far less than words.
    if _size(filter(set(new).__contains__, old)) > _size(old) / 2:
        return True
    old_terms, new_terms = terms_of(" ".join(old)), terms_of(" ".join(new))
    if len(old_terms) < 2:
        return bool(old_terms) and old_terms[0] in new_terms
    pairs = set(pairwise(old_terms))
    return len(pairs.intersection(pairwise(new_terms))) > len(pairs) / 2


def _without_echo(text: str, url: str, old_text: str) -> str:
    """Notices often repeat the address that was asked for."""
    target = target_of(url)
    for form in (target, unquote(target), target.partition("?")[0]):
        if len(form) > 1 and form not in old_text:
            text = text.replace(form, " ")
    return text


def _without_ids(text: str) -> tuple[bytes, frozenset[str]]:
    """A fingerprint of the text's words, and the ids and times that it leaves out."""
    words, ids = _words_and_ids(text)
    if len(ids) > max(len(words), _FEW_IDS if words else 0):  # The numbers are its content.
        return digest(text), frozenset()
    return digest(" ".join(words)), frozenset(ids[:_MOST_IDS])


def _words(text: str) -> tuple[str, ...]:
    text = text[:_COMPARED]
    words, ids = _words_and_ids(text)
    return terms_of(text) if len(ids) > max(_MOST_IDS, len(words)) else words


def _words_and_ids(text: str) -> tuple[tuple[str, ...], list[str]]:
    ids = []

    def blank(token: re.Match[str]) -> str:
        if not _ID.fullmatch(token[0][:200]) or _NUMBERED_WORD.fullmatch(token[0]):
            return token[0]
        ids.append(token[0])
        return " "

    return terms_of(_TOKEN.sub(blank, text)), ids
