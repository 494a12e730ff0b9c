"""Write a paragraph as Markdown in which the page's text can never act as markup."""

import re
import string
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

CODE = "`"
LINE_BREAK = "\n"

_MARKUP = re.compile(r"[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w*(?:;|$))")
_TAG_START = re.compile(r"<(?! )")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[-+=#>|:]))")
_BACKTICKS = re.compile(r"`+")
_BESIDE_EMPHASIS = frozenset(string.punctuation + " ") - {"*"} | {""}


class Run(NamedTuple):
    """Text in one style. `mark` is empty, `CODE` or the asterisks of its emphasis."""

    text: str
    mark: str = ""
    link: str = ""


BREAK = Run(LINE_BREAK, LINE_BREAK)


def paragraph_lines(runs: Iterable[Run]) -> list[str]:
    """One line for each stretch between breaks; two breaks in a row give an empty line."""
    lines: list[str] = []
    for is_break, group in groupby(runs, lambda run: run is BREAK):
        if is_break:
            lines.extend([""] * min(1, len(list(group)) - 1))
        else:
            lines.append(_BLOCK_START.sub(r"\g<0>\\", single_line(group), count=1))
    return lines


def single_line(runs: Iterable[Run], *, in_table: bool = False) -> str:
    parts: list[str] = []
    for link, group in groupby(runs, attrgetter("link")):
        text = _styled(group, in_table)
        if link and text.strip():
            if parts and parts[-1].endswith("!"):
                parts[-1] = parts[-1][:-1] + "\\!"  # Or the link would become an image.
            text = _wrap(text, "[", f"]({link})")
        parts.append(text)
    line = " ".join("".join(parts).split())
    return line.replace("|", "\\|") if in_table else line


def fence_for(code: str, shortest: int) -> str:
    """A run of backticks that nothing in the code can close."""
    longest = max(map(len, _BACKTICKS.findall(code)), default=0)
    return "`" * max(shortest, longest + 1)


def _styled(runs: Iterable[Run], in_table: bool) -> str:
    spans = [
        (mark, "".join(run.text for run in group))
        for mark, group in groupby(runs, attrgetter("mark"))
    ]
    parts: list[str] = []
    for index, (mark, text) in enumerate(spans):
        if mark == LINE_BREAK or text.isspace():
            parts.append(" ")
        elif mark == CODE and _fits_code_span(text, in_table):
            parts.append(_code_span(text))
        else:
            before = parts[-1][-1:] if parts else ""
            after = spans[index + 1][1][:1] if index + 1 < len(spans) else ""
            shown = mark.startswith("*") and _stands_apart(before, text, after)
            parts.append(_wrap(_escape(text), mark, mark) if shown else _escape(text))
    return "".join(parts)


def _fits_code_span(text: str, in_table: bool) -> bool:
    # Readers find cell borders and link definitions before code spans, and would split this one.
    return "]:" not in text and not (in_table and "|" in text)


def _code_span(text: str) -> str:
    if "`" not in text:
        return _wrap(text, CODE, CODE)
    fence = fence_for(text, 1)
    return _wrap(text, f"{fence} ", f" {fence}")


def _stands_apart(before: str, text: str, after: str) -> bool:
    """Asterisks that touch a neighbouring word may be shown instead of read as emphasis."""
    opens = text[0].isspace() or before.strip() in _BESIDE_EMPHASIS
    return opens and (text[-1].isspace() or after.strip() in _BESIDE_EMPHASIS)


def _wrap(text: str, opening: str, closing: str) -> str:
    left = " " if text[0].isspace() else ""
    right = " " if text[-1].isspace() else ""
    return f"{left}{opening}{text.strip()}{closing}{right}"


def _escape(text: str) -> str:
    # Not every Markdown reader honours a backslash before `<`; all honour the entity.
    return _TAG_START.sub("&lt;", _MARKUP.sub(r"\\\g<0>", text))
