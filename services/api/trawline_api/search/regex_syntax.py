"""Finds the text that any match of a regular expression must hold, so the index can narrow it."""

import re
from collections.abc import Iterator

from trawline.search.analysis import HAS_LONG_WORD, is_spaced, terms_of
from trawline.search.query import AllOf, AnyOf, Fragment, Phrase, Query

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
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_WORD_ATOM = r"(?:\w(?:-\w)?|\\[wd]|\\p[LN]|\\p\{(?:[LN].?|[A-Z][a-z]{2,})\})"
_WORD_TOKEN = re.compile(rf"{_WORD_ATOM}|\[{_WORD_ATOM}++\]")
_EVERYTHING = AllOf(())
# Shorter fragments match most terms, and longer ones outgrow the engines' automata.
_FRAGMENT_LENGTHS = (3, 12)
_MAX_LITERALS = 40
_MAX_NESTING = 5
_MAX_GROUPS = 50


def tokens_of(pattern: str) -> list[str]:
    return _TOKEN.findall(pattern)


def escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def unquoted(pattern: str) -> str:
    """The same pattern, with each \\Q…\\E written as plain escapes."""
    return _QUOTED.sub(lambda match: match[0] if match[1] is None else escaped(match[1]), pattern)


def _opens(token: str) -> bool:
    return token.startswith("(") and not token.endswith(")")


def top_level(tokens: list[str]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += _opens(token) - (token == ")")
        if not depth:
            yield token


def has_word_at(edge: int, tokens: list[str]) -> bool:
    """Whether every match starts (edge 0) or ends (edge -1) with a character of a word."""
    if sum(map(_opens, tokens)) > _MAX_GROUPS:
        return False
    return all(_branch_has_word_at(edge, items) for items in _branches(tokens))


def _branches(tokens: list[str]) -> list[list[list[str]]]:
    """Each top-level alternative as its items: an atom or a group, with any repeats."""
    branches: list[list[list[str]]] = [[]]
    depth = 0
    for token in tokens:
        if branches[-1] and (depth or _REPEAT.match(token)):
            branches[-1][-1].append(token)
        elif token == "|":
            branches.append([])
        else:
            branches[-1].append([token])
        depth += _opens(token) - (token == ")")
    return branches


def _branch_has_word_at(edge: int, items: list[list[str]]) -> bool:
    for item in reversed(items) if edge else items:
        atom = item[:-1] if _REPEAT.match(item[-1]) else item
        if not atom or not (
            has_word_at(edge, atom[1:-1]) if _opens(atom[0]) else _WORD_TOKEN.fullmatch(atom[0])
        ):
            return False
        if not _OPTIONAL.match(item[-1]):
            return True
    return False


def narrowing(pattern: str) -> Query:
    """Matches every page that the pattern does, and as few others as it can."""
    tokens = tokens_of(unquoted(pattern))
    breaks = sum(not _character(token) for token in tokens)
    if breaks > _MAX_LITERALS or sum(map(_opens, tokens)) > _MAX_NESTING:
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
