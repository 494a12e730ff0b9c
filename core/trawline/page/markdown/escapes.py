"""Takes out the backslashes that the writer puts before signs which could not act as markup."""

import re

CODE_SPAN = r"(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)"
_PLAIN = r"[^\\\[\]`\n]|\\[^\[\]]"
# Brackets that hold no link or code, and at most one more level of brackets.
_PAIR = rf"\\\[(?:{_PLAIN}|\\\[(?:{_PLAIN})*+\\\](?!\())*+\\\](?!\()"
_BRACKETS = re.compile(rf"{CODE_SPAN}|(?P<pair>{_PAIR})|\\.")
_ESCAPES = re.compile(rf"{CODE_SPAN}|(?P<run>(?:\\_)+|(?:\\\*)+|\\.)")
_STARTS_THE_LINE = re.compile(r"(?:[ >]|[-*+] |\d{1,9}[.)] |\[[ x]\] )*")
# After a line break, this would turn the line above into a table's header.
_TABLE_RULE = re.compile(r"(  \n[ >]*)(?=[|:][-|: \t]*$)", re.MULTILINE)
_LONGEST_PREFIX = 100


def with_fewer_escapes(markdown: str) -> str:
    if "\\" in markdown:
        parts = markdown.split("\n\n")
        markdown = "\n\n".join([_relax(part) if "\\" in part else part for part in parts])
    return _TABLE_RULE.sub(r"\1\\", markdown) if "  \n" in markdown else markdown


def _relax(paragraph: str) -> str:
    if "\\[" in paragraph:
        paragraph = _BRACKETS.sub(_bare_brackets, paragraph)
    lone = {sign for sign in "*_~" if paragraph.count(sign) == 1}
    return _ESCAPES.sub(lambda match: _bare_sign(match, lone), paragraph)


def _bare_brackets(match: re.Match[str]) -> str:
    pair = match["pair"]
    if not pair or (_starts_the_line(match) and _opens_a_block(pair, _after(match))):
        return match[0]
    return pair.replace("\\[", "[").replace("\\]", "]")


def _opens_a_block(pair: str, after: str) -> bool:
    """A link's definition, or a task."""
    return after == ":" or pair[2:-2] in (" ", "x", "X")


def _bare_sign(match: re.Match[str], lone: set[str]) -> str:
    if not (run := match["run"]):
        return match[0]
    sign, after = run[-1], _after(match)
    if sign == "<":
        # Not every Markdown reader honours a backslash before `<`; all honour the entity.
        return "<" if (after in "=-" or after.isdigit()) and "@" not in match.string else "&lt;"
    before = match.string[match.start() - 1 : match.start()]
    if sign == "_" and before.isalnum() and after.isalnum():
        return run[1::2]
    if sign in "*_~":
        is_idle = (sign in lone or before == " " == after) and not _starts_the_line(match)
        return run[1::2] if is_idle else run
    return sign if sign in "\\-+#" and after.isalnum() else run


def _after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + 1] or "\n"


def _starts_the_line(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - _LONGEST_PREFIX) : match.start()]
    return bool(_STARTS_THE_LINE.fullmatch(before.rpartition("\n")[2]))
