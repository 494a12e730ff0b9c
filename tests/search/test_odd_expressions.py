"""Random strings of regular expression syntax, which a page's own text would never suggest."""

import random
import re

import re2

from trawline.errors import InvalidInput
from trawline.search.analysis import indexed_fields
from trawline.search.query import AllOf, AnyOf, Fragment, Phrase
from trawline.v1.api_pb2 import SearchRequest
from trawline.v1.page_pb2 import Content
from trawline_api.search.matcher import Matcher

TEXT = ["abc", "abc", "bca", "a", "B", " ", " ", "-", ".", "中", "文", "кот", "_", "{", "]", "\n"]
SYNTAX = r"""
    ( ( ) ) (?: (?i) (?i: (?P<n> | | ? * + {0} {2} {0,1} {,2} *? . ^ $ \b \B \w \W \. \- \x61 \141
    [ab] [^a] []a] [(|] [[:alpha:]] [\w-.] \pL \p{Han} \Q \E \ [
""".split()  # noqa: SIM905


def admits(query, fields):
    match query:
        case Phrase(field, terms):
            return f" {' '.join(terms)} " in f" {' '.join(fields[field].split())} "
        case Fragment(field):
            return any(re.fullmatch(query.regex(), term) for term in fields[field].split())
        case AnyOf(parts):
            return any(admits(part, fields) for part in parts)
        case AllOf(parts):
            return all(admits(part, fields) for part in parts)


def test_narrowing_loses_no_page_and_errors_suggest_a_valid_fix():
    generator = random.Random(7)
    texts = ["".join(generator.choices(TEXT, k=generator.randint(1, 12))) for _ in range(40)]
    pages = [(text, indexed_fields(Content(text=text))) for text in texts]
    narrowed = 0
    for _ in range(600):
        pieces = generator.choices(TEXT[:-1] * 5 + SYNTAX, k=generator.randint(1, 6))
        pattern = "".join(pieces)
        try:
            matcher = Matcher(SearchRequest(query=pattern, regex=True))
        except InvalidInput as error:
            assert "too large" not in str(error), pattern
            if fix := re.search(r"did you mean (.*) \?$", str(error)):
                Matcher(SearchRequest(query=fix[1], regex=True))
            continue
        plain = re2.compile(f"(?im){pattern}")
        for text, fields in pages:
            matches, admitted = matcher.matches(Content(text=text)), admits(matcher.query, fields)
            assert admitted or not matches, (pattern, text)
            narrowed += not admitted
            # On ASCII, our own \w and \b must mean what the engine's do.
            if text.isascii():
                assert matches == any(map(plain.search, text.split("\n"))), (pattern, text)
    assert narrowed > 5000
