"""Takes out the backslashes that the writer puts before signs which could not act as markup."""

import re
from functools import partial

CODE_SPAN = r"`[^`\n]++`(?!`)|(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)"
_PLAIN = r"[^\\\[\]`\n]|\\[^\[\]]"
# Brackets that hold no link or code, and at most one more level of brackets.
_PAIR = rf"\\\[(?:{_PLAIN}|\\\[(?:{_PLAIN})*+\\\](?!\())*+\\\](?!\()"
# Each match takes in all the code and plain text before its backslash.
_BEFORE = rf"(?P<before>(?:[^\\`]++|{CODE_SPAN}|`++)*+)"
_BRACKETS = re.compile(rf"{_BEFORE}(?:(?P<signs>{_PAIR})|\\.|\\?$)")
_ESCAPES = re.compile(rf"{_BEFORE}(?:(?P<signs>(?:\\_)+|(?:\\\*)+|\\.)|\\?$)")
_STARTS_THE_LINE = re.compile(r"(?:[ >]|[-*+] |\d{1,9}[.)] |\[[ x]\] )*")
# After a line break, this would turn the line above into a table's header.
_TABLE_RULE = re.compile(r"(  \n[ >]*)(?=[|:][-|: \t]*$)", re.MULTILINE)


def with_fewer_escapes(markdown: str) -> str:
    if "\\" in markdown:
        parts = markdown.split("\n\n")
        markdown = "\n\n".join([_relax(part) if "\\" in part else part for part in parts])
    return _TABLE_RULE.sub(r"\1\\", markdown) if "  \n" in markdown else markdown


def _relax(paragraph: str) -> str:
    bare_sign = partial(_bare_sign, lone={sign for sign in "*_~" if paragraph.count(sign) == 1})
    lines = paragraph.split("\n")
    for number, line in enumerate(lines):
        if "\\[" in line:
            line = _BRACKETS.sub(_bare_brackets, line)
        lines[number] = _ESCAPES.sub(bare_sign, line) if "\\" in line else line
    return "\n".join(lines)


def _bare_brackets(match: re.Match[str]) -> str:
    pair = match["signs"]
    if not pair or (_starts_the_line(match) and _opens_a_block(pair, _after(match))):
        return match[0]
    return match["before"] + pair.replace("\\[", "[").replace("\\]", "]")


def _opens_a_block(pair: str, after: str) -> bool:
    """A link's definition, or a task."""
    return after == ":" or pair[2:-2] in (" ", "x", "X")


def _bare_sign(match: re.Match[str], lone: set[str]) -> str:
    return match["before"] + _shortest(match, lone) if match["signs"] else match[0]


def _shortest(match: re.Match[str], lone: set[str]) -> str:
    run = match["signs"]
    sign, after = run[-1], _after(match)
    if sign == "<":
        # Not every Markdown reader honours a backslash before `<`; all honour the entity.
        return "<" if (after in "=-" or after.isdigit()) and "@" not in match.string else "&lt;"
    before = match.string[match.start("signs") - 1 : match.start("signs")]
    if sign == "_" and before.isalnum() and after.isalnum():
        return run[1::2]
    if sign in "*_~":
        is_idle = (sign in lone or before == " " == after) and not _starts_the_line(match)
        return run[1::2] if is_idle else run
    return sign if sign in "\\-+#.)" and after.isalnum() else run


def _after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + 1] or "\n"


def _starts_the_line(match: re.Match[str]) -> bool:
    return bool(_STARTS_THE_LINE.fullmatch(match.string, 0, match.start("signs")))
