"""The versions that URLs, titles and queries name."""

import re
from typing import NamedTuple

_CURRENT = "latest|current|stable"
_UNRELEASED = "next|dev|devel|nightly|master|main|alpha|beta|preview|canary|unstable|unreleased"
_SUFFIX = r"(?:-?(?:a|b|rc|alpha|beta|dev|pre)\.?\d{0,3})?"
_NUMBER = rf"\d{{1,4}}(?:\.(?:\d{{1,4}}|x)){{0,3}}{_SUFFIX}"
_PREFIX = r"(?:v|version[ =_-]?)"
_IN_URL = re.compile(
    # A bare number is a version only as a folder; at the end of a path it names an item.
    rf"/(?P<folder>{_CURRENT}|{_UNRELEASED}|\d{{1,2}})(?=/[^?])"
    rf"|[/?&_-](?P<number>(?:{_PREFIX}|(?=\d+\.[\dx])){_NUMBER})(?=[/&]|\.[a-z]|$)"
)
_STATED = re.compile(rf"\b{_PREFIX}{_NUMBER}\b")
_IN_TEXT = re.compile(rf"\b(?:{_PREFIX}?{_NUMBER}|{_CURRENT}|{_UNRELEASED})\b")
_DIGITS = re.compile(r"\d{1,4}(?:\.\d{1,4})*")


class Version(NamedTuple):
    # Empty where there is none, `latest` and the like, or a number such as `v8.3`.
    name: str

    @property
    def numbers(self) -> tuple[int, ...]:
        digits = _DIGITS.search(self.name)
        return tuple(map(int, digits[0].split("."))) if digits else ()

    def age(self) -> tuple[float, ...]:
        """Sorts the current version first, then releases from the newest, then unreleased ones."""
        if not self.name or re.fullmatch(_CURRENT, self.name):
            return (0,)
        is_released = bool(self.numbers) and not re.search(r"\d-?[abrdp]", self.name)
        return (1 if is_released else 2, *(-number for number in self.numbers), float("inf"))

    def covers(self, other: "Version") -> bool:
        """`8` covers `v8.3`."""
        if not self.numbers:
            return self.name == other.name
        return other.numbers[: len(self.numbers)] == self.numbers


def version_of(path: str) -> Version:
    found = _IN_URL.search(path.lower())
    return Version(found["folder"] or found["number"] if found else "")


def without_version(path: str) -> str:
    return _IN_URL.sub("", path.lower())


def versions_in(text: str) -> list[Version]:
    """All that may be one, bare numbers too."""
    return list(map(Version, _IN_TEXT.findall(text.lower())))


def without_possible_versions(text: str) -> str:
    return _IN_TEXT.sub("", text.lower())


def without_stated_versions(text: str) -> str:
    """Takes out `v2` and `version 2`, but not the `2` of `Widget 2`."""
    return _STATED.sub("", text.lower())
