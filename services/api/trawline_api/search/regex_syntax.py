"""Finds the text that any match of a regular expression must hold, so the index can narrow it."""

import re
from collections.abc import Iterator

from trawline.ports.index import AllOf, AnyOf, Fragment, Phrase, Query
from trawline.terms import HAS_LONG_WORD, is_spaced, terms_of

_TOKEN = re.compile(
    r"""\\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\.     # escapes
      | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]                   # classes
      | \(\?[a-zA-Z-]*[:)] | \(\?P?<\w+>                           # flags and groups
      | (?:[*+?]|\{\d+(?:,\d*)?\})\??                              # repeats
      | .""",
    re.VERBOSE | re.DOTALL,
)
_REPEAT = re.compile(r"[*+?]|\{\d")
_OPTIONAL = re.compile(r"[*?]|\{0+[,}]")
_EVERYTHING = AllOf(())
# Shorter fragments match most terms, and longer ones outgrow the engines' automata.
_FRAGMENT_LENGTHS = (3, 12)
_MAX_LITERALS = 40
_MAX_NESTING = 5


def tokens_of(pattern: str) -> list[str]:
    return _TOKEN.findall(pattern)


def _opens(token: str) -> bool:
    return token.startswith("(") and not token.endswith(")")


def top_level(tokens: list[str]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += _opens(token) - (token == ")")
        if not depth:
            yield token


def narrowing(pattern: str) -> Query:
    """Matches every page that the pattern does, and as few others as it can."""
    tokens = tokens_of(pattern)
    breaks = sum(not _character(token) for token in tokens)
    if r"\Q" in pattern or breaks > _MAX_LITERALS or sum(map(_opens, tokens)) > _MAX_NESTING:
        return _EVERYTHING
    by_field = [_alternatives(tokens[::-1], field) for field in ("title", "text")]
    if _EVERYTHING in by_field:
        return _EVERYTHING
    return AnyOf((*by_field, *(Phrase(field, (HAS_LONG_WORD,)) for field in ("title", "text"))))


def _character(token: str) -> str:
    """The one character that a token stands for, if it does."""
    if len(token) == 1:
        return "" if token in ".^$|()*+?" else token
    return token[1] if len(token) == 2 and token[0] == "\\" and not token[1].isalnum() else ""


def _alternatives(stack: list[str], field: str) -> Query:
    """Reads from the end of `stack` up to and including the group's closing bracket."""
    branches = [_sequence(stack, field)]
    while stack and stack.pop() == "|":
        branches.append(_sequence(stack, field))
    if _EVERYTHING in branches:
        return _EVERYTHING
    return branches[0] if len(branches) == 1 else AnyOf(tuple(branches))


def _sequence(stack: list[str], field: str) -> Query:
    needed: list[Query] = []
    run = ""
    while stack and stack[-1] not in ("|", ")"):
        token = stack.pop()
        group = _alternatives(stack, field) if _opens(token) else _EVERYTHING
        repeats = []
        # A repeat after a flags group such as (?i) applies to what came before the group.
        while stack and (_REPEAT.match(stack[-1]) or re.fullmatch(r"\(\?.*\)", stack[-1])):
            repeats.append(stack.pop())
        optional = any(map(_OPTIONAL.match, repeats))
        character = _character(token)
        run += "" if optional else character
        if repeats or not character:
            needed += _literal(run, field)
            run = ""
        if group != _EVERYTHING and not optional:
            needed.append(group)
    return AllOf((*needed, *_literal(run, field)))


def _literal(text: str, field: str) -> Iterator[Query]:
    """Its inner terms are whole, but the first and last may be parts of longer ones."""
    terms = list(terms_of(text))
    if not terms:
        return
    open_start, open_end = is_spaced(text[0]), is_spaced(text[-1])
    pieces = []
    if open_start:
        pieces.append((terms.pop(0), False, bool(terms) or not open_end))
    if open_end and terms:
        pieces.append((terms.pop(), True, False))
    least, most = _FRAGMENT_LENGTHS
    for piece, at_start, at_end in pieces:
        if len(piece) >= least:
            yield Fragment(field, piece[:most], at_start, at_end and len(piece) <= most)
    if terms:
        yield Phrase(field, tuple(terms))
