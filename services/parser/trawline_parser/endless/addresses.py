"""URLs as lists of words and numbers, so that a filter looks alike wherever it is written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import unquote

from trawline.crawl.urls import target_of

Words = tuple[str, ...]

_WORD = re.compile(r"\d+|[^\W\d_]+")
_RAW_WORD = re.compile(r"%[0-7][0-9A-F]|((?:[A-Za-z0-9]|%[89A-F][0-9A-F])+)")
# The place of a value in a list, as in `f[0]=red`.
_INDEX = re.compile(r"\[\d*\]")
_VERSION_FOLDER = re.compile(r"/(?:v?\d+\.\d+(?:\.\d{1,3})?|v\d+)(?=/)|%[0-9A-F]{2}")
_NUMBER_OR_QUERY = re.compile(r"[\d?]")


def words_in(text: str) -> Words:
    return tuple(_WORD.findall(text))


@lru_cache(maxsize=4096)
def words_of(url: str) -> Words:
    return words_in(_INDEX.sub("", unquote(target_of(url))))


@lru_cache(maxsize=4096)
def shape_of(url: str) -> str:
    """Equal for the pages of one listing."""
    return " ".join("0" if word.isdigit() else word for word in words_of(url))


def is_open_ended(url: str) -> bool:
    """It has a query or a number. Without those, URLs can go on for ever only by growing."""
    target = target_of(url)
    return bool(
        _NUMBER_OR_QUERY.search(target) and _NUMBER_OR_QUERY.search(_VERSION_FOLDER.sub("", target))
    )


def grows(url: str, link: str) -> bool:
    """The link has all of the page's words, and more."""
    own, other = words_of(url), words_of(link)
    return 0 < len(own) < len(other) and set(other).issuperset(own)


def leads_deeper(url: str, link: str) -> bool:
    """It grows the URL, or goes into a folder beside the page, as a relative link may for ever."""
    folder = url[: url.rfind("/") + 1]
    is_nested = link.startswith(folder) and "/" in link[len(folder) :]
    return (is_nested and folder.count("/") > 3 and not is_open_ended(url)) or grows(url, link)


def longer_forms(url: str, links: Sequence[str]) -> Iterator[str]:
    """The links that grow the URL. Every page passes here, so most are ruled out unsplit."""
    if raw_words := list(filter(None, _RAW_WORD.findall(target_of(url)))):
        # The last may be an extension, which every link has.
        length, word = len(url), raw_words[-2 if "." in url[-6:] and raw_words[1:] else -1]
        for link in [link for link in links if word in link and len(link) > length]:
            if all(each in link for each in raw_words) and grows(url, link):
                yield link


def added_by(link: str, own: Words) -> str:
    """What a link has beyond its page's words. For a filter, that is the same on every page."""
    rest = list(words_of(link))
    for word in own:
        if word in rest:
            rest.remove(word)
    return name_of(rest)


def name_of(words: Iterable[str]) -> str:
    return " ".join(sorted(words))
