"""Regular expressions, run like grep and in linear time by RE2."""

import re
from collections.abc import Iterator
from typing import Any

import re2

from trawline.errors import InvalidInput
from trawline_api.search.regex_syntax import escaped, has_word_at, tokens_of, top_level, unquoted

# The underscore comes first, or `[\w-.]` would hold a range.
_WORD = r"_\pL\pN\pM"
_WORD_START = rf"(?:^|[^{_WORD}])"
_WORD_END = rf"(?:$|[^{_WORD}])"
# A pattern such as `x*` matches nothing at every character, which is slow to step through.
_MAX_EMPTY_MATCHES = 5000
_UNSUPPORTED = re.compile(r"\(\?<?[=!]|\\[1-9]")
# RE2's memory for all the expressions of one search.
LIGHT_BYTES = 8 << 20
HEAVY_BYTES = 32 << 20
# Compiling takes several times the memory allowed, so mistakes and size are judged with little.
TRIAL_BYTES = 1 << 20


class TooLarge(InvalidInput):
    pass


class Regex:
    folded = False

    def __init__(self, pattern: str, match_case: bool, whole_word: bool, memory: int) -> None:
        """The pattern has passed `check_syntax`."""
        tokens = tokens_of(unquoted(pattern))
        start = end = whole_word
        # RE2's \b knows only ASCII, so at either end of the pattern it is done our way.
        if "|" not in top_level(tokens):
            if tokens[:1] == [r"\b"] and has_word_at(0, tokens[1:]):
                start, tokens = True, tokens[1:]
            if tokens[-1:] == [r"\b"] and has_word_at(-1, tokens[:-1]):
                end, tokens = True, tokens[:-1]
        body = _unicode(tokens)
        try:
            self._compiled = _compile(
                f"(?m){_WORD_START * start}({body}){_WORD_END * end}", match_case, memory
            )
        except re2.error:
            raise TooLarge("the regular expression is too large; use smaller repeats") from None

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """A run of empty matches gives one empty range."""
        data = text.encode()  # Given text, RE2 would encode it again for every match.
        position = offset = characters = empties = 0
        while position <= len(data) and (match := self._compiled.search(data, position)):
            start, end = match.span(1)
            position = end if end > start else end + 1
            while position < len(data) and data[position] & 0xC0 == 0x80:
                position += 1
            empties = 0 if end > start else empties + 1
            if empties > _MAX_EMPTY_MATCHES:
                return
            if empties <= 1:
                first = characters + len(data[offset:start].decode(errors="ignore"))
                characters, offset = first + len(data[start:end].decode(errors="ignore")), end
                yield first, characters


def _unicode(tokens: list[str]) -> str:
    """Make \\w mean a letter or digit of any script, as it does in grep."""

    def widen(token: str) -> str:
        if token.startswith("["):
            return re.sub(r"\\.", lambda escape: _WORD if escape[0] == r"\w" else escape[0], token)
        return {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]"}.get(token, token)

    return "".join(map(widen, tokens))


def _compile(pattern: str, match_case: bool, memory: int) -> Any:
    options = re2.Options()
    options.case_sensitive, options.never_nl, options.log_errors = match_case, True, False
    options.max_mem = memory
    try:
        return re2.compile(pattern.encode(), options)
    finally:
        re2.purge()  # Its cache would keep 128 expressions, each with all that it has built.


def _problem(pattern: str) -> str:
    try:
        _compile(pattern, True, TRIAL_BYTES)
    except re2.error as error:
        message = error.args[0]
        text = message.decode(errors="replace") if isinstance(message, bytes) else str(message)
        return "" if text.startswith("pattern too large") else text
    return ""


def check_syntax(pattern: str, before: str = "", after: str = "") -> None:
    """`before` and `after` are the rest of the query, which the message covers too."""
    if not (problem := _problem(pattern)):
        return
    position, problem = _locate(pattern, problem)
    message = f"invalid regular expression at character {len(before) + position + 1}: {problem}"
    head, tail = pattern[:position], pattern[position:]
    fixes = [head + ".*" + tail[1:].removeprefix(".")] if tail.startswith("*") else []
    # Every sign of a run such as ++ is meant as text, not only the first.
    fixes += [head + re.sub(r"^(.)\1*", lambda run: escaped(run[0]), tail), escaped(pattern)]
    if _UNSUPPORTED.match(tail):
        raise InvalidInput(message)
    fix = next(fix for fix in fixes if not _problem(fix))
    raise InvalidInput(f"{message}; did you mean {before}{fix}{after} ?")


def _locate(pattern: str, problem: str) -> tuple[int, str]:
    what, _, fragment = problem.partition(": ")
    if (unsupported := _UNSUPPORTED.search(pattern)) and fragment[:2] == unsupported[0][:2]:
        return unsupported.start(), "lookaround and backreferences cannot run in linear time"
    if "no argument" in what:
        lone = re.search(r"(?:^|(?<!\\)[(|])([*+?{])", pattern)
        return lone.start(1) if lone else 0, f"{fragment} has nothing before it to repeat"
    if what in ("missing )", "unexpected )"):
        opened, position = list[int](), 0
        for token in tokens_of(pattern):
            if token == ")" and not opened:
                return position, "this ) was never opened"
            if token == ")":
                opened.pop()
            elif token.startswith("(") and not token.endswith(")"):
                opened.append(position)
            position += len(token)
        return (opened or [0])[-1], "this ( is never closed"
    return pattern.find(fragment) if fragment and fragment in pattern else len(pattern) - 1, problem
