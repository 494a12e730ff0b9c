"""Finds the pages that are versions or near-copies of one another.

They have the same title and first heading, but for numbers, and much the same own text. The name
is what tells them from different pages with one template, whose texts may be just as alike.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from trawline.page.model import own_text
from trawline_api.copies.preference import Address
from trawline_api.copies.similarity import are_alike
from trawline_api.copies.versions import without_possible_versions, without_stated_versions
from trawline_api.search.ranked import Ranked

# The share of their text that pages have in common, if their addresses say that they are one page
# and if not.
_SHARE_OF_VERSIONS, _SHARE_OF_OTHERS = 0.6, 0.9
# Shorter texts are often alike by chance.
_SHORTEST_BYTES = 100
# Bounds the work where a site gives all of its pages one title.
_GROUPS_TRIED = 3
_DIGITS = b"0123456789"
_WORD = re.compile(r"\w+")


class Candidate:
    """A hit, with what is worked out about it only when needed."""

    def __init__(self, ranked: Ranked) -> None:
        self.ranked, self.document = ranked, ranked.document
        self.heading = "".join(ranked.content.headings[:1])
        self.name = f"{ranked.content.title} {self.heading}"

    @cached_property
    def address(self) -> Address:
        return Address.of(self.document.url)

    @cached_property
    def common_path(self) -> str:
        return self.address.common_path()

    @cached_property
    def exact_name(self) -> list[str]:
        return _WORD.findall(without_stated_versions(self.name))

    @cached_property
    def text(self) -> str:
        return own_text(self.ranked.content)

    @cached_property
    def encoded(self) -> bytes:
        return self.text.encode()

    @cached_property
    def without_digits(self) -> bytes:
        return self.encoded.translate(None, _DIGITS)


def group_candidates(pages: Sequence[Candidate]) -> list[list[Candidate]]:
    """The groups do not depend on the pages' order."""
    by_name = defaultdict(list)
    for page in pages:
        name = _WORD.findall(without_possible_versions(page.name))
        by_name[page.document.collection_id, *name].append(page)
    return [group for named in by_name.values() for group in _group_by_text(named)]


def _group_by_text(pages: list[Candidate]) -> list[list[Candidate]]:
    if len(pages) == 1:
        return [pages]
    groups: list[list[Candidate]] = []
    # Each version is compared with the next, since a page changes a little with each.
    for page in sorted(pages, key=lambda p: (p.common_path, p.address.version().age(), p.address)):
        recent = reversed(groups[-_GROUPS_TRIED:])
        if group := next((g for g in recent if _are_copies(g[-1], page)), None):
            group.append(page)
        else:
            groups.append([page])
    return groups


def _are_copies(one: Candidate, other: Candidate) -> bool:
    has_same_name, is_one_page = one.exact_name == other.exact_name, _is_one_page(one, other)
    if not (has_same_name or is_one_page):
        return False
    if min(len(one.encoded), len(other.encoded)) < _SHORTEST_BYTES:
        return bool(one.text) and one.text == other.text
    if are_alike(
        one.encoded, other.encoded, _SHARE_OF_VERSIONS if is_one_page else _SHARE_OF_OTHERS
    ):
        return True
    # A short page may name its version in every line.
    return is_one_page and are_alike(one.without_digits, other.without_digits, _SHARE_OF_VERSIONS)


def _is_one_page(one: Candidate, other: Candidate) -> bool:
    """Whether their addresses differ in a version or a language, and nothing else."""
    if one.common_path != other.common_path or one.address.path == other.address.path:
        return False
    # `/7/specs` with the heading `Pump 7` is an item, and its number is no version.
    has_bare_numbers = all(page.address.version().name.isdigit() for page in (one, other))
    return one.heading == other.heading or not has_bare_numbers
