"""The URL patterns of --include, --exclude and extraction rules."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from urllib.parse import unquote

from trawline.crawl.urls import target_of


class Globs:
    """`*` stands for any text, slashes included; every other character stands for itself.

    A pattern may cover the whole URL, the URL without its scheme, or the path, each with or
    without the query.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [(pattern, _compile(pattern)) for pattern in patterns]
        pieces = (max(pattern.split("*"), key=len) for pattern, _ in self._patterns)
        self._any_piece = re.compile("|".join(map(re.escape, pieces)))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def first_match(self, url: str) -> str | None:
        return next(self.matches(url), None) if self._patterns else None

    def matches(self, url: str) -> Iterator[str]:
        # Most URLs lack the patterns' longest pieces of text, which is far quicker to see.
        if "%" not in url and not self._any_piece.search(url):
            return iter(())
        target = target_of(url)
        whole = {url, url.partition("//")[2], target, target[1:]}
        whole |= {form.partition("?")[0] for form in whole}
        forms = whole | {unquote(form) for form in whole}
        return (text for text, glob in self._patterns if any(map(glob.match, forms)))


def _compile(pattern: str) -> re.Pattern[str]:
    # URLs are full of ? and [, so those are taken literally.
    return re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)))
