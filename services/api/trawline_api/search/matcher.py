"""A search request, compiled: the index's query, and the one matcher that verifies and marks."""

import heapq
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Protocol

from trawline.errors import InvalidInput
from trawline.search.analysis import fold
from trawline.search.query import AllOf, Query
from trawline.v1.api_pb2 import SearchRequest
from trawline.v1.page_pb2 import Content
from trawline_api.search.marks import Found, Text
from trawline_api.search.words import compile_words, is_literal, split_query, words_query

MAX_QUERY_LENGTH = 1000
# Reaching a hit further down than this means reading many pages.
_DEEPEST_CHEAP_HIT = 1000
_REGEX_MARKS = 60
_ONE_TRIAL_AT_A_TIME = threading.Lock()


class _Pattern(Protocol):
    @property
    def folded(self) -> bool: ...

    def find(self, text: str) -> Iterator[tuple[int, int]]: ...


def checked_query(request: SearchRequest) -> str:
    if len(request.query) > MAX_QUERY_LENGTH:
        raise InvalidInput(f"a query may have {MAX_QUERY_LENGTH:,} characters")
    if not request.query.strip():
        raise InvalidInput("the query is empty")
    return unicodedata.normalize("NFC", request.query)


def is_exact(request: SearchRequest) -> bool:
    """Whether words match only as they are spelt."""
    return request.exact or request.phrase or request.regex or request.match_case


def is_scan(request: SearchRequest) -> bool:
    """Whether its cost can grow with the number of pages, since it reads them one by one."""
    passed = re.match(r"\d{1,8}", request.cursor)
    depth = (int(passed[0]) if passed else 0) + request.offset + request.limit
    return request.regex or request.match_case or depth > _DEEPEST_CHEAP_HIT or needs_scan(request)


def needs_scan(request: SearchRequest) -> bool:
    """Whether the index's answer is only candidates. It says no to a query that is not valid."""
    if not request.query.strip() or len(request.query) > MAX_QUERY_LENGTH:
        return False
    if request.regex or request.match_case:
        return True
    return is_exact(request) and any(map(is_literal, split_query(request.query, request.phrase)))


def is_heavy(request: SearchRequest) -> bool:
    """Whether its regular expressions need more memory than nearly all do."""
    if not request.regex:
        return False
    from trawline_api.search.regexes import TRIAL_BYTES, TooLarge

    try:
        with _ONE_TRIAL_AT_A_TIME:
            _regexes(request, TRIAL_BYTES)
    except TooLarge:
        return True
    return False


def _regex_sources(text: str, request: SearchRequest) -> list[str]:
    return text.split() if request.all_words and not request.phrase else [text]


def _regexes(request: SearchRequest, memory: int) -> list[_Pattern]:
    from trawline_api.search.regexes import Regex, check_syntax

    text = unicodedata.normalize("NFC", request.query)
    sources, end = _regex_sources(text, request), 0
    for source in sources:
        start = text.index(source, end)
        end = start + len(source)
        check_syntax(source, text[:start], text[end:])
    share = memory // len(sources)
    return [Regex(source, request.match_case, request.whole_word, share) for source in sources]


class Matcher:
    query: Query
    # Whether the index's answer is only candidates.
    must_verify: bool

    def __init__(self, request: SearchRequest) -> None:
        text = checked_query(request)
        self._is_regex = request.regex
        self._match_case = request.match_case
        self._need_all = request.all_words
        self._patterns: list[_Pattern]
        if request.regex:
            self._compile_regexes(text, request)
            return
        chunks = split_query(text, request.phrase)
        self._patterns = [compile_words(chunk, request.match_case) for chunk in chunks]
        self.query = words_query(text, chunks, request.all_words)
        self.must_verify = request.match_case or any(map(is_literal, chunks))

    def _compile_regexes(self, text: str, request: SearchRequest) -> None:
        from trawline_api.search.regex_syntax import narrowing
        from trawline_api.search.regexes import HEAVY_BYTES, LIGHT_BYTES

        sources = _regex_sources(text, request)
        self._patterns = _regexes(request, HEAVY_BYTES if is_heavy(request) else LIGHT_BYTES)
        self.query = AllOf(tuple(map(narrowing, sources[:5])))
        self.must_verify = True

    def _searches(self, text: str) -> list[Iterator[tuple[int, int]]]:
        needs_folding = any(pattern.folded for pattern in self._patterns)
        folded = fold(text, self._match_case) if needs_folding else text
        return [pattern.find(folded if pattern.folded else text) for pattern in self._patterns]

    def matches(self, content: Content) -> bool:
        in_title = self._searches(content.title) if content.title else None
        found = (
            next(search, None) or (in_title and next(in_title[number], None))
            for number, search in enumerate(self._searches(content.text))
        )
        return all(found) if self._need_all else any(found)

    def find(self, text: Text) -> list[Found]:
        """A word counts as rare if it is so in this text."""
        if self._is_regex:
            first = [(a, b, 1.0) for a, b in islice(self.ranges(text.original), _REGEX_MARKS)]
            return [Found(1, first, is_cut_short=len(first) == _REGEX_MARKS)]
        marks = ([(a, b, 1.0) for a, b in search] for search in self._searches(text.original))
        return [Found(1 / math.log(2 + len(each)), each) for each in marks]

    def ranges(self, text: str) -> Iterator[tuple[int, int]]:
        """What matched, in order, with overlapping matches joined."""
        current = None
        for start, end in heapq.merge(*self._searches(text)):
            if current and start < current[1]:
                current = current[0], max(end, current[1])
            elif end > start:
                if current:
                    yield current
                current = start, end
        if current:
            yield current
